package expr_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/expr/builtin"
	"github.com/rddsql/rddsql/internal/expr/textform"
	"github.com/rddsql/rddsql/internal/vec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func call(name string, args ...expr.Expr) expr.Expr { return must(builtin.Table().Resolve(name, args)) }
func integer(n int64) expr.Expr                     { return &expr.Const{Value: vec.IntOf(vec.Int32Type, n)} }
func literal(s string) expr.Expr                    { return &expr.Const{Value: vec.TextOf(vec.UnknownType, s)} }
func number(s string) expr.Expr                     { return &expr.Const{Value: must(textform.ParseNumber([]byte(s)))} }
func cast(e expr.Expr, t *vec.Type) expr.Expr       { return must(expr.Coerce(e, t, expr.Explicit)) }
func newEnv() *expr.Env                             { return expr.NewEnv(time.UTC, time.Unix(0, 0), 7) }

func eval(t *testing.T, e expr.Expr, env *expr.Env, batch *vec.Batch) *vec.Vector {
	t.Helper()
	results, err := must(expr.Compile([]expr.Expr{e}, []expr.ColumnID{0, 1}, env)).Eval(batch)
	if err != nil {
		t.Errorf("%s: %v", expr.String(e), err)
		return vec.New(e.Type())
	}
	return results[0]
}

func texts(v *vec.Vector) (rows []string) {
	for i := range v.N {
		rows = append(rows, string(textform.AppendJSON(nil, v, i, nil)))
	}
	return rows
}

func TestDictionariesGiveTheAnswersOfFlatVectors(t *testing.T) {
	s := &expr.Column{T: vec.TextType, Name: "s"}
	exprs := []expr.Expr{
		call("~~", s, literal("%1%")), call("||", s, literal("x")), call("coalesce", call("nullif", s, literal("2")), literal("none")),
		call("nullif", s, literal("3")), expr.IsNull(s), call("regexp_match", s, literal("(1)(.)")),
		call("+", cast(s, vec.Int32Type), integer(1)), // fails for an entry that no row has
		must(expr.InList(s, []expr.Expr{literal("1"), literal("4"), &expr.Const{Value: vec.NullOf(vec.UnknownType)}})),
	}
	r := rand.New(rand.NewPCG(1, 2))
	for _, entries := range []int{5, 3 * vec.BatchRows, 100_000} {
		dict, coded := vec.TextOf(vec.TextType, "unused"), new(vec.Vector)
		for k := range entries {
			dict.AppendText(fmt.Sprint(k))
		}
		coded.ResetCodes(vec.TextType, dict, 2*vec.BatchRows)
		for i := range coded.Codes {
			if coded.Codes[i] = 1 + r.Uint32N(uint32(entries)); r.IntN(9) == 0 {
				coded.SetNull(i)
			}
		}
		env := newEnv()
		for _, e := range exprs {
			want := texts(eval(t, e, env, &vec.Batch{N: coded.N, Columns: []*vec.Vector{coded.Clone()}}))
			var tasks sync.WaitGroup
			for range 3 {
				tasks.Go(func() {
					if got := texts(eval(t, e, env, &vec.Batch{N: coded.N, Columns: []*vec.Vector{coded}})); !slices.Equal(got, want) {
						t.Errorf("%s differs over a dictionary of %d", expr.String(e), entries)
					}
				})
			}
			tasks.Wait()
		}
		// Text that is computed once for each entry comes back with a dictionary of its own.
		for _, plain := range []bool{false, true} {
			env.Plain = plain
			byEntry := eval(t, exprs[1], env, &vec.Batch{N: coded.N, Columns: []*vec.Vector{coded}}).Dict != nil
			if byEntry != (!plain && entries < 100_000) {
				t.Errorf("over a dictionary of %d, with Plain %v, evaluation by entry is %v", entries, plain, byEntry)
			}
		}
	}
}

// pairs returns every pair of -1, 0, 2 and NULL.
func pairs() *vec.Batch {
	batch := vec.NewBatch([]*vec.Type{vec.Int32Type, vec.Int32Type})
	for batch.N = 0; batch.N < 16; batch.N++ {
		for k, column := range batch.Columns {
			choice := batch.N >> (2 * k) & 3
			if column.AppendInt([...]int64{-1, 0, 2, 0}[choice]); choice == 3 {
				column.SetNull(batch.N)
			}
		}
	}
	return batch
}

func TestSelectAgreesWithEvalAndGuardsHold(t *testing.T) {
	a, b := &expr.Column{ID: 0, T: vec.Int32Type, Name: "a"}, &expr.Column{ID: 1, T: vec.Int32Type, Name: "b"}
	risky := call(">", call("/", a, b), integer(0))
	conditions := []expr.Expr{
		&expr.And{Terms: []expr.Expr{call("<>", b, integer(0)), risky}},
		&expr.Or{Terms: []expr.Expr{call("=", b, integer(0)), risky}},
		&expr.Case{Parts: []expr.Expr{call("=", b, integer(0)), expr.IsNull(a), risky}},
		&expr.Coalesce{Args: []expr.Expr{call("nullif", call("=", b, integer(0)), literal("false")), risky}},
	}
	for op := range expr.Distinct + 1 {
		conditions = append(conditions, expr.Comparison(op, a, b), expr.Comparison(op, a, integer(0)), expr.Comparison(op, integer(2), b))
	}
	batch := pairs()
	for _, e := range conditions {
		var want []uint32
		verdicts := texts(eval(t, e, newEnv(), batch))
		for i, verdict := range verdicts {
			if alone := texts(eval(t, e, newEnv(), batch.Slice(i, i+1))); alone[0] != verdict {
				t.Errorf("%s: row %d is %s, but alone %s", expr.String(e), i, verdict, alone)
			}
			if verdict == "true" {
				want = append(want, uint32(i))
			}
		}
		got, err := must(expr.CompilePredicate([]expr.Expr{e}, []expr.ColumnID{0, 1}, newEnv())).Select(batch, nil)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s selects %v, %v; want %v", expr.String(e), got, err, want)
		}
	}
}

