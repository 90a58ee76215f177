package order

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/vectest"
)

func TestRadixSortAgreesWithInsertionSort(t *testing.T) {
	const rowBits = 12
	r := rand.New(rand.NewPCG(1, 0))
	for _, n := range []int{insertionSortMax, insertionSortMax + 1, 300, 3000} {
		// The widths need one digit, a few, and more than are sorted from the lowest up.
		for _, width := range []int{3, 2 * maxDigitBits, 3 * maxDigitBits, 64 - rowBits} {
			got, spare := make([]uint64, n), make([]uint64, n)
			for row := range got {
				got[row] = r.Uint64N(1<<width)<<rowBits | uint64(row)
			}
			want := slices.Clone(got)
			radixSort(got, spare, rowBits)
			insertionSort(want)
			if distributed := slices.Max(spare) > 0; !slices.Equal(got, want) || distributed != (n > insertionSortMax) {
				t.Errorf("%d words of %d bits: sorted is %v, and distributed %v", n, width, slices.IsSorted(got), distributed)
			}
		}
	}
}

func TestRowsInOrderAreNotSortedAgain(t *testing.T) {
	const n = 200
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 1))
		keys := []Key{{Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0}}
		shape := vectest.Shape{Distinct: 50, Step: 1, NullShare: vectest.Pick(r, 0, 0.1)}
		random := vectest.Batch(r, []*vec.Type{vectest.Pick(r, vectest.Types...)}, []vectest.Shape{shape}, n)
		var s Sorter
		ordered := new(vec.Batch)
		ordered.Gather(random, s.Sort(keys, random))
		got, taken := slices.Clone(s.Sort(keys, ordered)), len(s.steps) == 0

		// One more row, out of place, makes the same rows go through the whole sort.
		spoiled := ordered.Clone()
		spoiled.AppendRange(ordered, 0, 1)
		want := slices.DeleteFunc(s.Sort(keys, spoiled), func(row uint32) bool { return row == n })
		if !slices.Equal(got, want) || !taken || len(s.steps) == 0 {
			t.Fatalf("seed %d: got %v with the shortcut %v, and %v in %d steps", seed, got, taken, want, len(s.steps))
		}
	}
}
