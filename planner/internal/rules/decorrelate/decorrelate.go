// Package decorrelate turns subqueries and lateral joins into ordinary joins, by the method of
// Neumann and Kemper ("Unnesting Arbitrary Queries", BTW 2015).
//
// Each subquery first becomes a dependent join: one whose right side is, in effect, run anew for
// each left row (subquery.go). Whatever tops the right side and can as well be done by the join,
// or after it, moves there (lift.go), and often no dependence is left. Otherwise the right side is
// rewritten to answer for all left rows at once. It is joined at its leaves to the domain, the
// distinct values of the outer columns that it reads, and every operator above carries those
// values along as keys (domain.go, push.go). Inner subqueries go first, so each step meets only
// one level of outer columns. What can fail is kept from the rows that are not meant for it (pin.go).
package decorrelate

import (
	"slices"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/expr/builtin"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

// Rewrite removes every Subquery and every lateral join from q.
func Rewrite(q *logical.Query, env *expr.Env) {
	q.Root = (&rewriter{query: q, maker: q.Maker, env: env}).plan(q.Root)
}

type rewriter struct {
	query *logical.Query
	maker *logical.ColumnMaker
	env   *expr.Env
}

func (r *rewriter) plan(n logical.Node) logical.Node {
	if filter, ok := n.(*logical.Filter); ok {
		filter.Conjuncts = sinkBelowLateral(conjunctsOf(filter.Conjuncts), filter.Input)
	}
	logical.RewriteInputs(n, r.plan)
	if join, ok := n.(*logical.Join); ok {
		return r.join(join)
	}
	if !logical.AnyExpr(n, logical.HasSubquery) {
		return n
	}
	switch n := n.(type) {
	case *logical.Filter:
		return r.filter(n.Input, n.Conjuncts)
	case *logical.Values:
		return r.plan(r.valuesAsUnion(n, logical.HasSubquery))
	}
	input := n.Inputs()[0]
	*input = r.keepingOrder(*input, func(rows logical.Node) logical.Node {
		site := r.newSite(rows, n.Exprs())
		logical.RewriteExprs(n, func(e expr.Expr) expr.Expr { return site.rewrite(e, nil, false) })
		return site.input
	})
	return n
}

func conjunctsOf(exprs []expr.Expr) []expr.Expr {
	conjuncts := make([]expr.Expr, 0, len(exprs))
	for _, e := range exprs {
		conjuncts = logical.AppendConjuncts(conjuncts, e)
	}
	return conjuncts
}

// sinkBelowLateral filters the left side of a lateral join first, so that no domain is taken
// from a cross product. It returns the conjuncts that must stay above n.
func sinkBelowLateral(conjuncts []expr.Expr, n logical.Node) []expr.Expr {
	join, ok := n.(*logical.Join)
	for ok && !join.Lateral && join.Kind != logical.FullJoin {
		join, ok = join.Left.(*logical.Join)
	}
	if !ok || !join.Lateral {
		return conjuncts
	}
	left := logical.OutputOf(join.Left)
	below, above := logical.Partition(conjuncts, func(e expr.Expr) bool {
		return !logical.HasSubquery(e) && left.Covers(e) && logical.IsHarmless(e)
	})
	join.Left = logical.Where(join.Left, below...)
	return above
}

// filter applies the plain conjuncts first, as PostgreSQL does, so that subqueries see fewer rows.
func (r *rewriter) filter(input logical.Node, conjuncts []expr.Expr) logical.Node {
	nested, plain := logical.Partition(conjuncts, logical.HasSubquery)
	return r.keepingOrder(logical.Where(input, plain...), func(rows logical.Node) logical.Node {
		site := r.newSite(rows, (&logical.Filter{Conjuncts: nested}).Exprs())
		for _, conjunct := range nested {
			site.keep(conjunct)
		}
		return site.input
	})
}

func (r *rewriter) join(n *logical.Join) logical.Node {
	if logical.AnyExpr(n, logical.HasSubquery) {
		nested, plain := logical.Partition(conjunctsOf(n.On), logical.HasSubquery)
		n.On = plain
		if n.Kind == logical.InnerJoin {
			return r.filter(r.join(n), nested)
		}
		if nested = r.testWithinSides(n, nested); len(nested) > 0 {
			if n.Kind == logical.FullJoin {
				n.On = append(n.On, nested...)
				return r.splitFullJoin(n)
			}
			n.Right, n.On, n.Lateral = r.filter(n.Right, append(n.On, nested...)), nil, true
		}
	}
	if n.Lateral {
		return r.dependentJoin(n)
	}
	return n
}

// testWithinSides evaluates below the join the subqueries of conjuncts that read only one side.
// It returns the other conjuncts.
func (r *rewriter) testWithinSides(n *logical.Join, conjuncts []expr.Expr) []expr.Expr {
	left, right := logical.OutputOf(n.Left), logical.OutputOf(n.Right)
	reads := func(side logical.ColumnSet) bool {
		return side.Intersects(logical.SetOf(logical.FreeColumns(logical.Where(logical.OneRow(), conjuncts...))...))
	}
	side := &n.Right
	if reads(left) {
		if reads(right) || slices.ContainsFunc(conjuncts, isRisky) && n.Kind != logical.FullJoin {
			return conjuncts
		}
		side = &n.Left
	}
	site := r.newSite(*side, (&logical.Filter{Conjuncts: conjuncts}).Exprs())
	n.On = logical.AppendConjuncts(n.On, site.rewrite(logical.AllOf(conjuncts...), nil, true))
	*side = site.input
	return nil
}

// splitFullJoin returns a left join followed by the right rows that it leaves out.
func (r *rewriter) splitFullJoin(n *logical.Join) logical.Node {
	whole := logical.Branch{Plan: n, Columns: n.Columns()}
	matched, unmatched := r.maker.Copy(whole), r.maker.Copy(whole)

	left, _ := matched.Plan.(*logical.Join)
	left.Kind = logical.LeftJoin
	matched.Plan = r.join(left)

	anti, _ := unmatched.Plan.(*logical.Join)
	missing := r.maker.Like(anti.Left.Columns())
	nulls := make([]expr.Expr, len(missing))
	for i, column := range missing {
		nulls[i], unmatched.Columns[i] = logical.Null(column.T), column
	}
	anti.Kind, anti.Left, anti.Right = logical.AntiJoin, anti.Right, anti.Left
	unmatched.Plan = logical.Extend(r.join(anti), missing, nulls)
	return &logical.Union{Branches: []logical.Branch{matched, unmatched}, Out: whole.Columns}
}

// valuesAsUnion gives each row that has a special expression a projection of its own, which
// unlike Values has an input to join to.
func (r *rewriter) valuesAsUnion(n *logical.Values, special func(expr.Expr) bool) logical.Node {
	if len(n.Rows) == 1 {
		return &logical.Project{Input: logical.OneRow(), Out: n.Out, Values: n.Rows[0]}
	}
	union := &logical.Union{Out: n.Out}
	for rows := n.Rows; len(rows) > 0; {
		out := r.maker.Like(n.Out)
		branch := logical.Branch{Columns: slices.Clone(out)}
		count := slices.IndexFunc(rows, func(row []expr.Expr) bool { return slices.ContainsFunc(row, special) })
		if count < 0 {
			count = len(rows)
		}
		if count > 0 {
			branch.Plan = &logical.Values{Out: out, Rows: rows[:count]}
		} else {
			count, branch.Plan = 1, &logical.Project{Input: logical.OneRow(), Out: out, Values: rows[0]}
		}
		union.Branches, rows = append(union.Branches, branch), rows[count:]
	}
	return union
}

// keepingOrder returns join(input), in input's order if it has one.
func (r *rewriter) keepingOrder(input logical.Node, join func(logical.Node) logical.Node) logical.Node {
	if !logical.IsOrdered(input) {
		return join(input)
	}
	numbered := &logical.Window{Input: input}
	number := r.addRanking(numbered, "row_number")
	return &logical.Sort{Input: join(numbered), Keys: []logical.SortKey{{Expr: number}}}
}

// addRanking adds a call of row_number or rank to the window, and returns its column.
func (r *rewriter) addRanking(window *logical.Window, name string) *expr.Column {
	out, overloads := r.maker.New(name, vec.Int64Type), builtin.Table().Lookup(name)
	ranking := overloads[slices.IndexFunc(overloads, func(f *expr.Function) bool { return f.Class == expr.Window })]
	window.Calls = append(window.Calls, &logical.WindowCall{
		AggregateCall: logical.AggregateCall{Out: out, Func: ranking},
		Frame:         logical.Frame{End: logical.Bound{Kind: logical.CurrentRow}},
	})
	return out
}

// compute adds a column to the rows.
func (r *rewriter) compute(rows *logical.Node, name string, value expr.Expr) *expr.Column {
	column := r.maker.New(name, value.Type())
	*rows = logical.Extend(*rows, []*expr.Column{column}, []expr.Expr{value})
	return column
}
