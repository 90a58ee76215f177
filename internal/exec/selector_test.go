package exec

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/expr/builtin/patterns"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/segment"
	"github.com/rddsql/rddsql/internal/vec/vectest"
	"github.com/rddsql/rddsql/rdd"
)

// countedChunk counts the values that are decoded of each column.
type countedChunk struct {
	storedChunk
	decoded []int
}

func (c *countedChunk) read(column int, rows []uint32, scratch *vec.Vector) *vec.Vector {
	c.decoded[column] += countRows(c, rows)
	return c.storedChunk.read(column, rows, scratch)
}

// table is a segment whose first column numbers the rows.
type table struct {
	*segment.Segment
	columns Layout
	// prepare, if set, is given each scan's selector before it starts.
	prepare func(*selector)
}

func newTable(columns ...*vec.Vector) table {
	numbers := vec.New(vec.Int64Type)
	for i := range columns[0].N {
		numbers.AppendInt(int64(i))
	}
	rows := &vec.Batch{N: numbers.N, Columns: append([]*vec.Vector{numbers}, columns...)}
	builder := segment.NewBuilder(rows.Types())
	builder.Append(rows)
	tab := table{Segment: builder.Finish()}
	for i, t := range rows.Types() {
		tab.columns = append(tab.columns, &expr.Column{ID: expr.ColumnID(i), T: t})
	}
	return tab
}

// scan returns the numbers of the rows that pass, and how many values of each column that took.
func (tab table) scan(t *testing.T, plain bool, conjuncts []expr.Expr, filters ...KeyFilter) (passed []int64, decoded []int) {
	t.Helper()
	spec := &ScanSpec{Ordinals: tab.columns.Positions(tab.columns), Selection: Selection{
		Settings: Settings{Env: &expr.Env{Plain: plain}, BatchRows: vec.BatchRows},
		Columns:  tab.columns, Output: tab.columns[:1], Conjuncts: conjuncts, KeyFilters: filters,
	}}
	chunk := &countedChunk{storedChunk{spec: spec}, make([]int, len(tab.columns))}
	c := rdd.NewContext(rdd.Config{ScratchDir: t.TempDir()})
	defer c.Close()
	err := rdd.Fill(t.Context(), rdd.New(c, rdd.Spec[int]{Name: "Scan", Partitions: 1, Compute: func(task *rdd.Task, _ int, _ func(int) error) error {
		s, err := newSelector(task, spec.Selection, func(b *vec.Batch) error {
			passed = append(passed, b.Columns[0].Ints[:b.N]...)
			return nil
		})
		if err == nil && tab.prepare != nil {
			tab.prepare(s)
		}
		for k := 0; k < tab.Chunks() && err == nil; k++ {
			chunk.Chunk = tab.Chunk(k)
			err = s.push(chunk)
		}
		return err
	}}))
	if err != nil {
		t.Fatal(err)
	}
	return passed, chunk.decoded
}

// compare scans with fast paths and without, and returns how many values of a column each decoded.
func (tab table) compare(t *testing.T, column int, conjuncts ...expr.Expr) (fast, plain int) {
	t.Helper()
	got, fastDecoded := tab.scan(t, false, conjuncts)
	want, plainDecoded := tab.scan(t, true, conjuncts)
	if !slices.Equal(got, want) {
		t.Fatalf("%s: %d rows pass, want %d", Spell(conjuncts, " AND "), len(got), len(want))
	}
	return fastDecoded[column], plainDecoded[column]
}

func TestRangesAgreeWithComparisons(t *testing.T) {
	undecoded := 0
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		values := vectest.Column(r, vectest.Pick(r, vec.Int64Type, vec.DecimalOf(38, 2)), 2*vec.BatchRows+5, vectest.RandomShape(r))
		tab := newTable(values)
		var conjuncts []expr.Expr
		for range 1 + r.IntN(2) {
			bound := values.Row(r.IntN(values.N))
			if r.IntN(4) == 0 {
				bound = vec.IntOf(values.Type, vectest.Pick[int64](r, math.MinInt64, math.MinInt64+1, 0, math.MaxInt64-1, math.MaxInt64))
			}
			conjuncts = append(conjuncts, expr.Comparison(expr.CompareOp(r.IntN(int(expr.Ge)+1)), tab.columns[1], &expr.Const{Value: bound}))
		}
		fast, plain := tab.compare(t, 1, conjuncts...)
		if undecoded += vec.Bit(fast == 0); plain < values.N {
			t.Fatalf("seed %d: the plain scan decoded only %d values", seed, plain)
		}
	}
	if undecoded < 10 {
		t.Errorf("only %d scans tested their ranges without decoding", undecoded)
	}
}

