package lower

import (
	"slices"

	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/exec/aggregate"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

const (
	// Up to fewGroups, merging is too little work to share out.
	fewGroups = 8192
	// groupsPerPartition keeps a merging task's table within the processor's cache.
	groupsPerPartition = 1 << 14
	maxPartitions      = 256
	// Without statistics, the number of groups is only an upper bound.
	overestimate = 4
	// With fewer rows of each group than this, shuffling them costs less than a large table does.
	sparseRowsPerGroup = 8
)

func (l *lowerer) aggregate(n *logical.Aggregate, need demand) (exec.Stream, error) {
	spec := aggregate.Spec{Settings: l.Settings, Keys: n.Keys, KeyOut: n.KeyOut, Sets: n.Sets, SetIndex: n.SetIndex, Partitions: 1}
	for _, call := range n.Calls {
		spec.Calls = append(spec.Calls, aggregateCall(call))
	}
	below := demand{tasks: l.balancedTasks()}
	for _, e := range n.Exprs() {
		below.columns.AddRead(*e)
	}
	if n.Sets == nil {
		below.filters = slices.DeleteFunc(need.filtersThrough(n.KeyOut, n.Keys), func(f exec.KeyFilter) bool { return f.Threshold != nil })
		for i := range below.filters {
			below.filters[i].Always = true
		}
	}
	merged := 1.0
	if len(n.Keys) > 0 {
		spec.Groups = l.estimates.Rows(n)
		merged = spec.Groups
		if slices.ContainsFunc(n.Calls, keepsRows) {
			merged = l.estimates.Rows(n.Input)
		}
	}
	if merged > fewGroups {
		below.tasks = l.context.Threads() // every task meets most groups, and sends each on
	}
	spec.Placed = !l.placedBy(n).IsEmpty()
	below.tasks = tasksFor(spec.Placed, below.tasks)
	if spec.Groups > fewGroups && n.Sets == nil && !spec.Placed && !l.Env.Plain {
		below.groups = plainColumns(n.Keys)
	}
	in, err := l.lower(n.Input, below)
	if err != nil {
		return in, err
	}
	spec.Placed = spec.Placed || in.Whole
	guessed := slices.ContainsFunc(n.Keys, func(key expr.Expr) bool { return l.estimates.Describe(n.Input, key).Guessed })
	switch {
	case len(n.Keys) == 0:
	case spec.Placed:
		spec.Partitions = in.Data.Partitions()
	case l.Partitions > 0:
		spec.Partitions = l.Partitions
	case merged > fewGroups && in.Data.Partitions() > 1 && guessed:
		spec.Partitions = l.partitionsFor(merged, overestimate*groupsPerPartition)
	case merged > fewGroups && in.Data.Partitions() > 1:
		spec.Partitions = l.partitionsFor(merged, groupsPerPartition)
	}
	rows := l.estimates.Rows(n.Input)
	spec.Sparse = !guessed && rows < sparseRowsPerGroup*spec.Groups*float64(in.Data.Partitions()) &&
		rows*bytesPerValue*float64(len(n.Keys)+len(n.Calls)) < broadcastMemoryShare*float64(l.context.Memory().Limit)
	return aggregate.Aggregate(in, spec), nil
}

// partitionsFor returns a multiple of the thread count, so that no thread idles at the end.
func (l *lowerer) partitionsFor(size, perPartition float64) int {
	threads := l.context.Threads()
	return threads * int(max(1, min(size/perPartition, maxPartitions)/float64(threads)))
}

// keepsRows reports whether a call's state grows with its group.
func keepsRows(call *logical.AggregateCall) bool { return call.Distinct || len(call.OrderBy) > 0 }

func aggregateCall(call *logical.AggregateCall) aggregate.Call {
	lowered := aggregate.Call{Out: call.Out, Func: call.Func, Args: call.Args, Distinct: call.Distinct, Filter: call.Filter}
	for _, key := range call.OrderBy {
		if call.Func.Class != expr.OrderedSet { // whose keys are its values too
			key.Expr = expr.Ordered(key.Expr)
		}
		lowered.OrderBy = append(lowered.OrderBy, key.Expr)
		lowered.Order = append(lowered.Order, expr.Ordering{Type: key.Expr.Type(), Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return lowered
}
