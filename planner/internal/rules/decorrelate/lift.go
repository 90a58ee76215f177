package decorrelate

import (
	"slices"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

// lifted is a dependent join whose right side has lost its top operators. Their conditions are
// now the join's, and what the right side used to return is out[i] = values[i].
type lifted struct {
	*logical.Join
	out    []*expr.Column
	values []expr.Expr
}

// outerColumns returns the columns of the join's left side that its right side reads.
func outerColumns(join *logical.Join) []*expr.Column {
	free := logical.FreeColumns(join.Right)
	if len(free) == 0 {
		return nil
	}
	left := logical.OutputOf(join.Left)
	return slices.DeleteFunc(free, func(c *expr.Column) bool { return !left.Has(c.ID) })
}

// dependentJoin returns a plan for a join whose right side may read its left side's columns.
func (r *rewriter) dependentJoin(join *logical.Join) logical.Node {
	join.Lateral = false
	outer := outerColumns(join)
	if len(outer) == 0 {
		return join
	}
	l := &lifted{Join: join}
	if join.Kind == logical.InnerJoin || l.padsWithNulls() {
		l.out = join.Right.Columns()
		l.values = logical.Exprs(l.out)
	}
	for dependent := true; dependent; {
		dependent = l.liftTop() && len(outerColumns(join)) > 0
	}
	// A column that passes through keeps its ID, so it cannot be made NULL here for want of a match.
	if !l.padsWithNulls() || len(l.On) == 0 || !logical.SetOf(l.out...).Intersects(logical.OutputOf(l.Right)) {
		if rows := r.besideOneRow(join.Left, join.Right); rows != nil {
			return l.overOneRow(rows)
		}
	}
	if unnest, ok := join.Right.(*logical.Unnest); ok {
		if rows := r.liftUnnest(l, unnest); rows != nil {
			return rows
		}
	}
	p := pinner{rewriter: r, outer: logical.OutputOf(join.Left), to: outer[0]}
	p.conjuncts(join.On, len(outerColumns(join)) > 0)
	p.values(l.values)
	if join.Test != nil {
		join.Test = p.value(join.Test)
	}
	var matched expr.Expr
	if l.padsWithNulls() && !l.returnsOwnColumns() {
		matched = r.compute(&join.Right, "matched", logical.True)
	}
	return l.project(r.joinByDomain(join, nil), matched)
}

func (l *lifted) padsWithNulls() bool {
	return l.Kind == logical.LeftJoin || l.Kind == logical.SingleJoin
}

// returnsOwnColumns reports whether every value is NULL for a left row without a match.
func (l *lifted) returnsOwnColumns() bool {
	right := logical.OutputOf(l.Right)
	return !slices.ContainsFunc(l.values, func(e expr.Expr) bool { return !isOwnColumn(e, right) })
}

func isOwnColumn(e expr.Expr, own logical.ColumnSet) bool {
	if field, ok := e.(*expr.Field); ok {
		return isOwnColumn(field.Arg, own)
	}
	column, ok := e.(*expr.Column)
	return ok && own.Has(column.ID)
}

// liftTop takes one operator off the right side, if it can.
func (l *lifted) liftTop() bool {
	switch top := l.Right.(type) {
	case *logical.Filter:
		l.On, l.Right = slices.Concat(top.Conjuncts, l.On), top.Input
		return true
	case *logical.Project:
		return l.liftProject(top)
	case *logical.Sort:
		l.Right = top.Input
		return true
	case *logical.Join:
		if top.Kind == logical.InnerJoin && len(top.On) > 0 {
			l.On, top.On = slices.Concat(top.On, l.On), nil
			return true
		}
	}
	return false
}

func (l *lifted) liftProject(project *logical.Project) bool {
	definitions := logical.Bind(project.Out, project.Values)
	if logical.AnyExpr(l.Join, func(e expr.Expr) bool { return !definitions.Inlines(e) }) {
		return false
	}
	for i, value := range l.values {
		if value != expr.Expr(l.out[i]) && !definitions.Inlines(value) {
			return false
		}
	}
	logical.RewriteExprs(l.Join, definitions.Apply)
	for i, value := range l.values {
		l.values[i] = definitions.Apply(value)
	}
	l.Right = project.Input
	return true
}

// project adds the right side's former columns to the joined rows: NULL unless matched, if that is set.
func (l *lifted) project(rows logical.Node, matched expr.Expr) logical.Node {
	if len(l.out) == 0 {
		return rows
	}
	hidden, right := logical.SetOf(l.out...), logical.OutputOf(l.Right)
	out := slices.DeleteFunc(slices.Clone(rows.Columns()), func(c *expr.Column) bool { return hidden.Has(c.ID) })
	values := logical.Exprs(out)
	for _, value := range l.values {
		if matched != nil && !isOwnColumn(value, right) {
			value = logical.If(matched, value, logical.Null(value.Type()))
		}
		values = append(values, value)
	}
	return &logical.Project{Input: rows, Out: append(out, l.out...), Values: values}
}

// besideOneRow returns each left row beside the only row that right has for it, or nil if right
// is not that simple.
func (r *rewriter) besideOneRow(left, right logical.Node) logical.Node {
	if !logical.IsOneRow(right) {
		return nil
	}
	switch right := right.(type) {
	case *logical.Values:
		return logical.Extend(left, right.Out, right.Rows[0])
	case *logical.Aggregate:
		join := &logical.Join{Kind: logical.LeftJoin, Left: left, Right: right}
		if len(outerColumns(join)) == 0 {
			join.Kind = logical.InnerJoin
			return join
		}
		// The left rows themselves can stand for the groups that have no rows.
		d := r.newDomain(join, nil)
		return r.fillEmptyGroups(d.join(d.groupByKeys(right)), right)
	}
	return nil
}

// overOneRow finishes a join whose rows each have one candidate, which is already beside them.
func (l *lifted) overOneRow(rows logical.Node) logical.Node {
	matched := logical.AllOf(l.On...)
	switch {
	case l.Kind == logical.AntiJoin:
		return logical.Where(rows, notTrue(matched))
	case l.Kind == logical.MarkJoin:
		test := logical.True
		if l.Test != nil {
			test = l.Test
		}
		return logical.Extend(rows, []*expr.Column{l.Mark}, []expr.Expr{logical.If(matched, test, logical.False)})
	case l.padsWithNulls() && len(l.On) > 0:
		for i, value := range l.values {
			l.values[i] = logical.If(matched, value, logical.Null(value.Type()))
		}
		return l.project(rows, nil)
	}
	return l.project(logical.Where(rows, l.On...), nil)
}

// liftUnnest runs the generators over the joined rows, or returns nil if that would differ.
func (r *rewriter) liftUnnest(l *lifted, unnest *logical.Unnest) logical.Node {
	if l.Kind == logical.InnerJoin {
		unnest.Input = r.dependentJoin(&logical.Join{Left: l.Left, Right: unnest.Input})
		return l.project(logical.Where(unnest, l.On...), nil)
	}
	source, ok := unnest.Input.(*logical.Values)
	if l.Kind != logical.LeftJoin || len(l.On) > 0 || unnest.Outer || !ok || len(source.Rows) != 1 || len(source.Out) > 0 {
		return nil
	}
	var matched expr.Expr
	if !l.returnsOwnColumns() {
		if unnest.Ordinality == nil {
			unnest.Ordinality = r.maker.New("ordinality", vec.Int64Type)
		}
		matched = expr.Not(expr.IsNull(unnest.Ordinality))
	}
	rows := *unnest
	rows.Input, rows.Outer = l.Left, true
	return l.project(&rows, matched)
}
