package window_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rddsql/rddsql/internal/exec/exectest"
	"github.com/rddsql/rddsql/internal/exec/window"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/order"
	"github.com/rddsql/rddsql/rdd"
)

// digest is an aggregate that tells any two sequences apart, so it sees a row missed, repeated or misplaced.
type digest struct{ states []vec.Int128 }

func (d *digest) fold(group uint32, hash uint64, scale int64) {
	s := &d.states[group]
	s.Lo, s.Hi = s.Lo*uint64(scale)+hash, s.Hi*scale
}

func (d *digest) Grow(count int) {
	for len(d.states) < count {
		d.states = append(d.states, vec.Int128{Hi: 1})
	}
}

func (d *digest) Update(groups []uint32, args []*vec.Vector) error {
	for i, group := range groups {
		d.fold(group, uint64(args[0].Ints[i]+1), 1_000_003)
	}
	return nil
}

func (d *digest) State(groups []uint32, out *vec.Vector) {
	out.ResetWide(vec.DecimalOf(38, 0), len(groups))
	vec.GatherSlice(out.Wides, d.states, groups)
}

func (d *digest) Merge(groups []uint32, state *vec.Vector) error {
	for i, group := range groups {
		d.fold(group, state.Wide(i).Lo, state.Wide(i).Hi)
	}
	return nil
}

func (d *digest) Final(groups []uint32, out *vec.Vector) error {
	out.Reset(vec.Int64Type, len(groups))
	for i, group := range groups {
		out.Ints[i] = int64(d.states[group].Lo)
	}
	return nil
}

func (d *digest) Size() int64 { return 16 * int64(len(d.states)) }

// The columns of the test's input.
const (
	idColumn = iota
	partColumn
	keyColumn
	valueColumn
	countColumn // from 1
	filterColumn
	lowColumn // the key, plus an offset
	highColumn
	paddingColumn // makes pages short
)

func randomInput(random *rand.Rand, n int) *vec.Batch {
	key, low, high := vec.New(vec.Int64Type), vec.New(vec.Int64Type), vec.New(vec.Int64Type)
	counts, padding := vec.New(vec.Int32Type), vec.New(vec.TextType)
	spread, toLow, toHigh := int64(2)<<random.IntN(10), random.Int64N(100)-70, random.Int64N(100)-30
	pad := strings.Repeat("x", 1500*random.IntN(2))
	for i := range n {
		k := random.Int64N(spread)
		key.AppendInt(k)
		low.AppendInt(k + toLow)
		high.AppendInt(k + toHigh)
		if k == 1 {
			key.SetNull(i)
			low.SetNull(i)
			high.SetNull(i)
		}
		counts.AppendInt(1 + k%2*random.Int64N(200))
		padding.AppendText(pad)
	}
	part := exectest.Column(random, exectest.Types[random.IntN(len(exectest.Types))], n, 1<<random.IntN(6))
	return &vec.Batch{N: n, Columns: []*vec.Vector{
		exectest.RowNumbers(n), part, key, exectest.Column(random, vec.Int64Type, n, 20), counts,
		exectest.Column(random, vec.BoolType, n, 20), low, high, padding,
	}}
}

func randomFrame(random *rand.Rand) window.Frame {
	frame := window.Frame{Unit: window.Unit(random.IntN(3)), Exclude: window.Exclusion(max(random.IntN(7)-3, 0))}
	bound := func(column int, sign int64) window.Bound {
		switch choice := random.IntN(4); {
		case choice < 2:
			return window.Bound{Kind: window.BoundKind(choice)}
		case frame.Unit == window.Range:
			return window.Bound{Kind: window.ByValue, Column: column}
		}
		return window.Bound{Kind: window.Relative, Offset: sign * (random.Int64N(4<<random.IntN(9)) - 3)}
	}
	frame.Start, frame.End = bound(lowColumn, -1), bound(highColumn, 1)
	return frame
}

func randomCalls(random *rand.Rand) (calls []window.Call) {
	for _, name := range []string{"row_number", "rank", "dense_rank"} {
		calls = append(calls, window.Call{Function: name, Result: vec.Int64Type})
	}
	for _, name := range []string{"lag", "lead", "first_value", "last_value", "nth_value", "", "", ""} {
		call := window.Call{Function: name, Args: []int{valueColumn}, Result: vec.Int64Type, Frame: randomFrame(random), IgnoreNulls: random.IntN(2) == 0}
		switch name {
		case "lead":
			call.Args = []int{valueColumn, countColumn, idColumn}
		case "nth_value":
			call.Args = []int{valueColumn, countColumn}
		case "":
			call.Args, call.IgnoreNulls = []int{idColumn}, false
			call.Filter = []int{window.NoFilter, filterColumn}[random.IntN(2)]
			call.NewAccumulator = func() expr.Accumulator { return new(digest) }
		}
		calls = append(calls, call)
	}
	return calls
}

