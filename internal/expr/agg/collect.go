package agg

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/keys"
)

// Finisher resets out to a result for each span. A span is one group's rows in columns, in the
// order in which they arrived, and the spans cover the columns. Out may borrow from columns.
type Finisher func(spans []vec.Span, columns []*vec.Vector, out *vec.Vector) error

// Collect returns the accumulator of an aggregate that needs all of a group's rows at once.
func Collect(columns []*vec.Type, finish Finisher) expr.Accumulator {
	return newCollector(columns, finish)
}

// collector keeps the rows of all groups in one batch, and sorts them out by group when asked.
// Its state is an array of structs.
type collector struct {
	stateType *vec.Type
	finish    Finisher
	rows      *vec.Batch
	groupOf   []uint32
	count     int
	index     keys.Groups
	indexed   bool

	picked, pickedGroups []uint32
	state                vec.Vector
	exploded             vec.Batch
}

func newCollector(columns []*vec.Type, finish Finisher) *collector {
	fields := make([]vec.Field, len(columns))
	for i, t := range columns {
		fields[i] = vec.Field{Name: strconv.Itoa(i), Type: t}
	}
	return &collector{stateType: vec.ArrayOf(vec.StructOf(fields...)), finish: finish, rows: vec.NewBatch(columns)}
}

func (c *collector) Grow(count int) { c.count, c.indexed = max(c.count, count), false }

func (c *collector) Update(groups []uint32, args []*vec.Vector) error {
	c.add(groups, args)
	return nil
}

func (c *collector) add(groups []uint32, args []*vec.Vector) {
	c.rows.Append(&vec.Batch{N: len(groups), Columns: args})
	c.groupOf, c.indexed = append(vec.Reserve(c.groupOf, len(groups)), groups...), false
}

func (c *collector) State(groups []uint32, out *vec.Vector) {
	if !c.indexed {
		c.index.Sort(c.groupOf, c.count)
		c.indexed = true
	}
	out.Reset(c.stateType, len(groups))
	c.picked = c.picked[:0]
	for i, group := range groups {
		rows := c.index.Of(group)
		out.Spans[i] = vec.Span{Start: uint32(len(c.picked)), Len: uint32(len(rows))}
		c.picked = append(c.picked, rows...)
	}
	elements := out.Children[0]
	elements.ResetStruct(c.stateType.Elem, len(c.picked))
	for i, column := range c.rows.Columns {
		elements.Children[i].Gather(column, c.picked)
	}
}

func (c *collector) Merge(groups []uint32, state *vec.Vector) error {
	return c.explode(groups, state, c.Update)
}

// explode passes the rows of a state to update.
func (c *collector) explode(groups []uint32, state *vec.Vector, update func([]uint32, []*vec.Vector) error) error {
	c.picked, c.pickedGroups = vec.Resize(c.picked, vec.BatchRows), vec.Resize(c.pickedGroups, vec.BatchRows)
	rows, rowGroups, n := c.picked, c.pickedGroups, 0
	flush := func(n int) error {
		c.exploded.Gather(&vec.Batch{Columns: state.Children[0].Children}, rows[:n])
		return update(rowGroups[:n], c.exploded.Columns)
	}
	for i, group := range groups {
		for row, end := state.Spans[i].Start, state.Spans[i].End(); row < end; row++ {
			rows[n], rowGroups[n] = row, group
			if n++; n == len(rows) {
				if err := flush(n); err != nil {
					return err
				}
				n = 0
			}
		}
	}
	return flush(n)
}

func (c *collector) Final(groups []uint32, out *vec.Vector) error {
	c.State(groups, &c.state)
	return c.finishState(out)
}

func (c *collector) finishState(out *vec.Vector) error {
	return c.finish(c.state.Spans, c.state.Children[0].Children, out)
}

// Size counts the rows twice: State copies them.
func (c *collector) Size() int64 {
	return 2*c.rows.Size() + 12*int64(cap(c.groupOf)) + 4*int64(c.count)
}

// sortRows orders rows of the key columns. Ties keep their order.
func sortRows(rows []uint32, columns []*vec.Vector, order []expr.Ordering) {
	if len(order) == 0 {
		return
	}
	slices.SortFunc(rows, func(a, b uint32) int { return cmp.Or(compareRows(columns, a, columns, b, order), int(a)-int(b)) })
}

// compareRows orders row i of some keys against row j of others.
func compareRows(a []*vec.Vector, i uint32, b []*vec.Vector, j uint32, order []expr.Ordering) int {
	for k, ordering := range order {
		c, reversed := vec.Compare(a[k], int(i), b[k], int(j)), ordering.Descending
		if a[k].IsNull(int(i)) || b[k].IsNull(int(j)) {
			reversed = ordering.NullsFirst
		}
		if c != 0 {
			return c * (1 - 2*vec.Bit(reversed))
		}
	}
	return 0
}
