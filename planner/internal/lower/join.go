package lower

import (
	"slices"

	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/exec/join"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/planner/internal/cost"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

const (
	// Building from the side that an outer, semi or anti join preserves costs a shuffle of the
	// other, so it is done only if that is large, and larger by this factor.
	preservedBuildRatio = 3
	smallInput          = 16384
	// A table expected to take more than this share of memory is shuffled, not broadcast.
	broadcastMemoryShare = 0.25
	rowsPerJoinPartition = 1 << 15
	bytesPerValue        = 16
	bytesPerIndexedRow   = 56
)

// joinSide is one input of a join, with the key expressions to be computed on it.
type joinSide struct {
	node     logical.Node
	output   logical.ColumnSet
	rows     float64
	computed exec.Layout
	values   []expr.Expr
}

func (l *lowerer) join(n *logical.Join, need demand) (exec.Stream, error) {
	left, right := l.newSide(n.Left), l.newSide(n.Right)
	spec := join.Spec{Settings: l.Settings, Mark: n.Mark, Output: need.of(n.Columns())}
	probe, build := left, right
	buildsLeft := buildsLeft(n, left, right)
	if buildsLeft {
		probe, build = right, left
	}
	spec.Kind = joinKind(n.Kind, buildsLeft)
	spec.Keys, spec.Residual = l.splitKeys(n.On, probe, build)
	if n.Test != nil {
		spec.TestKeys, spec.TestResidual = l.splitKeys(conjunctsOf(n.Test), probe, build)
	}
	read := demand{columns: need.columns}.reading(slices.Concat(spec.Residual, spec.TestResidual)...)
	for _, key := range slices.Concat(spec.Keys, spec.TestKeys) {
		read.columns.AddRead(key.Probe, key.Build)
	}
	spec.Partitions = l.joinPartitions(n, &spec, probe, build, read)
	l.usePlacement(&spec, probe, build)

	probeFilters, buildFilters := passFilters(need.filters, &spec, probe, build)
	built, err := l.lowerSide(build, demand{columns: read.columns, filters: buildFilters, tasks: tasksFor(spec.Placed.Build, l.balancedTasks())})
	if err != nil {
		return built, err
	}
	table := join.NewBuild(built, spec)
	if probe.rows > build.rows && probe.rows > smallInput/8 || l.Partitions > 0 {
		probeFilters = append(probeFilters, table.KeyFilters()...)
	}
	if spec.Partitions > 1 {
		need.tasks = tasksFor(spec.Placed.Probe, l.balancedTasks())
	}
	if spec.Partitions > 1 || spec.Kind.TracksBuild() {
		need.groups = nil
	}
	probed, err := l.lowerSide(probe, demand{columns: read.columns, filters: probeFilters, tasks: need.tasks, groups: groupsOfProbe(need.groups, &spec)})
	if err != nil {
		return probed, err
	}
	return table.Probe(probed), nil
}

func (l *lowerer) newSide(n logical.Node) *joinSide {
	return &joinSide{node: n, output: logical.OutputOf(n), rows: l.estimates.Rows(n)}
}

func buildsLeft(n *logical.Join, left, right *joinSide) bool {
	switch {
	case n.Kind == logical.SingleJoin || n.Kind == logical.MarkJoin || logical.IsOrdered(n.Left):
		return false
	case n.Kind == logical.InnerJoin || n.Kind == logical.FullJoin:
		return left.rows < right.rows
	}
	hasKey := slices.ContainsFunc(n.On, func(e expr.Expr) bool {
		_, _, ok := cost.SplitEquality(e, right.output)
		return ok
	})
	return hasKey && right.rows > smallInput && right.rows > preservedBuildRatio*left.rows
}

func joinKind(kind logical.JoinKind, buildsLeft bool) join.Kind {
	byBuildSide := [...]struct{ right, left join.Kind }{
		logical.InnerJoin:  {join.Inner, join.Inner},
		logical.LeftJoin:   {join.ProbeOuter, join.BuildOuter},
		logical.FullJoin:   {join.Full, join.Full},
		logical.SemiJoin:   {join.ProbeSemi, join.BuildSemi},
		logical.AntiJoin:   {join.ProbeAnti, join.BuildAnti},
		logical.SingleJoin: {right: join.Single},
		logical.MarkJoin:   {right: join.Mark},
	}[kind]
	if buildsLeft {
		return byBuildSide.left
	}
	return byBuildSide.right
}

func conjunctsOf(e expr.Expr) []expr.Expr {
	if and, ok := e.(*expr.And); ok {
		return and.Terms
	}
	return []expr.Expr{e}
}

// splitKeys takes the equalities between the two sides out of conjuncts.
func (l *lowerer) splitKeys(conjuncts []expr.Expr, probe, build *joinSide) (keys []join.Key, residual []expr.Expr) {
	for _, conjunct := range conjuncts {
		probeValue, buildValue, ok := cost.SplitEquality(conjunct, build.output)
		if !ok || expr.IsVolatile(conjunct) {
			residual = append(residual, conjunct)
			continue
		}
		op, _, _, _ := expr.AsComparison(conjunct)
		keys = append(keys, join.Key{
			Probe: l.keyColumn(probe, probeValue), Build: l.keyColumn(build, buildValue), NullsMatch: op == expr.NotDistinct,
		})
	}
	return keys, residual
}

func (l *lowerer) keyColumn(side *joinSide, value expr.Expr) *expr.Column {
	if column, ok := value.(*expr.Column); ok {
		return column
	}
	column := l.maker.New(expr.Label(value), value.Type())
	side.computed, side.values = append(side.computed, column), append(side.values, value)
	return column
}

// lowerSide returns the side's columns that are read, and its computed keys.
func (l *lowerer) lowerSide(side *joinSide, need demand) (exec.Stream, error) {
	in, err := l.lower(side.node, need.reading(side.values...))
	if err != nil {
		return in, err
	}
	kept := need.of(in.Columns)
	return exec.Project(l.Settings, in, append(kept.Exprs(), side.values...), append(kept, side.computed...)), nil
}

func (l *lowerer) joinPartitions(n *logical.Join, spec *join.Spec, probe, build *joinSide, read demand) int {
	if len(spec.Keys) == 0 || logical.IsOrdered(n.Left) {
		return 1
	}
	if l.Partitions > 0 && (spec.Kind == join.Inner || spec.Kind.TracksBuild()) {
		return l.Partitions
	}
	bytes := build.rows * float64(bytesPerIndexedRow+bytesPerValue*len(read.of(build.node.Columns())))
	if spec.Kind.TracksBuild() && probe.rows > smallInput || bytes > broadcastMemoryShare*float64(l.context.Memory().Limit) {
		return max(2, l.partitionsFor(build.rows, rowsPerJoinPartition))
	}
	return 1
}

// passFilters hands the filters of joins above to the sides where a dropped row drops only rows
// that the filter would have dropped here. One on a probe key also applies to the build key.
// A threshold is of no use to a build side, which is complete before there is one.
func passFilters(filters []exec.KeyFilter, spec *join.Spec, probe, build *joinSide) (toProbe, toBuild []exec.KeyFilter) {
	if spec.Kind == join.Full {
		return nil, nil
	}
	for _, filter := range filters {
		if build.output.Has(filter.Column.ID) && filter.Threshold == nil && (spec.Kind == join.Inner || spec.Kind.TracksBuild()) {
			toBuild = append(toBuild, filter)
		}
		if !probe.output.Has(filter.Column.ID) || spec.Kind.TracksBuild() {
			continue
		}
		toProbe = append(toProbe, filter)
		for _, key := range spec.Keys {
			if key.Probe.ID == filter.Column.ID && filter.Threshold == nil {
				onBuild := filter
				onBuild.Column = key.Build
				toBuild = append(toBuild, onBuild)
			}
		}
	}
	return toProbe, toBuild
}

// groupsOfProbe adds to the columns of a grouping the probe keys that an inner join makes equal to them.
func groupsOfProbe(groups exec.Layout, spec *join.Spec) []*expr.Column {
	for _, key := range spec.Keys {
		if spec.Kind == join.Inner && groups.Index(key.Build.ID) >= 0 {
			groups = append(slices.Clip(groups), key.Probe)
		}
	}
	return groups
}
