package decorrelate

import (
	"slices"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

// pushAggregate groups by the keys as well. That loses the row which an aggregate without keys
// returns for no input (the "count bug"), so the domain is joined again to bring it back.
func (d *domain) pushAggregate(n *logical.Aggregate) keyed {
	whole := len(n.Keys) == 0 && n.Sets == nil
	var emptySets [][]expr.Expr
	for i, set := range n.Sets {
		if len(set) == 0 {
			emptySets = append(emptySets, []expr.Expr{&expr.Const{Value: vec.IntOf(n.SetIndex.T, int64(i))}})
		}
	}
	groups := d.groupByKeys(n)
	switch {
	case whole:
		all := d.scan()
		join := &logical.Join{Kind: logical.LeftJoin, Left: all.plan, Right: n, On: sameKeys(all, groups)}
		return keyed{plan: d.fillEmptyGroups(join, n), keys: all.keys}
	case len(emptySets) > 0:
		return d.addEmptySets(n, groups, emptySets)
	}
	return groups
}

func (d *domain) groupByKeys(n *logical.Aggregate) keyed {
	d.pinner().values(n.Keys)
	result := d.pushInput(n)
	for i := range n.Sets {
		for k := range result.keys {
			n.Sets[i] = append(slices.Clip(n.Sets[i]), len(n.Keys)+k)
		}
	}
	n.Keys, result.keys = slices.Concat(n.Keys, logical.Exprs(result.keys)), d.maker.Like(result.keys)
	n.KeyOut = slices.Concat(n.KeyOut, result.keys)
	return result
}

// addEmptySets gives every row of the domain a row for each empty grouping set.
func (d *domain) addEmptySets(n *logical.Aggregate, groups keyed, indexes [][]expr.Expr) keyed {
	index := n.SetIndex
	wanted, found := d.maker.New(index.Name, index.T), d.maker.New(index.Name, index.T)
	n.SetIndex = found
	all := d.cross(&logical.Values{Out: []*expr.Column{wanted}, Rows: indexes})
	on := append(sameKeys(all, groups), expr.Comparison(expr.Eq, wanted, found))
	rows := d.fillEmptyGroups(&logical.Join{Kind: logical.FullJoin, Left: all.plan, Right: n, On: on}, n)
	either := &expr.Coalesce{Args: []expr.Expr{wanted, found}}
	return d.eitherKeys(logical.Extend(rows, []*expr.Column{index}, []expr.Expr{either}), all, groups)
}

// fillEmptyGroups takes an outer join that makes n's results NULL for a missing group, and gives
// it the results of a group of no rows.
func (r *rewriter) fillEmptyGroups(rows logical.Node, n *logical.Aggregate) logical.Node {
	var out []*expr.Column
	var values []expr.Expr
	for _, call := range n.Calls {
		if empty := r.resultOfNoRows(call); empty != nil {
			out = append(out, call.Out)
			call.Out = r.maker.New(call.Out.Name, call.Out.T)
			values = append(values, &expr.Coalesce{Args: []expr.Expr{call.Out, empty}})
		}
	}
	if len(out) == 0 {
		return rows
	}
	return logical.Extend(rows, out, values)
}

// resultOfNoRows asks the aggregate itself for its result over no rows. It returns nil for NULL.
func (r *rewriter) resultOfNoRows(call *logical.AggregateCall) expr.Expr {
	spec := expr.AggregateSpec{Result: call.Out.T, Env: r.env}
	for _, arg := range call.Args {
		spec.Args = append(spec.Args, arg.Type())
	}
	if call.Func.Class == expr.OrderedSet {
		for _, key := range call.OrderBy {
			spec.Order = append(spec.Order, expr.Ordering{Type: key.Expr.Type(), Descending: key.Descending, NullsFirst: key.NullsFirst})
		}
	}
	state, result := call.Func.NewAccumulator(spec), new(vec.Vector)
	state.Grow(1)
	if err := state.Final([]uint32{0}, result); err != nil || result.IsNull(0) {
		return nil
	}
	return &expr.Const{Value: result.Row(0)}
}
