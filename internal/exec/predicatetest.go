package exec

import (
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/expr/pattern"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/symbols"
	"github.com/rddsql/rddsql/rdd"
)

// predicateTest is the general test: any boolean expression.
type predicateTest struct {
	predicate *expr.Predicate
	columns   []int
	// screen, if not nil, drops rows by the one column's compressed text before that is expanded.
	screen *symbols.Screen
	// negated says that the rows which fail the screen pass the test.
	negated  bool
	suspects []uint32

	scratch []vec.Vector
	batch   vec.Batch
	passed  []uint32
}

func newPredicateTest(t *rdd.Task, spec Selection, conjunct expr.Expr, scratch []vec.Vector) (*predicateTest, error) {
	read := expr.Columns(conjunct)
	predicate, err := spec.CompilePredicate(t, []expr.Expr{conjunct}, read)
	p := &predicateTest{predicate: predicate, columns: spec.Columns.Positions(read), scratch: scratch}
	p.batch.Columns = make([]*vec.Vector, len(read))
	if literal, atStart := requiredText(conjunct); literal != "" && !spec.Env.Plain {
		call, isCall := conjunct.(*expr.Call)
		p.screen, p.negated = symbols.NewScreen([]byte(literal), atStart), isCall && call.Func.Name == "!~~"
	}
	return p, err
}

func (p *predicateTest) apply(c chunk, rows, out []uint32) ([]uint32, error) {
	if p.screen == nil {
		return p.evaluate(c, rows, out)
	}
	p.suspects = vec.Resize(p.suspects, 2*c.Rows())
	suspects := c.screen(p.columns[0], p.screen, rows, p.suspects[:c.Rows()], &p.scratch[p.columns[0]])
	if !p.negated || countRows(c, suspects) == countRows(c, rows) {
		return p.evaluate(c, suspects, out)
	}
	passed, err := p.evaluate(c, suspects, p.suspects[c.Rows():])
	if rows == nil {
		rows = vec.AllRows(c.Rows())
	}
	kept := out[:0]
	for _, row := range rows {
		if len(suspects) > 0 && suspects[0] == row {
			if suspects = suspects[1:]; len(passed) == 0 || passed[0] != row {
				continue
			}
			passed = passed[1:]
		}
		kept = append(kept, row)
	}
	return kept, err
}

func (p *predicateTest) evaluate(c chunk, rows, out []uint32) ([]uint32, error) {
	if p.batch.N = countRows(c, rows); p.batch.N == 0 {
		return rows, nil
	}
	for i, column := range p.columns {
		p.batch.Columns[i] = c.read(column, rows, &p.scratch[column])
	}
	p.passed = vec.Resize(p.passed, p.batch.N)
	passed, err := p.predicate.Select(&p.batch, p.passed)
	return narrow(c, rows, passed, out), err
}

// requiredText returns text that a conjunct's only column must hold for it to be true or, if it
// is NOT LIKE, to be false.
func requiredText(conjunct expr.Expr) (literal string, atStart bool) {
	if column, op, value, ok := asBound(conjunct); ok && op == expr.Eq && column.T.Kind == vec.Text {
		return value.Text(0), true
	}
	call, ok := conjunct.(*expr.Call)
	if !ok || len(call.Args) != 2 {
		return "", false
	}
	column, isColumn := call.Args[0].(*expr.Column)
	constant, isConstant := call.Args[1].(*expr.Const)
	if !isColumn || !isConstant || column.T.Kind != vec.Text || constant.Value.IsNull(0) {
		return "", false
	}
	switch call.Func.Name {
	case "starts_with":
		return constant.Value.Text(0), true
	case "~~", "!~~":
		if like, err := pattern.NewLike(constant.Value.Text(0)); err == nil {
			return like.Literal()
		}
	}
	return "", false
}