func TestComparisonsLeaveColumnsUncast(t *testing.T) {
	column := func(t *vec.Type) expr.Expr { return &expr.Column{T: t, Name: "c"} }
	midnight := call("-", cast(literal("2020-01-02"), vec.DateType), cast(literal("1 day"), vec.IntervalType))
	for want, e := range map[string]expr.Expr{
		"c = 1":                       call("=", column(vec.Int64Type), integer(1)),
		"c < 2":                       call("<", column(vec.Int32Type), number("2.0")),
		"c::numeric = 2.5":            call("=", column(vec.Int32Type), number("2.5")),
		"c <= 2":                      call("<", column(vec.Int32Type), number("2.4")),
		"-3 < c":                      call("<=", number("-2.5"), column(vec.Int32Type)),
		"c >= 3":                      call(">", column(vec.Int32Type), number("2.5")),
		"c < 3":                       call("<", column(vec.Int32Type), number("2.5")),
		"24.00 > c":                   call(">", integer(24), column(vec.DecimalOf(15, 2))),
		"c = 0.50":                    call("=", column(vec.DecimalOf(38, 2)), number("0.5000")),
		"c = 'abcd'":                  call("=", column(&vec.Type{Kind: vec.Varchar, Length: 2}), literal("abcd")),
		"c <= '2020-01-01'":           call("<=", column(vec.DateType), midnight),
		"c IN (1, 2)":                 must(expr.InList(column(vec.Int16Type), []expr.Expr{integer(1), number("2.0")})),
		"c::double precision = 1e+17": call("=", column(vec.Int64Type), cast(literal("1e17"), vec.Float64Type)),
	} {
		if got := expr.String(expr.Fold(e, newEnv())); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRandomNumbersBelongToACallAndAPartition(t *testing.T) {
	env, first, second := newEnv(), call("random"), call("random")
	draw := func(e expr.Expr, partition int) string {
		return fmt.Sprint(texts(eval(t, e, env.ForPartition(partition), &vec.Batch{N: 3})))
	}
	if drawn := draw(first, 0); drawn != draw(first, 0) || drawn == draw(first, 1) || drawn == draw(second, 0) {
		t.Error("numbers must repeat for one call in one partition, and only there")
	}
	same := must(expr.Let(first, func(x expr.Expr) (expr.Expr, error) {
		return &expr.Case{Parts: []expr.Expr{call("<", x, number("0.5")), call("<", x, number("0.5")), call(">=", x, number("0.5"))}}, nil
	}))
	if slices.Contains(texts(eval(t, same, env, &vec.Batch{N: 50})), "false") {
		t.Error("Let computed its value twice")
	}
}

func BenchmarkEval(b *testing.B) {
	money, r := vec.DecimalOf(15, 2), rand.New(rand.NewPCG(1, 2))
	batch := vec.NewBatch([]*vec.Type{money, money, vec.DateType, vec.TimestampType, vec.TextType, vec.TextType})
	for batch.N = 0; batch.N < vec.BatchRows; batch.N++ {
		for k, limit := range []int64{10_000_000, 10, 10_000, 3e13} {
			batch.Columns[k].AppendInt(r.Int64N(limit))
		}
		batch.Columns[4].AppendText(fmt.Sprintf("WARN\thost-%d\tthe request took=%dms", r.IntN(99), r.IntN(9999)))
		batch.Columns[5].AppendText(time.Unix(r.Int64N(2e9), 0).UTC().Format(time.RFC3339))
	}
	column := func(k int) expr.Expr { return &expr.Column{ID: expr.ColumnID(k), T: batch.Columns[k].Type} }
	discounted := call("*", column(0), call("-", integer(1), column(1)))
	for name, e := range map[string]expr.Expr{
		"decimals":       call("*", discounted, call("+", integer(1), column(1))),
		"division":       call("/", column(0), number("7.0")),
		"case":           &expr.Case{Parts: []expr.Expr{call("<", column(1), number("0.05")), discounted, cast(integer(0), discounted.Type())}},
		"extract":        call("extract", literal("year"), column(2)),
		"date_trunc":     call("date_trunc", literal("month"), column(3)),
		"split_part":     call("split_part", column(4), literal("\t"), integer(2)),
		"substring":      call("substring", column(4), integer(1), integer(2)),
		"regexp_extract": cast(call("regexp_extract", column(4), literal("took=([0-9]+)ms"), integer(1)), vec.Int32Type),
		"to_timestamp":   cast(column(5), vec.TimestampType),
	} {
		b.Run(name, func(b *testing.B) {
			program := must(expr.Compile([]expr.Expr{e}, []expr.ColumnID{0, 1, 2, 3, 4, 5}, newEnv()))
			for b.Loop() {
				must(program.Eval(batch))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.N), "ns/row")
		})
	}
}
