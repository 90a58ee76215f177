package logical

import (
	"slices"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
)

// The two truth values.
var (
	True  expr.Expr = &expr.Const{Value: vec.BoolOf(true)}
	False expr.Expr = &expr.Const{Value: vec.BoolOf(false)}
)

// Null returns a NULL of type t.
func Null(t *vec.Type) expr.Expr { return &expr.Const{Value: vec.NullOf(t)} }

// If returns CASE WHEN condition THEN then ELSE otherwise END.
func If(condition, then, otherwise expr.Expr) expr.Expr {
	return &expr.Case{Parts: []expr.Expr{condition, then, otherwise}}
}

// Pinned makes e read an outer column, so that it stays at the join that brings that column, and is no key of it.
func Pinned(e expr.Expr, outer *expr.Column) expr.Expr {
	return If(expr.Comparison(expr.NotDistinct, outer, outer), e, Null(e.Type()))
}

// HasPin reports whether some part of e is [Pinned].
func HasPin(e expr.Expr) bool {
	op, a, b, ok := expr.AsComparison(e)
	return ok && op == expr.NotDistinct && expr.Equal(a, b) || slices.ContainsFunc(e.Operands(), HasPin)
}

// AllOf returns the conjunction of the terms.
func AllOf(terms ...expr.Expr) expr.Expr {
	switch len(terms) {
	case 0:
		return True
	case 1:
		return terms[0]
	}
	return &expr.And{Terms: terms}
}

// AnyOf returns the disjunction of the terms.
func AnyOf(terms ...expr.Expr) expr.Expr {
	switch len(terms) {
	case 0:
		return False
	case 1:
		return terms[0]
	}
	return &expr.Or{Terms: terms}
}

// AppendConjuncts appends the terms of e, if it is a conjunction, or else e.
func AppendConjuncts(conjuncts []expr.Expr, e expr.Expr) []expr.Expr {
	and, ok := e.(*expr.And)
	if !ok {
		return append(conjuncts, e)
	}
	for _, term := range and.Terms {
		conjuncts = AppendConjuncts(conjuncts, term)
	}
	return conjuncts
}

// Exprs returns the columns as expressions.
func Exprs(columns []*expr.Column) []expr.Expr {
	exprs := make([]expr.Expr, len(columns))
	for i, column := range columns {
		exprs[i] = column
	}
	return exprs
}

// Extend returns a projection of all of input's columns, and also of out[i] = values[i].
func Extend(input Node, out []*expr.Column, values []expr.Expr) *Project {
	passed := input.Columns()
	return &Project{
		Input:  input,
		Out:    append(passed[:len(passed):len(passed)], out...),
		Values: append(Exprs(passed), values...),
	}
}

// Where returns the rows of input for which every conjunct, if there is any, is true.
func Where(input Node, conjuncts ...expr.Expr) Node {
	if len(conjuncts) == 0 {
		return input
	}
	return &Filter{Input: input, Conjuncts: conjuncts}
}

// OneRow returns a row of no columns.
func OneRow() *Values { return &Values{Rows: [][]expr.Expr{nil}} }
