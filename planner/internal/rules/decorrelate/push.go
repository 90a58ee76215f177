package decorrelate

import (
	"math"
	"slices"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

// push returns a plan that holds, for each row of the domain, the rows that n has for it.
func (d *domain) push(n logical.Node) keyed {
	if !d.dependent[n] {
		return d.cross(n)
	}
	switch n := n.(type) {
	case *logical.Filter:
		return d.pushFilter(n.Input, n.Conjuncts)
	case *logical.Project:
		d.pinner().values(n.Values)
		result := d.pushInput(n)
		n.Out, n.Values = slices.Concat(n.Out, result.keys), slices.Concat(n.Values, logical.Exprs(result.keys))
		return result
	case *logical.Window:
		result := d.pushInput(n)
		n.PartitionBy = append(logical.Exprs(result.keys), n.PartitionBy...)
		return result
	case *logical.Aggregate:
		return d.pushAggregate(n)
	case *logical.Limit:
		return d.pushLimit(n)
	case *logical.Join:
		return d.pushJoin(n)
	case *logical.Values:
		return d.pushValues(n)
	case *logical.Union:
		return d.pushBranches(n, &n.Out)
	case *logical.Recursive:
		*d.keyedShared[n.ID] = sharedKeys{keys: d.outer, first: len(n.Out)}
		return d.pushBranches(n, &n.Out)
	case *logical.With:
		return d.pushWith(n)
	case *logical.SharedScan:
		return d.pushSharedScan(n)
	}
	return d.pushInput(n) // Sort and Unnest, which treat every row alike
}

// cross repeats an independent plan for each row of the domain.
func (d *domain) cross(n logical.Node) keyed {
	result := d.scan()
	if logical.IsOneRow(n) && len(n.Columns()) == 0 {
		return result
	}
	values := result.plan
	result.plan = d.keepingOrder(n, func(rows logical.Node) logical.Node {
		return &logical.Join{Left: rows, Right: values}
	})
	return result
}

// pushInput keys the only input of n, and has n read the keys in place of the outer columns.
func (d *domain) pushInput(n logical.Node) keyed {
	input := n.Inputs()[0]
	result := d.push(*input)
	*input, result.plan = result.plan, n
	d.readKeys(result)
	return result
}

func (d *domain) readKeys(k keyed) { logical.RewriteExprs(k.plan, logical.Bind(d.outer, k.keys).Apply) }

func (d *domain) pushFilter(input logical.Node, conjuncts []expr.Expr) keyed {
	if !d.dependent[input] {
		if result, rest, ok := d.byEqualColumns(input, conjuncts); ok {
			result.plan = &logical.Filter{Input: result.plan, Conjuncts: rest}
			d.readKeys(result)
			return result
		}
	}
	for i, conjunct := range conjuncts { // a pin that costs the join no key is in every plan
		if expr.CanFail(conjunct) && !mayBeKey(conjunct) && !d.outerSet.ReadBy(conjunct) {
			conjuncts[i] = logical.Pinned(conjunct, d.outer[0])
		}
	}
	d.pinner().conjuncts(conjuncts, d.dependent[input])
	return d.pushInput(&logical.Filter{Input: input, Conjuncts: conjuncts})
}

func (d *domain) pushValues(n *logical.Values) keyed {
	rows := d.valuesAsUnion(n, func(e expr.Expr) bool { return d.outerSet.ReadBy(e) || !logical.IsHarmless(e) })
	logical.Walk(rows, func(n logical.Node) bool {
		_, plain := n.(*logical.Values)
		d.dependent[n] = !plain
		return true
	})
	return d.push(rows)
}

func (d *domain) pushJoin(n *logical.Join) keyed {
	inner := n.Kind == logical.InnerJoin
	switch {
	case inner && !d.dependent[n.Left] && !d.dependent[n.Right]:
		return d.pushFilter(&logical.Join{Left: n.Left, Right: n.Right}, n.On)
	case inner && !d.dependent[n.Left]:
		n.Left, n.Right = n.Right, n.Left
	}
	d.pinner().conjuncts(n.On, d.dependent[n.Left])
	left := d.push(n.Left)
	result := keyed{plan: n, keys: left.keys, notNull: left.notNull}
	n.Left = left.plan
	d.readKeys(result)
	if !d.dependent[n.Right] && n.Kind != logical.FullJoin {
		return result
	}
	right := d.push(n.Right)
	n.Right, n.On = right.plan, append(sameKeys(left, right), n.On...)
	if n.Kind == logical.FullJoin {
		return d.eitherKeys(n, left, right)
	}
	return result
}

// eitherKeys keys the rows of a full join by whichever side they have.
func (d *domain) eitherKeys(join logical.Node, left, right keyed) keyed {
	keys := d.maker.Like(left.keys)
	values := make([]expr.Expr, len(keys))
	for i := range keys {
		values[i] = &expr.Coalesce{Args: []expr.Expr{left.keys[i], right.keys[i]}}
	}
	return keyed{plan: logical.Extend(join, slices.Clone(keys), values), keys: keys, notNull: left.notNull && right.notNull}
}

// pushLimit numbers the rows of each key, and keeps those within the limit.
func (d *domain) pushLimit(n *logical.Limit) keyed {
	ordered := logical.IsOrdered(n.Input)
	result := d.push(n.Input)
	window := &logical.Window{Input: result.plan, PartitionBy: logical.Exprs(result.keys)}
	if sort, ok := result.plan.(*logical.Sort); ok {
		window.Input, window.OrderBy = sort.Input, sort.Keys
	} else if ordered {
		numbered := &logical.Window{Input: result.plan}
		window.Input, window.OrderBy = numbered, []logical.SortKey{{Expr: d.addRanking(numbered, "row_number")}}
	}
	number := d.addRanking(window, "row_number")
	var within []expr.Expr
	if n.Offset > 0 {
		within = append(within, expr.Comparison(expr.Gt, number, bigint(n.Offset)))
	}
	if n.Count != logical.NoLimit {
		place, last := number, n.Offset+min(n.Count, math.MaxInt64-n.Offset)
		if n.WithTies && n.Count > 0 {
			place = d.addRanking(window, "rank")
		}
		within = append(within, expr.Comparison(expr.Le, place, bigint(last)))
	}
	result.plan = logical.Where(window, within...)
	if ordered && n != d.whole.Right {
		result.plan = &logical.Sort{Input: result.plan, Keys: []logical.SortKey{{Expr: number}}}
	}
	return result
}

func bigint(x int64) expr.Expr { return &expr.Const{Value: vec.IntOf(vec.Int64Type, x)} }

// pushBranches keys every branch of a Union or a Recursive, and adds the keys to its columns.
func (d *domain) pushBranches(n logical.Node, out *[]*expr.Column) keyed {
	result := keyed{plan: n, keys: d.maker.Like(d.outer), notNull: true}
	for _, branch := range logical.Branches(n) {
		pushed := d.push(branch.Plan)
		*branch = logical.Branch{Plan: pushed.plan, Columns: slices.Concat(branch.Columns, pushed.keys)}
		result.notNull = result.notNull && pushed.notNull
	}
	*out = slices.Concat(*out, result.keys)
	return result
}

func (d *domain) pushWith(n *logical.With) keyed {
	if shared := d.keyedShared[n.ID]; shared != nil {
		pushed := d.push(n.Shared.Plan)
		*shared = sharedKeys{keys: pushed.keys, first: len(n.Shared.Columns)}
		n.Shared = logical.Branch{Plan: pushed.plan, Columns: slices.Concat(n.Shared.Columns, pushed.keys)}
	}
	result := d.push(n.Body)
	n.Body, result.plan = result.plan, n
	return result
}

func (d *domain) pushSharedScan(n *logical.SharedScan) keyed {
	shared := d.keyedShared[n.ID]
	keys := d.maker.Like(shared.keys)
	n.Out, n.Ordinals = slices.Concat(n.Out, keys), slices.Clip(n.Ordinals)
	for i := range keys {
		n.Ordinals = append(n.Ordinals, shared.first+i)
	}
	return keyed{plan: n, keys: keys}
}
