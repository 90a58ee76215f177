package lower

import (
	"slices"

	"github.com/rddsql/rddsql/catalog"
	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/exec/join"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/planner/internal/cost"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

// placedBy returns the columns by which n's rows are placed (see exec.PlacedPartitions), if it is
// lowered with no limit on its tasks. Placement starts at a table cached with partitionBy.
func (l *lowerer) placedBy(n logical.Node) (placed logical.ColumnSet) {
	if l.Env.Plain {
		return placed
	}
	switch n := n.(type) {
	case *logical.Scan:
		if at := slices.Index(n.Ordinals, catalog.PlacedBy(n.Table, n.Ordinals)); at >= 0 && exec.Equated(n.Filter, n.Read[at].ID) == nil {
			placed.Add(n.Read[at].ID)
		}
	case *logical.Filter:
		return l.placedBy(n.Input)
	case *logical.Project:
		return renamed(l.placedBy(n.Input), n.Values, n.Out)
	case *logical.Aggregate:
		if n.Sets == nil {
			return renamed(l.placedBy(n.Input), n.Keys, n.KeyOut)
		}
	case *logical.Join:
		left, right := l.placedBy(n.Left), l.placedBy(n.Right)
		if n.Kind == logical.FullJoin || !linesUp(n, left, right) {
			return placed
		}
		for _, column := range n.Columns() {
			// An outer join's NULLs are not where NULLs belong.
			if left.Has(column.ID) || right.Has(column.ID) && n.Kind == logical.InnerJoin {
				placed.Add(column.ID)
			}
		}
	}
	return placed
}

func renamed(in logical.ColumnSet, values []expr.Expr, out []*expr.Column) (set logical.ColumnSet) {
	for i, value := range values {
		if isAmong(value, in) {
			set.Add(out[i].ID)
		}
	}
	return set
}

func isAmong(e expr.Expr, columns logical.ColumnSet) bool {
	column, ok := e.(*expr.Column)
	return ok && columns.Has(column.ID)
}

// linesUp reports whether a join equates columns by which its two sides are placed.
func linesUp(n *logical.Join, left, right logical.ColumnSet) bool {
	return slices.ContainsFunc(n.On, func(e expr.Expr) bool {
		a, b, ok := cost.SplitEquality(e, right)
		return ok && isAmong(a, left) && isAmong(b, right)
	})
}

// usePlacement lets a join skip shuffles: both, if its sides line up, or else that of a placed
// side, if it was going to shuffle at all.
func (l *lowerer) usePlacement(spec *join.Spec, probe, build *joinSide) {
	probePlaced, buildPlaced := l.placedBy(probe.node), l.placedBy(build.node)
	for _, key := range spec.Keys {
		found := join.Placement{Key: key, Probe: probePlaced.Has(key.Probe.ID), Build: buildPlaced.Has(key.Build.ID)}
		if found.Probe && found.Build || (found.Probe || found.Build) && spec.Partitions > 1 && spec.Placed == (join.Placement{}) {
			spec.Placed, spec.Partitions = found, exec.PlacedPartitions
		}
	}
}

// tasksFor returns the limit on a side's tasks: none, if its placement is relied on.
func tasksFor(placed bool, otherwise int) int {
	if placed {
		return 0
	}
	return otherwise
}
