package aggregate_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rddsql/rddsql/internal/exec/aggregate"
	"github.com/rddsql/rddsql/internal/exec/exectest"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/expr/agg"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/vectest"
	"github.com/rddsql/rddsql/rdd"
)

// expected groups (key, number) rows with a map, and gives count(*), sum, min,
// count(DISTINCT), array_agg(ORDER BY DESC) FILTER (IS NOT NULL) and median.
func expected(rows *vec.Batch) []string {
	counts, values := map[string]int{}, map[string][]int64{}
	for i := range rows.N {
		key := vectest.Value(rows.Columns[0], i)
		if counts[key]++; !rows.Columns[1].IsNull(i) {
			values[key] = append(values[key], rows.Columns[1].Ints[i])
		}
	}
	var want []string
	for key, count := range counts {
		numbers := values[key]
		if len(numbers) == 0 {
			want = append(want, fmt.Sprintf("(%s %d NULL NULL 0 NULL NULL)", key, count))
			continue
		}
		slices.Sort(numbers)
		least, sum, median := numbers[0], int64(0), float64(numbers[(len(numbers)-1)/2]+numbers[len(numbers)/2])/2
		for _, x := range numbers {
			sum += x
		}
		slices.Reverse(numbers)
		list := strings.Trim(fmt.Sprint(numbers), "[]")
		want = append(want, fmt.Sprintf("(%s %d %d %d %d (%s) %v)", key, count, sum, least, len(slices.Compact(numbers)), list, median))
	}
	slices.Sort(want)
	return want
}

func check(t *testing.T, c *rdd.Context, seed uint64, rowCount int, keyShape vectest.Shape) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 0))
	rows := vectest.Batch(r, []*vec.Type{vectest.Pick(r, vectest.Types[1:]...), vec.Int32Type},
		[]vectest.Shape{keyShape, {Distinct: vectest.Pick(r, 2, 500), Offset: -40, Step: 1, NullShare: 0.2}}, rowCount)
	in := exectest.Stream(c, rows, 1, 1+r.IntN(3))
	number, functions := in.Columns[1], expr.NewTable(agg.Functions()...)
	call := func(name string, args ...expr.Expr) aggregate.Call {
		resolved, err := functions.Resolve(name, args)
		if err != nil {
			t.Fatal(err)
		}
		return aggregate.Call{Out: &expr.Column{T: resolved.Type()}, Func: resolved.(*expr.Call).Func, Args: resolved.Operands()}
	}
	distinct, ordered := call("count", number), call("array_agg", number)
	distinct.Distinct = true
	ordered.OrderBy, ordered.Order = []expr.Expr{number}, []expr.Ordering{{Type: number.T, Descending: true}}
	ordered.Filter = expr.Not(expr.IsNull(number))
	got, err := exectest.SortedRows(context.Background(), aggregate.Aggregate(in, aggregate.Spec{
		Settings: exectest.Settings(vectest.Pick(r, 7, vec.BatchRows)), Partitions: 1 + r.IntN(3),
		Keys: in.Columns[:1].Exprs(), KeyOut: in.Columns[:1],
		Calls: []aggregate.Call{call("count"), call("sum", number), call("min", number), distinct, ordered, call("median", number)},
	}).Data)
	if want := expected(rows); err != nil || !slices.Equal(got, want) {
		t.Fatalf("seed %d: %d groups, want %d; error %v", seed, len(got), len(want), err)
	}
}

func TestGroupsAgreeWithAMapWhileBlocksAreLost(t *testing.T) {
	lost := exectest.NewLosses(1)
	c := exectest.Context(t, rdd.Config{Faults: rdd.Faults{LoseBlock: lost.Lose}})
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 1))
		check(t, c, seed, vectest.Pick(r, 0, 10, 1500), vectest.RandomShape(r))
	}
	lost.Require(t, rdd.Shuffled)
}

func TestGroupsAgreeWithAMapWhenTheySpill(t *testing.T) {
	var writes atomic.Int64
	countWrites := func(op, _ string) error { writes.Add(int64(vec.Bit(op == "write"))); return nil }
	c := exectest.Context(t, rdd.Config{Memory: 2 << 20, Threads: 2, Faults: rdd.Faults{IO: countWrites}})
	for seed := range uint64(5) {
		check(t, c, seed, 30_000, vectest.Shape{Distinct: 20_000, Step: 3})
	}
	if writes.Load() == 0 {
		t.Error("nothing spilled")
	}
}

func TestRepeatsOfFewDistinctValuesDoNotExhaustMemory(t *testing.T) {
	const rowCount, far = 300_000, 1 << 42
	for name, c := range map[string]struct {
		value func(row int64) int64
		want  string
	}{
		"no repeats at first":     {func(row int64) int64 { return row % 7000 * far }, "(7000)"},
		"too many for one table":  {func(row int64) int64 { return row % 36_000 * far }, "(36000)"},
		"close together, but one": {func(row int64) int64 { return max(row%2000, far*int64(vec.Bit(row == 10_000))) }, "(2001)"},
	} {
		values := new(vec.Vector)
		values.Reset(vec.Int64Type, rowCount)
		for row := range values.Ints {
			values.Ints[row] = c.value(int64(row))
		}
		small := exectest.Context(t, rdd.Config{Memory: 12 << 20, Threads: 2})
		in := exectest.Stream(small, &vec.Batch{N: rowCount, Columns: []*vec.Vector{values}}, 1, 1)
		count, err := expr.NewTable(agg.Functions()...).Resolve("count", in.Columns.Exprs())
		if err != nil {
			t.Fatal(err)
		}
		got, err := exectest.SortedRows(t.Context(), aggregate.Aggregate(in, aggregate.Spec{
			Settings: exectest.Settings(vec.BatchRows), Partitions: 1,
			Calls: []aggregate.Call{{Out: &expr.Column{T: count.Type()}, Func: count.(*expr.Call).Func, Args: count.Operands(), Distinct: true}},
		}).Data)
		if err != nil || !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %v, want %s; error %v", name, got, c.want, err)
		}
	}
}