func TestScreensAgreeWithExpandedText(t *testing.T) {
	r, lines := rand.New(rand.NewPCG(1, 0)), vec.New(vec.TextType)
	words := []string{"INFO", "ERROR", "ERRATUM", "café_noir", "connection reset by peer", "", "aaabaab", "100% timed out"}
	for i := range 5 * vec.BatchRows {
		lines.AppendText(fmt.Sprintf("%s host-%d %s while serving request %d", vectest.Pick(r, words...), r.IntN(90), vectest.Pick(r, words...), i))
		if i%41 == 40 {
			lines.SetNull(i)
		}
	}
	tab, functions := newTable(lines), expr.NewTable(patterns.Functions()...)
	text := func(s string) expr.Expr { return &expr.Const{Value: vec.TextOf(vec.TextType, s)} }
	conditions := []expr.Expr{expr.Comparison(expr.Eq, tab.columns[1], text(lines.Text(5000)))}
	for _, pattern := range []string{"ERROR%", "ERRATUM host-1_ %", "%aabaab%", `%100\% t%`, `%é\_n%7`, "%reset by peer while%", "%nowhere%"} {
		for _, name := range []string{"~~", "!~~"} {
			like, err := functions.Resolve(name, []expr.Expr{tab.columns[1], text(pattern)})
			if err != nil {
				t.Fatal(err)
			}
			conditions = append(conditions, like)
		}
	}
	screened := 0
	for _, condition := range conditions {
		fast, plain := tab.compare(t, 1, condition)
		if screened += vec.Bit(fast < lines.N); plain != lines.N {
			t.Errorf("%s: the plain scan expanded only %d lines", expr.String(condition), plain)
		}
		tab.compare(t, 1, expr.Comparison(expr.Gt, tab.columns[0], &expr.Const{Value: vec.IntOf(vec.Int64Type, 3000)}), condition)
	}
	if 2*screened < len(conditions) {
		t.Errorf("only %d of %d conditions were screened", screened, len(conditions))
	}
}

func TestReorderedConditionsAgreeWithTheWrittenOrder(t *testing.T) {
	r, shape := rand.New(rand.NewPCG(2, 0)), vectest.Shape{Distinct: 9, Step: 1, NullShare: 0.1}
	tab := newTable(vectest.Batch(r, []*vec.Type{vec.Int64Type, vec.Int64Type}, []vectest.Shape{shape, shape}, 5*vec.BatchRows).Columns...)
	tab.prepare = func(s *selector) { s.tests[0].elapsed = 1000 * time.Hour } // so that the clock has no say
	five := &expr.Const{Value: vec.IntOf(vec.Int64Type, 5)}
	fast, plain := tab.compare(t, 1, expr.Comparison(expr.Ne, tab.columns[1], five), expr.Comparison(expr.NotDistinct, tab.columns[2], five))
	if plain != 5*vec.BatchRows || fast >= plain {
		t.Errorf("the costly condition saw %d rows, and %d in the written order", fast, plain)
	}
}

func TestKeySetsKeepTheRowsThatAListKeeps(t *testing.T) {
	var bitmaps, blooms, skipped int
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 3))
		values := vectest.Column(r, vectest.Pick(r, vec.Int64Type, vec.DecimalOf(38, 2)), 2*vec.BatchRows+5, vectest.RandomShape(r))
		if r.IntN(2) == 0 {
			slices.Sort(values.Ints)
		}
		tab, from := newTable(values), r.IntN(values.N-50)
		wanted := values.Slice(from, from+50)
		set := NewKeySet(wanted)
		want, _ := tab.scan(t, true, []expr.Expr{&expr.In{Arg: tab.columns[1], Values: wanted}})
		got, decoded := tab.scan(t, false, nil, KeyFilter{Column: tab.columns[1], Always: true, Keys: func(*rdd.Task) (*KeySet, error) { return set, nil }})
		missing := slices.ContainsFunc(want, func(row int64) bool { _, found := slices.BinarySearch(got, row); return !found })
		if missing || set.exact && values.Layout == vec.IntLayout && len(got) != len(want) {
			t.Fatalf("seed %d: %d rows pass, want %d", seed, len(got), len(want))
		}
		if len(got) > 0 && len(got) < values.N/2 {
			bitmaps, blooms, skipped = bitmaps+vec.Bit(set.exact), blooms+vec.Bit(!set.exact), skipped+vec.Bit(decoded[1] < vec.BatchRows+5)
		}
	}
	if min(bitmaps, blooms, skipped) < 3 {
		t.Errorf("%d bitmaps and %d Bloom filters dropped most rows, and %d skipped a chunk", bitmaps, blooms, skipped)
	}
}
