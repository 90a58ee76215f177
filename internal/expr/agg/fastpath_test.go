package agg

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/simd"
	"github.com/rddsql/rddsql/internal/vec/vectest"
)

func accumulatorOf(t *testing.T, name string, arg *vec.Type, distinct, plain bool, groups int) expr.Accumulator {
	t.Helper()
	call, err := expr.NewTable(Functions()...).Resolve(name, []expr.Expr{&expr.Column{T: arg}})
	if err != nil {
		t.Fatal(err)
	}
	a := New(call.(*expr.Call).Func, expr.AggregateSpec{Args: types(arg), Result: call.Type(), Env: &expr.Env{Plain: plain}}, distinct)
	a.Grow(groups)
	return a
}

func mustUpdate(t *testing.T, a expr.Accumulator, groups []uint32, values *vec.Vector) {
	t.Helper()
	if err := a.Update(groups, []*vec.Vector{values}); err != nil {
		t.Fatal(err)
	}
}

func resultsOf(t *testing.T, a expr.Accumulator, groups int) []string {
	t.Helper()
	out := new(vec.Vector)
	if err := a.Final(vec.AllRows(groups), out); err != nil {
		t.Fatal(err)
	}
	return vectest.Rows(&vec.Batch{N: groups, Columns: []*vec.Vector{out}})
}

// skewedGroups puts half of the rows in the first group.
func skewedGroups(r *rand.Rand, rows, groups int) []uint32 {
	numbers := make([]uint32, rows)
	for i := range numbers {
		numbers[i] = uint32(r.IntN(2) * r.IntN(groups))
	}
	return numbers
}

func TestLateDistinctAgreesWithEager(t *testing.T) {
	const groups = 300
	for _, c := range []struct {
		function string
		arg      *vec.Type
		rows     int
	}{
		{"sum", vec.Int64Type, minCompactedRows + 100_000}, // enough to drop repeats on the way too
		{"count", vec.Float64Type, 100_000}, {"count", vec.TextType, 100_000}, {"array_agg", vec.DecimalOf(38, 2), 60_000},
	} {
		r := rand.New(rand.NewPCG(1, 0))
		late, eager := accumulatorOf(t, c.function, c.arg, true, false, groups), accumulatorOf(t, c.function, c.arg, true, true, groups)
		for rows := 0; rows < c.rows; rows += vec.BatchRows {
			shape := vectest.Shape{Distinct: vectest.Pick(r, 4, 100_000, 100_000, 100_000, 100_000), Offset: -5 << 42, Step: 1 << 42, NullShare: 0.01}
			numbers, values := skewedGroups(r, vec.BatchRows, groups-1), vectest.Column(r, c.arg, vec.BatchRows, shape)
			mustUpdate(t, late, numbers, values)
			mustUpdate(t, eager, numbers, values)
		}
		if l, e := late.(*distinct), eager.(*distinct); l.seen != nil || l.rows.N <= e.rows.N || e.seen == nil || c.rows > minCompactedRows && l.rows.N >= minCompactedRows {
			t.Errorf("%s of %s: the late way holds %d of %d rows, and the eager way %d", c.function, c.arg, l.rows.N, c.rows, e.rows.N)
		}
		if !slices.Equal(resultsOf(t, late, groups), resultsOf(t, eager, groups)) {
			t.Errorf("%s of %s differs", c.function, c.arg)
		}
	}
}

