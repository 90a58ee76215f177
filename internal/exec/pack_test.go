package exec

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/vectest"
)

func TestPackKeepsRowsAndTheirOrder(t *testing.T) {
	failure := errors.New("after the last batch")
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 0))
		types := []*vec.Type{vectest.Pick(r, vectest.Types...), vec.TextType}
		var want, got []string
		given, packed := 100, 0
		err := pack(func(emit Emit) error {
			for range given {
				shapes := []vectest.Shape{vectest.RandomShape(r), vectest.RandomShape(r)}
				b := vectest.Batch(r, types, shapes, vectest.Pick(r, 1, 2, 3, 20, 50, sparseRows, sparseRows+1))
				want = append(want, vectest.Rows(b)...)
				if err := emit(b); err != nil {
					return err
				}
			}
			return failure
		}, vec.BatchRows)(func(b *vec.Batch) error {
			got, packed = append(got, vectest.Rows(b)...), packed+1
			return nil
		})
		if !errors.Is(err, failure) || !slices.Equal(got, want) || packed > given/2 {
			t.Fatalf("seed %d: %d rows in %d batches, then %v; want %d rows in fewer", seed, len(got), packed, err, len(want))
		}
	}
}
