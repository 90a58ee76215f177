package compare

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/vectest"
)

func TestDenseSetsAgreeWithHashedOnes(t *testing.T) {
	dense := 0
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		shape := vectest.RandomShape(r)
		set := NewSet(vectest.Column(r, vec.Int64Type, 1+r.IntN(50), shape))
		hashed, values := *set, vectest.Column(r, vec.Int64Type, 300, shape)
		values.Append(vectest.Column(r, vec.Int64Type, 300, vectest.RandomShape(r)))
		hashed.present, values.Nulls = nil, nil
		got, want := make([]bool, values.N), make([]bool, values.N)
		set.Contains(got, values, nil)
		if hashed.Contains(want, values, nil); !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
		dense += vec.Bit(set.present != nil)
	}
	if dense < 20 {
		t.Errorf("only %d sets were dense", dense)
	}
}