func TestMarkedDistinctAgreesWithEager(t *testing.T) {
	var kept, dropped, merged int
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 3))
		function, arg := vectest.Pick(r, "count", "sum", "array_agg"), vectest.Pick(r, vec.Int64Type, vec.DecimalOf(38, 2))
		groups, start := vectest.Pick(r, 1, 7, 300), vectest.Pick[int64](r, 0, -3000, math.MinInt64+1<<20, math.MaxInt64-1<<20)
		shape := vectest.Shape{Distinct: 20_000, Offset: start, Step: 1, NullShare: vectest.Pick(r, 0, 0.01)}
		drift, outlier := vectest.Pick[int64](r, 0, 5000, -5000), r.IntN(24)
		marked, eager := accumulatorOf(t, function, arg, true, false, 1), accumulatorOf(t, function, arg, true, true, groups+1)
		for batch := range 12 {
			shape.Offset += drift
			count := 1 + (groups-1)*batch/11
			numbers, values := skewedGroups(r, vec.BatchRows, count), vectest.Column(r, vec.Int64Type, vec.BatchRows, shape)
			if values.Type = arg; batch == outlier && arg == vec.Int64Type {
				values.Ints[0] = ^start ^ 1<<50
			} else if batch == outlier {
				values.Widen()
			}
			marked.Grow(count)
			had := marked.(*distinct).marks != nil
			mustUpdate(t, marked, numbers, values)
			mustUpdate(t, eager, numbers, values)
			dropped += vec.Bit(had && marked.(*distinct).marks == nil)
		}
		marked.Grow(groups + 1) // the last has no row
		var state vec.Vector
		marked.State(vec.AllRows(groups+1), &state)
		twice := accumulatorOf(t, function, arg, true, false, groups+1)
		if err := errors.Join(twice.Merge(vec.AllRows(groups+1), &state), twice.Merge(vec.AllRows(groups+1), &state)); err != nil {
			t.Fatal(err)
		}
		kept, merged = kept+vec.Bit(marked.(*distinct).marks != nil), merged+vec.Bit(twice.(*distinct).marks != nil)
		want := resultsOf(t, eager, groups+1)
		if !slices.Equal(resultsOf(t, marked, groups+1), want) || !slices.Equal(resultsOf(t, twice, groups+1), want) || eager.(*distinct).marks != nil {
			t.Fatalf("seed %d: %s of %s differs", seed, function, arg)
		}
	}
	if min(kept, dropped, merged) < 5 {
		t.Errorf("marks were kept %d times, dropped %d times, and merged into %d times", kept, dropped, merged)
	}
}

func TestNarrowSumsAgreeWithWideOnes(t *testing.T) {
	var inRegisters, carried, narrowOnly int
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 1))
		groups, arg := vectest.Pick(r, 1, simd.FewGroups, simd.FewGroups+1, 500), vec.DecimalOf(38, 2)
		narrow, wide := accumulatorOf(t, "sum", arg, false, false, groups), accumulatorOf(t, "sum", arg, false, false, groups)
		for range 3 {
			numbers, values := skewedGroups(r, 500, groups), vectest.Column(r, vec.Int64Type, 500, vectest.RandomShape(r))
			values.Type = arg
			inRegisters += vec.Bit(groups <= simd.FewGroups && values.Nulls == nil && addFewGroups(slices.Clone(narrow.(*exactSum).low), numbers, values.Ints))
			mustUpdate(t, narrow, numbers, values)
			values.Widen()
			mustUpdate(t, wide, numbers, values)
		}
		if got, want := resultsOf(t, narrow, groups), resultsOf(t, wide, groups); !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
		carried += vec.Bit(narrow.(*exactSum).high != nil)
		narrowOnly += vec.Bit(narrow.(*exactSum).high == nil && wide.(*exactSum).high != nil)
	}
	if min(inRegisters, carried, narrowOnly) < 5 {
		t.Errorf("%d batches were added in registers; %d sums left 64 bits, and %d did not", inRegisters, carried, narrowOnly)
	}
}

func TestSelectionAgreesWithSorting(t *testing.T) {
	unsorted := 0
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 2))
		words := vectest.Column(r, vec.Int64Type, 1+r.IntN(2000), vectest.RandomShape(r)).Ints
		sorted, n := slices.Sorted(slices.Values(words)), r.IntN(len(words))
		if selectNth(words, n); slices.Max(words[:n+1]) != sorted[n] || slices.Min(words[n:]) != sorted[n] {
			t.Fatalf("seed %d: word %d is %d, want %d", seed, n, words[n], sorted[n])
		}
		unsorted += vec.Bit(!slices.IsSorted(words))
	}
	if unsorted < 50 {
		t.Errorf("only %d selections did without a sort", unsorted)
	}
}