// model computes calls over one sorted partition, straight from their definitions.
type model struct {
	in     *vec.Batch
	key    order.Key
	rows   []int
	groups []int64 // the number of each row's peer group
}

// versus compares row j with a bound of row i's frame.
func (m model) versus(frame window.Frame, bound window.Bound, i, j int) int64 {
	switch {
	case bound.Kind == window.Unbounded:
		return 0
	case bound.Kind == window.ByValue:
		return int64(m.key.Compare(m.in.Columns[keyColumn], m.rows[j], m.in.Columns[bound.Column], m.rows[i]))
	case frame.Unit == window.Rows:
		return int64(j-i) - bound.Offset
	}
	return m.groups[j] - m.groups[i] - bound.Offset
}

// seen lists the rows that a call sees from row i, in the order that it counts them.
func (m model) seen(call *window.Call, i int) (rows []int) {
	f := call.Frame
	for j, row := range m.rows {
		peer := m.groups[i] == m.groups[j]
		var in bool
		switch call.Function {
		case "lag":
			in = j < i
		case "lead":
			in = j > i
		default:
			excluded := [...]bool{false, i == j, peer, peer && i != j}[f.Exclude]
			in = !excluded && m.versus(f, f.Start, i, j) >= 0 && m.versus(f, f.End, i, j) <= 0
		}
		if in && (!call.IgnoreNulls || !m.in.Columns[valueColumn].IsNull(row)) {
			rows = append(rows, row)
		}
	}
	if call.Function == "lag" || call.Function == "last_value" {
		slices.Reverse(rows)
	}
	return rows
}

func (m model) result(call *window.Call, i int) *vec.Vector {
	switch call.Function {
	case "row_number":
		return vec.IntOf(vec.Int64Type, int64(i+1))
	case "rank":
		return vec.IntOf(vec.Int64Type, int64(slices.Index(m.groups, m.groups[i])+1))
	case "dense_rank":
		return vec.IntOf(vec.Int64Type, m.groups[i]+1)
	case "":
		var hash int64
		for _, row := range m.seen(call, i) {
			if filter := m.in.Columns[filterColumn]; call.Filter == window.NoFilter || filter.Bools[row] && !filter.IsNull(row) {
				hash = hash*1_000_003 + int64(row) + 1
			}
		}
		return vec.IntOf(vec.Int64Type, hash)
	}
	rows, nth := m.seen(call, i), 1
	if len(call.Args) > 1 {
		nth = int(m.in.Columns[countColumn].Ints[m.rows[i]])
	}
	if nth <= len(rows) {
		return m.in.Columns[valueColumn].Row(rows[nth-1])
	} else if len(call.Args) > 2 {
		return m.in.Columns[idColumn].Row(m.rows[i])
	}
	return vec.NullOf(vec.Int64Type)
}

func partitionsOf(in *vec.Batch, spec window.Spec) (models []model) {
	var parts []order.Key
	for _, column := range spec.PartitionBy {
		parts = append(parts, order.Key{Column: column})
	}
	rows, keys := make([]int, in.N), slices.Concat(parts, spec.OrderBy)
	for i := range rows {
		rows[i] = i
	}
	slices.SortStableFunc(rows, func(i, j int) int { return order.Compare(keys, in, i, in, j) })
	var group int64
	for i, row := range rows {
		if i == 0 || order.Compare(parts, in, rows[i-1], in, row) != 0 {
			models, group = append(models, model{in: in, key: spec.OrderBy[0]}), 0
		} else if order.Compare(keys, in, rows[i-1], in, row) != 0 {
			group++
		}
		m := &models[len(models)-1]
		m.rows, m.groups = append(m.rows, row), append(m.groups, group)
	}
	return models
}

