package expr_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/vectest"
)

// selectAfresh returns the rows that pass, and whether a new predicate found them without making a vector.
func selectAfresh(e expr.Expr, plain bool, batch *vec.Batch) (rows []uint32, inPlace bool) {
	const runs = 4
	env := newEnv()
	env.Plain = plain
	var unused []*expr.Predicate
	for range runs + 1 { // AllocsPerRun warms up with one more
		unused = append(unused, must(expr.CompilePredicate([]expr.Expr{e}, []expr.ColumnID{0, 1}, env)))
	}
	rows = make([]uint32, batch.N)
	allocations := testing.AllocsPerRun(runs, func() { rows, unused = must(unused[0].Select(batch, rows)), unused[1:] })
	return rows, allocations == 0
}

func TestIntegerFilterAgreesWithTheGeneralOne(t *testing.T) {
	a, b := &expr.Column{ID: 0, T: vec.Int64Type, Name: "a"}, &expr.Column{ID: 1, T: vec.Int64Type, Name: "b"}
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		shape := vectest.RandomShape(r)
		batch := vectest.Batch(r, []*vec.Type{a.T, b.T}, []vectest.Shape{shape, shape}, 300)
		values := batch.Columns[0].Ints
		values[0], values[1] = math.MinInt64, math.MaxInt64
		constant := &expr.Const{Value: vec.IntOf(a.T, values[seed%4])}
		for op := range expr.NotDistinct {
			for _, e := range []expr.Expr{expr.Comparison(op, a, b), expr.Comparison(op, a, constant), expr.Comparison(op, constant, a)} {
				got, taken := selectAfresh(e, false, batch)
				want, takenAnyway := selectAfresh(e, true, batch)
				if !slices.Equal(got, want) || !taken || takenAnyway {
					t.Fatalf("seed %d, %s: %d rows with in place %v, and %d with %v", seed, expr.String(e), len(got), taken, len(want), takenAnyway)
				}
			}
		}
	}
}
