package sparksql

import (
	"slices"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/expr/sparkform"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

// Spark moves a condition as far down as it can, and with it the expressions of the columns that it
// reads. Below a join those meet rows that are not meant for them, such as the rows of a subquery
// that nothing needs. So what can fail is fenced, and stays where our rules left it.

// fenced returns an expression that Spark takes to be random, and so neither moves nor moves anything past.
func fenced(text string) string {
	return sparkform.If("monotonically_increasing_id() >= 0", text, "NULL")
}

// mayMove reports whether Spark might compute one of the columns below a join in input.
func (w *writer) mayMove(input logical.Node, columns ...*expr.Column) bool {
	return w.tested.Intersects(logical.SetOf(columns...)) && logical.Any(input, mayJoin)
}

func mayJoin(n logical.Node) bool {
	switch n.(type) {
	case *logical.Join, *logical.SharedScan:
		return true
	}
	return false
}

// noteTested adds to tested the columns of n's inputs that a condition in n, or above it, may come to read.
func (w *writer) noteTested(n logical.Node) {
	follow := func(out []*expr.Column, values []expr.Expr) {
		for i, column := range out {
			if w.tested.Has(column.ID) {
				w.tested.AddRead(values[i])
			}
		}
	}
	switch n := n.(type) {
	case *logical.Filter, *logical.Join:
		for _, e := range n.Exprs() {
			w.tested.AddRead(*e)
		}
	case *logical.Project:
		follow(n.Out, n.Values)
	case *logical.Aggregate:
		follow(n.KeyOut, n.Keys)
	case *logical.Union:
		for _, branch := range n.Branches {
			follow(n.Out, logical.Exprs(branch.Columns))
		}
	case *logical.With:
		w.tested.AddAll(n.Shared.Columns)
	}
}

// isGate reports whether n has the shape of the domain of a guarded subquery that reads no outer
// column: one row if some outer row needs the subquery, and else none.
func isGate(n logical.Node) bool {
	distinct, ok := n.(*logical.Aggregate)
	return ok && len(distinct.Keys) == 1 && len(distinct.Calls) == 0 && distinct.Keys[0].Type().Kind == vec.Bool && !logical.HasVolatile(n)
}

// behind writes one side of a join. If the other is a gate, our own join would not run this side
// once that proved empty. Spark's would, so its leaves then give no rows.
func (w *writer) behind(join *logical.Join, side, other logical.Node) *block {
	if join.Kind != logical.InnerJoin || !isGate(other) || isGate(side) {
		return w.node(side, false)
	}
	outer := w.gates
	defer func() { w.gates = outer }()
	gate := "EXISTS (" + w.node(other, false).query(nil, position) + ")"
	w.gates = append(slices.Clip(outer), fenced(gate))
	return w.node(side, false)
}

// gated returns a leaf's rows, or none if it is behind a gate that is shut.
func (w *writer) gated(leaf *block) *block {
	if len(w.gates) == 0 {
		return leaf
	}
	leaf.where = append(leaf.where, w.gates...)
	return leaf.nested()
}
