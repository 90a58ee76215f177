package agg

import (
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/keys"
)

const (
	// A hash table of this many values has left the processor's cache.
	maxEagerValues = 1 << 15
	// A table of this many values that has stopped under a sixteenth of its rows will probably grow that large.
	trialValues = 1 << 12
	// Repeats are dropped from the collector when it has doubled, and has at least this many rows.
	minCompactedRows = 1 << 20
	rowsPerRun       = 1 << 13
	// Marks are tried when the collector has this many rows, and again each time that it doubles.
	minMarkedRows = 1 << 10
)

// distinct keeps only the first of a group's equal arguments in a collector. At first one table
// stops repeats as they come. If that grows large and stops few, they are let through, and dropped
// later from a few groups at a time, with tables that stay in the processor's cache.
// Integers that lie close together move from the collector to marks, for as long as they do.
type distinct struct {
	*collector
	args int
	// eager says that repeats are never let through.
	eager bool
	// seen is nil once repeats are let through. None of the collector's first unique rows is one.
	seen            *keys.Table
	offered, unique int
	// While there are marks, the collector is empty.
	marks  *marks
	markAt int

	groups      vec.Vector
	freshGroups []uint32
	fresh       vec.Batch
}

func newDistinct(inner *collector, args int, env *expr.Env) *distinct {
	d := &distinct{collector: inner, args: args, eager: env.Plain, markAt: minMarkedRows}
	d.seen = d.newTable()
	return d
}

func (d *distinct) newTable() *keys.Table {
	return keys.NewTable(append(d.rows.Types()[:d.args], vec.Int64Type))
}

func (d *distinct) Update(groups []uint32, args []*vec.Vector) error {
	if d.marks != nil {
		if d.marks.add(groups, args[0], d.count) {
			return nil
		}
		d.unmark()
	}
	d.collect(groups, args)
	if d.rows.N >= d.markAt && len(args) == 1 && !d.eager {
		d.tryMarks()
	}
	return nil
}

func (d *distinct) collect(groups []uint32, args []*vec.Vector) {
	if d.seen == nil {
		if d.add(groups, args); d.rows.N >= max(2*d.unique, minCompactedRows) {
			d.compact()
		}
		return
	}
	d.addFresh(d.seen, groups, args)
	if d.offered, d.unique = d.offered+len(groups), d.rows.N; d.stopsFew() && d.seen.Hashes() && !d.eager {
		d.seen = nil
	}
}

func (d *distinct) stopsFew() bool {
	return d.unique > max(maxEagerValues, d.offered/2) || d.unique > max(trialValues, d.offered-d.offered/16)
}

func (d *distinct) tryMarks() {
	d.markAt = 2 * d.rows.N
	if m := new(marks); m.add(d.groupOf, d.rows.Columns[0], d.count) {
		m.present = present{} // its buffers are as long as the collector, and size does not count them
		d.marks, d.seen, d.unique = m, nil, 0
		d.rows, d.groupOf = vec.NewBatch(d.rows.Types()), nil
	}
}

func (d *distinct) unmark() {
	values := d.rows.Columns[0]
	for group := range uint32(d.count) {
		for d.marks.appendValues(group, values); len(d.groupOf) < values.N; {
			d.groupOf = append(d.groupOf, group)
		}
	}
	d.marks, d.indexed = nil, false
	d.rows.N, d.unique, d.markAt = values.N, values.N, max(2*values.N, minMarkedRows)
}

func (d *distinct) keysOf(groups []uint32, args []*vec.Vector) *vec.Batch {
	d.groups.Reset(vec.Int64Type, len(groups))
	for i, group := range groups {
		d.groups.Ints[i] = int64(group)
	}
	return &vec.Batch{N: len(groups), Columns: append(args[:d.args:d.args], &d.groups)}
}

func (d *distinct) addFresh(seen *keys.Table, groups []uint32, args []*vec.Vector) {
	_, rows := seen.Insert(d.keysOf(groups, args))
	d.freshGroups = vec.Resize(d.freshGroups, len(rows))
	vec.GatherSlice(d.freshGroups, groups, rows)
	d.fresh.Gather(&vec.Batch{Columns: args}, rows)
	d.add(d.freshGroups, d.fresh.Columns)
}

// Shrink waits for a quarter more rows, so that each is compacted only a few times.
func (d *distinct) Shrink() {
	if d.rows.N > d.unique+d.unique/4 {
		d.compact()
	}
}

func (d *distinct) compact() {
	all, groupOf := d.rows, d.groupOf
	d.index.Sort(groupOf, d.count)
	d.rows, d.groupOf = vec.NewBatch(all.Types()), nil
	var run vec.Batch
	var groups []uint32
	starts, from := d.index.Starts, uint32(0)
	for _, to := range starts[1:] {
		if to == from || to-from < rowsPerRun && int(to) < all.N {
			continue
		}
		rows := d.index.Rows[from:to]
		run.Gather(all, rows)
		groups = vec.Resize(groups, len(rows))
		vec.GatherSlice(groups, groupOf, rows)
		seen := d.newTable()
		seen.Expect(d.keysOf(groups, run.Columns))
		for at := 0; at < run.N; at += vec.BatchRows {
			end := min(at+vec.BatchRows, run.N)
			d.addFresh(seen, groups[at:end], run.Slice(at, end).Columns)
		}
		from = to
	}
	d.unique = d.rows.N
}

func (d *distinct) State(groups []uint32, out *vec.Vector) {
	if d.marks == nil {
		d.collector.State(groups, out)
		return
	}
	out.Reset(d.stateType, len(groups))
	elements := out.Children[0]
	values := elements.Children[0]
	for i, group := range groups {
		start := values.N
		d.marks.appendValues(group, values)
		out.Spans[i] = vec.Span{Start: uint32(start), Len: uint32(values.N - start)}
	}
	elements.N = values.N
}

func (d *distinct) Merge(groups []uint32, state *vec.Vector) error {
	return d.explode(groups, state, d.Update)
}

func (d *distinct) Final(groups []uint32, out *vec.Vector) error {
	if d.unique < d.rows.N {
		d.compact()
	}
	d.State(groups, &d.state)
	return d.finishState(out)
}

func (d *distinct) Size() int64 {
	if d.marks != nil {
		return d.marks.size()
	}
	if d.seen == nil {
		return 2 * d.collector.Size() // compact makes a copy
	}
	return d.collector.Size() + d.seen.Size()
}
