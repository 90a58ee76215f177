package agg

import (
	"slices"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
)

// newReplay collects each group's rows, and in the end feeds them to the function's own
// accumulator in the order asked for.
func newReplay(fn *expr.Function, spec expr.AggregateSpec, distinct bool) *collector {
	columns, order, firstKey := slices.Clone(spec.Args), spec.Order, len(spec.Args)
	for _, ordering := range order {
		columns = append(columns, ordering.Type)
	}
	// PostgreSQL sorts to find distinct values, and people count on seeing them sorted.
	if distinct && len(order) == 0 && !spec.Result.IsNumeric() {
		order, firstKey = make([]expr.Ordering, len(spec.Args)), 0
	}
	spec.Order = nil
	var rows, groups []uint32
	var args vec.Batch
	return newCollector(columns, func(spans []vec.Span, columns []*vec.Vector, out *vec.Vector) error {
		all := &vec.Batch{N: columns[0].N, Columns: columns[:len(spec.Args)]}
		if len(order) > 0 {
			rows = append(rows[:0], vec.AllRows(all.N)...)
			for _, span := range spans {
				sortRows(rows[span.Start:span.End()], columns[firstKey:], order)
			}
			args.Gather(all, rows)
			all = &args
		}
		groups = vec.Resize(groups, all.N)
		for group, span := range spans {
			for i := range span.Len {
				groups[span.Start+i] = uint32(group)
			}
		}
		accumulator := fn.NewAccumulator(spec)
		accumulator.Grow(len(spans))
		if all.N > 0 {
			if err := accumulator.Update(groups, all.Columns); err != nil {
				return err
			}
		}
		return accumulator.Final(vec.AllRows(len(spans)), out)
	})
}
