package decorrelate

import (
	"slices"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

// site joins the subqueries of one node's expressions to that node's input.
type site struct {
	*rewriter
	input logical.Node
	// uses counts the places still to come that hold each plan: BETWEEN, for one, repeats its operand.
	uses map[logical.Node]int
	// values holds the scalar subqueries that have been computed for every row.
	values map[logical.Node]expr.Expr
}

func (r *rewriter) newSite(input logical.Node, exprs []*expr.Expr) *site {
	s := &site{rewriter: r, input: input, uses: map[logical.Node]int{}, values: map[logical.Node]expr.Expr{}}
	for _, e := range exprs {
		expr.Walk(*e, func(e expr.Expr) bool {
			if subquery, ok := e.(*logical.Subquery); ok {
				s.uses[subquery.Plan]++
			}
			return true
		})
	}
	return s
}

// keep drops the input's rows for which the conjunct is not true.
func (s *site) keep(conjunct expr.Expr) {
	operand, negated := expr.AsNot(conjunct)
	if !negated {
		operand = conjunct
	}
	subquery, ok := operand.(*logical.Subquery)
	switch {
	case ok && negated && subquery.Kind == logical.ExistsSubquery:
		s.joinMatches(logical.AntiJoin, s.own(subquery, nil))
	case ok && !negated && subquery.Kind != logical.ScalarSubquery:
		s.joinMatches(logical.SemiJoin, s.own(subquery, nil))
	default:
		condition := s.rewrite(conjunct, nil, true)
		s.input = logical.Where(s.input, condition)
	}
}

func (s *site) joinMatches(kind logical.JoinKind, subquery logical.Subquery) {
	join := &logical.Join{Kind: kind, Left: s.input, Right: subquery.Plan}
	if subquery.Test != nil {
		join.On = logical.AppendConjuncts(nil, subquery.Test)
	}
	s.complete(join, nil)
}

// complete makes a subquery's join the site's input.
func (s *site) complete(join *logical.Join, guard *expr.Column) {
	if guard == nil && logical.Any(join.Right, nodeCanFail) && len(outerColumns(join)) == 0 && s.patient() {
		guard = s.compute(&join.Left, "reached", logical.True)
	}
	if guard == nil {
		s.input = s.dependentJoin(join)
	} else {
		s.input = s.guardedJoin(join, guard)
	}
}

// rewrite returns e with columns in place of its subqueries. The guard, if set, is true for the
// rows that reach e; no error may come of the others. With truthOnly, NULL is as good as false.
func (s *site) rewrite(e expr.Expr, guard *expr.Column, truthOnly bool) expr.Expr {
	if !logical.HasSubquery(e) {
		return e
	}
	if subquery, ok := e.(*logical.Subquery); ok {
		return s.join(subquery, guard, truthOnly)
	}
	operands := slices.Clone(e.Operands())
	switch e.(type) {
	case *expr.Case:
		s.rewriteCase(operands, guard)
	case *expr.Coalesce:
		s.rewriteInTurn(operands, guard, false, expr.IsNull)
	case *expr.And:
		s.rewriteInTurn(operands, guard, truthOnly, func(e expr.Expr) expr.Expr { return notTrue(expr.Not(e)) })
	case *expr.Or:
		s.rewriteInTurn(operands, guard, truthOnly, notTrue)
	default:
		for i, operand := range operands {
			operands[i] = s.rewrite(operand, guard, false)
		}
	}
	return e.WithOperands(operands)
}

func notTrue(e expr.Expr) expr.Expr { return logical.If(e, logical.False, logical.True) }

// rewriteInTurn rewrites operands that are each evaluated only if undecided holds of those before.
func (s *site) rewriteInTurn(operands []expr.Expr, guard *expr.Column, truthOnly bool, undecided func(expr.Expr) expr.Expr) {
	last := lastRisky(operands)
	for i := range operands {
		operands[i] = s.rewrite(operands[i], guard, truthOnly)
		if i < last {
			operands[i] = s.settle(operands[i], guard)
			guard = s.settle(undecided(operands[i]), guard)
		}
	}
}

func (s *site) rewriteCase(parts []expr.Expr, guard *expr.Column) {
	last := lastRisky(parts)
	for i := 0; i+1 < len(parts); i += 2 {
		parts[i] = s.rewrite(parts[i], guard, true)
		taken := guard
		if i < last {
			taken = s.settle(parts[i], guard)
			parts[i], guard = taken, s.settle(notTrue(taken), guard)
		}
		parts[i+1] = s.rewrite(parts[i+1], taken, false)
	}
	parts[len(parts)-1] = s.rewrite(parts[len(parts)-1], guard, false)
}

// settle computes e once, as a column that is NULL outside the guard.
func (s *site) settle(e expr.Expr, guard *expr.Column) *expr.Column {
	return s.compute(&s.input, "guard", guarded(e, guard))
}

func guarded(e expr.Expr, guard *expr.Column) expr.Expr {
	if guard == nil {
		return e
	}
	return logical.If(guard, e, logical.Null(e.Type()))
}

func lastRisky(operands []expr.Expr) int {
	for i, operand := range slices.Backward(operands) {
		if isRisky(operand) {
			return i
		}
	}
	return -1
}

// isRisky reports whether e holds a subquery that could raise an error.
func isRisky(e expr.Expr) bool {
	subquery, ok := e.(*logical.Subquery)
	if !ok {
		return slices.ContainsFunc(e.Operands(), isRisky)
	}
	return subquery.Kind == logical.ScalarSubquery && !logical.IsUniqueOn(subquery.Plan, logical.ColumnSet{}) ||
		subquery.Test != nil && canFail(subquery.Test) || logical.Any(subquery.Plan, nodeCanFail)
}

func canFail(e expr.Expr) bool { return logical.HasSubquery(e) || expr.CanFail(e) }

// nodeCanFail reports whether n could raise an error, or never end, on rows that are not meant for it.
func nodeCanFail(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Recursive:
		return true
	case *logical.Join:
		if n.Kind == logical.SingleJoin && !logical.MatchesOnce(n) {
			return true
		}
	}
	return logical.AnyExpr(n, canFail)
}

