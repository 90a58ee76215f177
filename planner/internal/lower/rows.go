package lower

import (
	"github.com/rddsql/rddsql/catalog"
	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

func (l *lowerer) scan(n *logical.Scan, need demand) (exec.Stream, error) {
	spec := exec.ScanSpec{
		Selection: exec.Selection{Settings: l.Settings, Output: need.of(n.Read), Conjuncts: n.Filter, KeyFilters: need.filtersOn(n.Read)},
		Tasks:     need.tasks,
	}
	spec.Drained = need.tasks > 0 // only the operators that take in a whole input ask for few tasks
	if l.Partitions > 0 && l.placedBy(n).IsEmpty() {
		spec.Tasks = l.Partitions
	}
	read := need.reading(n.Filter...)
	for _, filter := range spec.KeyFilters {
		read.columns.Add(filter.Column.ID)
	}
	for i, column := range n.Read {
		if read.columns.Has(column.ID) {
			spec.Columns, spec.Ordinals = append(spec.Columns, column), append(spec.Ordinals, n.Ordinals[i])
		}
	}
	for _, group := range need.groups {
		if at := spec.Columns.Index(group.ID); at >= 0 {
			if data := catalog.ScanWhole(n.Table, spec, at); data != nil {
				return exec.Stream{Data: data, Columns: spec.Output, Whole: true}, nil
			}
		}
	}
	data, err := n.Table.Scan(spec)
	return exec.Stream{Data: data, Columns: spec.Output}, err
}

func (l *lowerer) filter(n *logical.Filter, need demand) (exec.Stream, error) {
	in, err := l.lower(n.Input, need.reading(n.Conjuncts...))
	if err != nil {
		return in, err
	}
	out := exec.Filter(in.Data, exec.Selection{
		Settings: l.Settings, Columns: in.Columns, Output: need.of(in.Columns), Conjuncts: n.Conjuncts,
	})
	out.Whole = in.Whole
	return out, nil
}

func (l *lowerer) project(n *logical.Project, need demand) (exec.Stream, error) {
	var out exec.Layout
	var values, groups []expr.Expr
	for i, column := range n.Out {
		if need.columns.Has(column.ID) {
			out, values = append(out, column), append(values, n.Values[i])
		}
		if exec.Layout(need.groups).Index(column.ID) >= 0 {
			groups = append(groups, n.Values[i])
		}
	}
	in, err := l.lower(n.Input, demand{
		columns: logical.ColumnsOf(values...), filters: need.filtersThrough(out, values), tasks: need.tasks, groups: plainColumns(groups),
	})
	if err != nil {
		return in, err
	}
	return exec.Project(l.Settings, in, values, out), nil
}

func (l *lowerer) unnest(n *logical.Unnest, need demand) (exec.Stream, error) {
	in, err := l.lower(n.Input, need.reading(n.Generators...))
	if err != nil {
		return in, err
	}
	return exec.Unnest(in, exec.UnnestSpec{
		Settings: l.Settings, Keep: need.of(in.Columns),
		Generators: n.Generators, Out: n.Out, Ordinality: n.Ordinality, Outer: n.Outer,
	}), nil
}

func (l *lowerer) limit(n *logical.Limit, need demand) (exec.Stream, error) {
	need = demand{columns: need.columns} // a row dropped early would let another in
	if sort, ok := n.Input.(*logical.Sort); ok && n.Count != logical.NoLimit {
		return l.topN(n, sort, need)
	}
	in, err := l.lower(n.Input, need)
	if err != nil {
		return in, err
	}
	return exec.Limit(in, n.Offset, n.Count), nil
}
