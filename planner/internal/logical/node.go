// Package logical is the relational algebra that the binder writes, the rules rewrite and
// lowering turns into RDDs.
//
// Expressions name columns by ID, never by position. Each ID is made by exactly one node, and
// other nodes pass it through. The order of a node's rows matters only at and above a Sort;
// Filter, Project, Limit and Unnest keep the order that they are given.
package logical

import (
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
)

// Node is one operator of a plan. Plans are trees: rules may change a node in place.
type Node interface {
	// Columns returns the node's output. The caller must not change the slice.
	Columns() []*expr.Column
	// Inputs returns the places of the node's children, so that a rule can replace them.
	Inputs() []*Node
	// Exprs returns the places of the expressions that the node evaluates, none of them nil.
	Exprs() []*expr.Expr
}

// ColumnMaker gives out the column IDs of one statement.
type ColumnMaker struct{ last expr.ColumnID }

// New returns a column with an ID of its own.
func (m *ColumnMaker) New(name string, t *vec.Type) *expr.Column {
	m.last++
	return &expr.Column{ID: m.last, T: t, Name: name}
}

// Query is a whole plan with the columns that the client sees, in order.
type Query struct {
	Root Node
	// Output may repeat a column, and may leave out some of Root's.
	Output []*expr.Column
	Names  []string
	Maker  *ColumnMaker
	// A subquery, or a part of one, is computed ahead of the outer rows that need it, and RunsAhead
	// says that this could fail. With Patient it waits for such a row, which is slower.
	RunsAhead, Patient bool
}

// SortKey is one term of an ORDER BY.
type SortKey struct {
	Expr       expr.Expr
	Descending bool
	NullsFirst bool
}

func places(exprs []expr.Expr) []*expr.Expr {
	found := make([]*expr.Expr, len(exprs))
	for i := range exprs {
		found[i] = &exprs[i]
	}
	return found
}

func keyPlaces(keys []SortKey) []*expr.Expr {
	found := make([]*expr.Expr, len(keys))
	for i := range keys {
		found[i] = &keys[i].Expr
	}
	return found
}
