package keys_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/keys"
	"github.com/rddsql/rddsql/internal/vec/vectest"
)

// The shapes change from batch to batch, which takes a table through each of its strategies.
func TestTableAgreesWithAMap(t *testing.T) {
	taken := map[string]int{}
	defer requireStrategies(t, taken, "ascending", "direct", "packed", "general", "runs", "dictionary")
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		types, shapes := make([]*vec.Type, r.IntN(4)), make([]vectest.Shape, 3)
		for i := range types {
			types[i] = vectest.Pick(r, vec.Int64Type, vec.Int64Type, vec.TextType, vectest.Pick(r, vectest.Types...))
		}
		next := func() *vec.Batch {
			for i := range shapes {
				if shapes[i].Distinct == 0 || r.IntN(8) == 0 {
					shapes[i] = vectest.RandomShape(r)
				}
			}
			b, rows := vectest.Batch(r, types, shapes, vectest.Pick(r, 1, 50, 1500)), []uint32{}
			for row, run := 0, vectest.Pick(r, 1, 5); len(rows) < b.N; row++ {
				rows = append(rows, slices.Repeat([]uint32{uint32(row)}, 1+r.IntN(run))...)
			}
			withRuns := new(vec.Batch)
			withRuns.Gather(b, rows)
			return withRuns
		}
		table, model := keys.NewTable(types), map[string]uint32{}
		for round := range 8 {
			b := next()
			if len(types) == 1 && types[0] == vec.Int64Type && round < int(seed%10) {
				b.Columns[0].Nulls = nil
				for row := range b.N {
					b.Columns[0].Ints[row] = int64(1000*round+row*1000/b.N) / 3 * int64(seed)
				}
			}
			if round == 0 && seed%3 == 0 {
				table.Expect(b)
			}
			numbers, fresh := table.Insert(b)
			table.CountStrategies(taken)
			rows := vectest.Rows(b)
			for _, row := range fresh {
				if _, known := model[rows[row]]; known {
					t.Fatalf("seed %d: %s was new twice", seed, rows[row])
				}
				model[rows[row]] = uint32(len(model))
			}
			check(t, seed, model, rows, numbers)
		}
		check(t, seed, model, vectest.Rows(table.Keys()), vec.AllRows(len(model)))
		finder := table.NewFinder()
		for range 4 {
			b := next()
			check(t, seed, model, vectest.Rows(b), finder.Find(b))
		}
	}
}

func requireStrategies(t *testing.T, taken map[string]int, names ...string) {
	t.Helper()
	for _, name := range names {
		if taken[name] < 5 && !t.Failed() {
			t.Errorf("the strategy %q was taken only %d times", name, taken[name])
		}
	}
}

func check(t *testing.T, seed uint64, model map[string]uint32, rows []string, numbers []uint32) {
	t.Helper()
	for i, row := range rows {
		want, known := model[row]
		if !known {
			want = keys.Absent
		}
		if numbers[i] != want {
			t.Fatalf("seed %d: %s has number %d, want %d", seed, row, numbers[i], want)
		}
	}
}

func TestIndexAgreesWithAMap(t *testing.T) {
	taken := map[string]int{}
	defer requireStrategies(t, taken, "ranked", "direct", "packed", "general")
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		types, shapes := make([]*vec.Type, r.IntN(3)), make([]vectest.Shape, 2)
		for i := range types {
			types[i], shapes[i] = vectest.Pick(r, vec.Int64Type, vec.Int64Type, vectest.Pick(r, vectest.Types...)), vectest.RandomShape(r)
		}
		b := vectest.Batch(r, types, shapes, vectest.Pick(r, 0, 1, 50, 3000))
		if len(types) > 0 && types[0] == vec.Int64Type && r.IntN(2) == 0 {
			for row := range b.N {
				b.Columns[0].Ints[row] = int64(row * 3)
			}
		}
		table, numbers, err := keys.Index(b, func() error { return nil })
		if numbers == nil {
			numbers = vec.AllRows(b.N)
		}
		table.CountStrategies(taken)
		model, used := map[string]uint32{}, map[uint32]bool{}
		for row, text := range vectest.Rows(b) {
			model[text], used[numbers[row]] = numbers[row], true
		}
		if err != nil || len(model) != table.Len() || len(used) != table.Len() || used[uint32(table.Len())] {
			t.Fatalf("seed %d: %d keys with %d numbers, want %d; error %v", seed, table.Len(), len(used), len(model), err)
		}
		check(t, seed, model, vectest.Rows(b), numbers)
		others := vectest.Batch(r, types, shapes, 500)
		check(t, seed, model, vectest.Rows(others), table.NewFinder().Find(others))
	}
}

// Wide numbers with the same low word have the same hash.
func colliding(pairs ...[2]int64) *vec.Batch {
	wide := vec.DecimalOf(vec.MaxPrecision, 0)
	b := vec.NewBatch([]*vec.Type{wide, wide})
	b.N = len(pairs)
	for i, column := range b.Columns {
		column.ResetWide(wide, b.N)
		for row, pair := range pairs {
			column.Wides[row] = vec.Int128{Hi: pair[i], Lo: uint64(pair[i] / 10)}
		}
	}
	return b
}

func TestKeysWhoseHashesCollide(t *testing.T) {
	b := colliding([2]int64{1, 1}, [2]int64{1, 2}, [2]int64{2, 1}, [2]int64{10, 1})
	table, numbers, err := keys.Index(b, func() error { return nil })
	if numbers == nil {
		numbers = vec.AllRows(b.N)
	}
	if found := table.NewFinder().Find(b); err != nil || table.Len() != b.N || !slices.Equal(found, numbers) {
		t.Errorf("rows numbered %v were found as %v; error %v", numbers, found, err)
	}

	table = keys.NewTable(b.Types())
	table.Insert(b.Slice(0, 1))
	numbers, _ = table.Insert(b.Slice(1, 3))
	stored := vectest.Rows(table.Keys())
	for i, row := range vectest.Rows(b.Slice(1, 3)) {
		if stored[numbers[i]] != row {
			t.Errorf("%s has the number of %s", row, stored[numbers[i]])
		}
	}
}
