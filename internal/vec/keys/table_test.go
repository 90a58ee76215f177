package keys_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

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
		table, numbers, err := keys.Index(b, crew(1))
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

// crew is so many Workers, each a goroutine.
type crew int

func (c crew) Count() int   { return int(c) }
func (c crew) Check() error { return nil }

func (c crew) Each(n int, do func(keys.Workers, int) error) error {
	var group errgroup.Group
	for i := range n {
		group.Go(func() error { return do(c, i) })
	}
	return group.Wait()
}

func TestSharedIndexAgreesWithALoneOne(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 2))
		shape := vectest.Shape{Distinct: []int{40, 20_000, 1 << 30}[seed%3], Step: 1 << 20, NullShare: vectest.Pick(r, 0, 0.01)}
		// Just under a power of two, the table is at its fullest and most rows run off a region's end.
		b := vectest.Batch(r, []*vec.Type{vec.Int64Type}, []vectest.Shape{shape}, 2*keys.SharedRows-r.IntN(3))
		if seed%6 == 5 {
			b.Columns[0].Nulls = nil
			for row := range b.N {
				b.Columns[0].Ints[row] = int64(row*7919%65537) << 20
			}
		}
		lone, want, _ := keys.Index(b, crew(1))
		shared, got, _ := keys.Index(b, crew(2+r.IntN(20)))
		// Only a table that was filled by regions keeps no keys.
		if shared.Len() != lone.Len() || (got == nil) != (want == nil) || shared.Keys().Columns != nil || lone.Keys().Columns == nil {
			t.Fatalf("seed %d: %d keys, want %d, from one of each way", seed, shared.Len(), lone.Len())
		}
		others := vectest.Batch(r, b.Types(), []vectest.Shape{shape}, 500)
		if got == nil {
			got, want = vec.AllRows(b.N), vec.AllRows(b.N)
		}
		got = slices.Concat(got, shared.NewFinder().Find(b), shared.NewFinder().Find(others))
		want = slices.Concat(want, want, lone.NewFinder().Find(others))
		pairs := map[uint32]uint32{keys.Absent: keys.Absent}
		for i, number := range got {
			if other, known := pairs[number]; known && other != want[i] || !known && int(number) >= shared.Len() {
				t.Fatalf("seed %d: row %d has number %d", seed, i, number)
			}
			pairs[number] = want[i]
		}
		if len(pairs) != shared.Len()+1 {
			t.Fatalf("seed %d: %d numbers for %d keys", seed, len(pairs)-1, shared.Len())
		}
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
	table, numbers, err := keys.Index(b, crew(1))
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