func TestWindowsAgreeWithTheirDefinitions(t *testing.T) {
	for seed := range exectest.Seeds(90) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 2))
			in := randomInput(random, random.IntN([]int{5, 300, 6000}[seed%3]))
			spec := window.Spec{
				PartitionBy: []int{partColumn}[:min(random.IntN(3), 1)], Calls: randomCalls(random),
				OrderBy: []order.Key{{Column: keyColumn, Descending: random.IntN(2) == 0, NullsFirst: random.IntN(2) == 0}},
			}
			c := exectest.Context(t, rdd.Config{Threads: 2, Memory: []int64{4 << 20, 1 << 30}[seed%2]})
			data := window.Apply(exectest.Dataset(c, in, 1+random.IntN(3), 50+random.IntN(200)), spec, 1+random.IntN(3))
			out := exectest.Collect(t, data, append(in.Types(), slices.Repeat([]*vec.Type{vec.Int64Type}, len(spec.Calls))...))
			if out.N != in.N {
				t.Fatalf("%d rows became %d", in.N, out.N)
			}
			places := make([]int, in.N)
			for place, id := range out.Columns[idColumn].Ints {
				places[id] = place
			}
			for _, m := range partitionsOf(in, spec) {
				for i := 0; i < len(m.rows); i += 1 + random.IntN(1+len(m.rows)/20) {
					for n, call := range spec.Calls {
						got, want := out.Columns[len(in.Columns)+n].Row(places[m.rows[i]]), m.result(&call, i)
						if vec.Compare(got, 0, want, 0) != 0 {
							t.Fatalf("row %d of %d, %+v: got %v, want %v", i, len(m.rows), call, got.Ints, want.Ints)
						}
					}
				}
			}
		})
	}
}

// mergingDigest notes that it was given partial states, as only a sliding frame's accumulator is.
type mergingDigest struct {
	digest
	merged *atomic.Bool
}

func (d *mergingDigest) Merge(groups []uint32, state *vec.Vector) error {
	d.merged.Store(true)
	return d.digest.Merge(groups, state)
}

func TestRunningFramesAgreeWithSlidingOnes(t *testing.T) {
	const n = 3000
	for seed := range exectest.Seeds(12) {
		random := rand.New(rand.NewPCG(seed, 3))
		in, filter := randomInput(random, n), []int{window.NoFilter, filterColumn}[random.IntN(2)]
		unit, end := []window.Unit{window.Rows, window.Groups}[seed%2], window.Bound{Kind: window.Relative, Offset: random.Int64N(5) - 2}
		spec := window.Spec{OrderBy: []order.Key{{Column: valueColumn}}}
		var merged [2]atomic.Bool
		// Both frames start with the first row, but only one says so.
		for i, start := range []window.Bound{{Kind: window.Unbounded}, {Kind: window.Relative, Offset: -n}} {
			spec.Calls = append(spec.Calls, window.Call{
				NewAccumulator: func() expr.Accumulator { return &mergingDigest{merged: &merged[i]} },
				Args:           []int{idColumn}, Filter: filter, Result: vec.Int64Type, Frame: window.Frame{Unit: unit, Start: start, End: end},
			})
		}
		data := window.Apply(exectest.Dataset(exectest.Context(t, rdd.Config{}), in, 2, 500), spec, 1)
		results := exectest.Collect(t, data, append(in.Types(), vec.Int64Type, vec.Int64Type)).Columns[len(in.Columns):]
		if results[0].N != n || !slices.Equal(results[0].Ints, results[1].Ints) {
			t.Errorf("seed %d: the results differ", seed)
		}
		if merged[0].Load() || !merged[1].Load() {
			t.Errorf("seed %d: use of the tree is %v when running, and %v when sliding", seed, merged[0].Load(), merged[1].Load())
		}
	}
}

func BenchmarkWindow(b *testing.B) {
	const n = 1 << 20
	random, customers := rand.New(rand.NewPCG(1, 2)), vec.New(vec.Int64Type)
	for range n {
		x := random.Float64()
		customers.AppendInt(int64(x * x * x * n / 5))
	}
	in := &vec.Batch{N: n, Columns: []*vec.Vector{exectest.RowNumbers(n), customers}}
	current := window.Bound{Kind: window.Relative}
	over := func(start window.Bound) window.Call {
		return window.Call{
			NewAccumulator: func() expr.Accumulator { return new(digest) }, Args: []int{0}, Filter: window.NoFilter,
			Result: vec.Int64Type, Frame: window.Frame{Unit: window.Rows, Start: start, End: current},
		}
	}
	for name, call := range map[string]window.Call{
		"row_number": {Function: "row_number", Result: vec.Int64Type},
		"lag":        {Function: "lag", Args: []int{0}, Result: vec.Int64Type},
		"running":    over(window.Bound{}),
		"sliding":    over(window.Bound{Kind: window.Relative, Offset: -1000}),
	} {
		spec := window.Spec{PartitionBy: []int{1}, OrderBy: []order.Key{{}}, Calls: []window.Call{call}}
		data := window.Apply(exectest.Dataset(exectest.Context(b, rdd.Config{}), in, 8, vec.BatchRows), spec, 16)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := rdd.Fill(b.Context(), data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