// own returns the subquery over a plan that nothing else holds, and that has no subqueries itself.
func (s *site) own(original *logical.Subquery, guard *expr.Column) logical.Subquery {
	subquery := *original
	if s.uses[original.Plan]--; s.uses[original.Plan] > 0 {
		columns := original.Plan.Columns()
		copied := s.maker.Copy(logical.Branch{Plan: original.Plan, Columns: columns})
		renamed := logical.Bind(columns, copied.Columns)
		subquery.Plan = copied.Plan
		if subquery.Value != nil {
			subquery.Value = renamed.Columns([]*expr.Column{subquery.Value})[0]
		}
		if subquery.Test != nil {
			subquery.Test = renamed.Apply(subquery.Test)
		}
	}
	if subquery.Kind == logical.ExistsSubquery {
		subquery.Plan = forExistence(subquery.Plan)
	}
	subquery.Plan = s.plan(subquery.Plan)
	if subquery.Test != nil {
		subquery.Test = s.rewrite(subquery.Test, guard, false)
	}
	if subquery.Kind == logical.ExistsSubquery && len(logical.FreeColumns(subquery.Plan)) == 0 {
		subquery.Plan = &logical.Limit{Input: subquery.Plan, Count: 1}
	}
	return subquery
}

// forExistence drops the operators that do not decide whether there is a row.
func forExistence(n logical.Node) logical.Node {
	switch n := n.(type) {
	case *logical.Project, *logical.Sort, *logical.Window:
		return forExistence(*n.Inputs()[0])
	case *logical.Limit:
		if n.Offset == 0 && n.Count != 0 {
			return forExistence(n.Input)
		}
	case *logical.Aggregate:
		if len(n.Keys) > 0 && n.Sets == nil {
			return forExistence(n.Input)
		}
	}
	return n
}

// join joins a subquery to the input, and returns the column that holds its value.
func (s *site) join(original *logical.Subquery, guard *expr.Column, truthOnly bool) expr.Expr {
	if value, ok := s.values[original.Plan]; ok {
		return value
	}
	if !isRisky(original) {
		guard = nil
	}
	subquery := s.own(original, guard)
	join := &logical.Join{Kind: logical.SingleJoin, Left: s.input, Right: subquery.Plan}
	value := subquery.Value
	if subquery.Kind != logical.ScalarSubquery {
		value = s.maker.New("found", vec.BoolType)
		join.Kind, join.Mark = logical.MarkJoin, value
	} else if guard == nil {
		s.values[original.Plan] = value
	}
	if subquery.Test != nil {
		join.Test = guardOuter(subquery.Test, logical.OutputOf(subquery.Plan), guard)
		if truthOnly {
			join.On, join.Test = logical.AppendConjuncts(nil, join.Test), nil
		}
	}
	s.complete(join, guard)
	return value
}

// guardOuter guards the parts of a test that read none of the subquery's columns.
func guardOuter(test expr.Expr, inner logical.ColumnSet, guard *expr.Column) expr.Expr {
	if guard == nil || !expr.CanFail(test) {
		return test
	}
	if !inner.ReadBy(test) {
		return guarded(test, guard)
	}
	operands := slices.Clone(test.Operands())
	for i, operand := range operands {
		operands[i] = guardOuter(operand, inner, guard)
	}
	return test.WithOperands(operands)
}
