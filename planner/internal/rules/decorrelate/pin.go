package decorrelate

import (
	"slices"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

// PostgreSQL computes nothing for the rows that a subquery's correlated condition leaves out. A
// join computes its keys, and the conditions on one side, for all rows. To prevent that can make
// the join quadratic, so it is mostly left to the plan that is run after an error.

// patient notes that the faster of two plans could raise a needless error, and reports whether the other is wanted.
func (r *rewriter) patient() bool {
	r.query.RunsAhead = true
	return r.query.Patient
}

// pinner pins, in a patient plan, what can fail on account of a subquery's own rows.
type pinner struct {
	*rewriter
	outer logical.ColumnSet
	to    *expr.Column
}

func (d *domain) pinner() pinner {
	return pinner{rewriter: d.rewriter, outer: d.outerSet, to: d.outer[0]}
}

func (p pinner) value(e expr.Expr) expr.Expr {
	if p.canFail(e) && p.patient() {
		return logical.Pinned(e, p.to)
	}
	return e
}

// values pins a list of them, which a condition on their columns would take along on its way down.
func (p pinner) values(list []expr.Expr) {
	for i, value := range list {
		list[i] = p.value(value)
	}
}

// conjuncts leaves alone the correlated conjunct that comes first, unless the rows are already narrowed by another.
func (p pinner) conjuncts(list []expr.Expr, narrowed bool) {
	narrowed = narrowed || slices.ContainsFunc(list, func(e expr.Expr) bool { return p.outer.ReadBy(e) && !expr.CanFail(e) })
	for i, conjunct := range list {
		if narrowed || !p.outer.ReadBy(conjunct) {
			list[i] = p.value(conjunct)
		} else {
			narrowed = true
		}
	}
}

func (p pinner) canFail(e expr.Expr) bool {
	if _, a, b, ok := expr.AsComparison(e); ok {
		return p.canFail(a) || p.canFail(b)
	}
	return expr.CanFail(e) && !p.outer.Covers(e)
}

func mayBeKey(conjunct expr.Expr) bool {
	operands := conjunct.Operands()
	return logical.IsEquality(conjunct) && len(expr.Columns(operands[0])) > 0 && len(expr.Columns(operands[1])) > 0
}
