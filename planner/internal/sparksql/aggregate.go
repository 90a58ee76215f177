package sparksql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/expr/sparkform"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

// orderSensitive names the aggregates whose result shows the order of their input.
var orderSensitive = []string{"array_agg", "string_agg", "collect_list", "first", "last", "any_value"}

func (w *writer) aggregate(n *logical.Aggregate) *block {
	ordered := slices.ContainsFunc(n.Calls, func(c *logical.AggregateCall) bool { return slices.Contains(orderSensitive, c.Func.Name) })
	template := asItIs
	for i, key := range n.Keys {
		if expr.CanFail(key) && w.mayMove(n.Input, n.KeyOut[i]) {
			template = func(x string, _ *vec.Type) string { return fenced(x) }
		}
	}
	b, keys := w.settled(w.node(n.Input, ordered), n.Keys, template)
	calls := make([]call, len(n.Calls))
	for i, c := range n.Calls {
		b, calls[i] = w.prepare(b, c)
	}
	var setIndex, padding *expr.Column
	if n.Sets != nil {
		b, keys, setIndex, padding = w.repeatForSets(b, keys, n.Sets)
	}
	var groups []string
	out := &block{from: b.from, where: b.where}
	for i, column := range keys {
		value := b.spell(column)
		if group := sparkform.EqualityKey(value, column.T); group != value {
			groups, value = append(groups, group), "first("+value+")"
		} else {
			groups = append(groups, value)
		}
		out.compute(n.KeyOut[i], value)
	}
	if setIndex != nil {
		groups = append(groups, nameOf(setIndex))
		out.compute(n.SetIndex, sparkform.As(nameOf(setIndex), n.SetIndex.T))
	}
	for _, c := range calls {
		if padding != nil {
			c.filter = append(c.filter, expr.Not(padding))
		}
		out.compute(c.Out, w.call(b, c, ""))
	}
	if len(groups) > 0 {
		out.tail = "\nGROUP BY " + strings.Join(groups, ", ")
	} else {
		out.compute(w.maker.New("rows", vec.Int64Type), "count(1)") // one row, whichever calls are read
	}
	return out.nested()
}

// repeatForSets repeats each row for each grouping set, with NULL for the keys outside it. A row of
// padding gives the empty set a group even of no rows, which Spark's own GROUPING SETS would not.
func (w *writer) repeatForSets(b *block, keys []*expr.Column, sets [][]int) (_ *block, masked []*expr.Column, index, padding *expr.Column) {
	index, padding = w.maker.New("grouping_set", vec.Int32Type), w.maker.New("padding", vec.BoolType)
	b.compute(index, fmt.Sprintf("explode(sequence(0, %d))", len(sets)-1))
	b.compute(padding, "false")
	b = b.nested()
	columns := b.carried()
	text := b.query(columns, func(i int) string { return nameOf(columns[i]) })
	for at, set := range sets {
		if len(set) > 0 {
			continue
		}
		values := slices.Repeat([]string{"NULL"}, len(columns))
		values[slices.Index(columns, index)], values[slices.Index(columns, padding)] = strconv.Itoa(at), "true"
		text += "\nUNION ALL SELECT " + strings.Join(values, ", ")
	}
	b = &block{columns: b.columns, order: b.order, from: "(" + text + ")"}
	for k, column := range keys {
		within := []string{"-1"}
		for at, set := range sets {
			if slices.Contains(set, k) {
				within = append(within, strconv.Itoa(at))
			}
		}
		masked = append(masked, w.maker.New(column.Name, column.T))
		b.compute(masked[k], sparkform.If(nameOf(index)+" IN ("+strings.Join(within, ", ")+")", nameOf(column), "NULL"))
	}
	return b.nested(), masked, index, padding
}

// call is a call of an aggregate or a window function, ready to be written.
type call struct {
	*logical.AggregateCall
	args   []expr.Expr
	filter []expr.Expr
	order  []key
	// suffix follows the parentheses of a window function.
	suffix string
}

// prepare turns into columns what a call must compute only once for a row.
func (w *writer) prepare(b *block, c *logical.AggregateCall) (*block, call) {
	prepared, order := call{AggregateCall: c, args: slices.Clone(c.Args)}, c.OrderBy
	if c.Func.Class == expr.OrderedSet {
		for _, k := range order {
			prepared.args = append(prepared.args, k.Expr)
		}
	}
	if c.Filter != nil {
		prepared.filter = []expr.Expr{c.Filter}
	}
	for _, exprs := range [][]expr.Expr{prepared.args, prepared.filter} {
		for i := range exprs {
			if expr.IsVolatile(exprs[i]) {
				var columns []*expr.Column
				b, columns = w.settled(b, exprs[i:i+1], asItIs)
				exprs[i] = columns[0]
			}
		}
	}
	if c.Distinct && len(order) == 0 && slices.Contains(orderSensitive, c.Func.Name) {
		order = []logical.SortKey{{Expr: prepared.args[0]}}
	}
	b, prepared.order = w.sortKeys(b, order)
	if c.Func.Class != expr.OrderedSet && slices.Contains(orderSensitive, c.Func.Name) {
		prepared.order = append(prepared.order, b.order...)
	}
	return b, prepared
}

// call writes c over a readable block. over is empty, or an OVER clause.
func (w *writer) call(b *block, c call, over string) string {
	described := w.in(b).Describe(c.Func, c.args, c.Out.T)
	described.Distinct, described.Ordered = c.Distinct, len(c.order) > 0
	described.Descending = len(c.OrderBy) > 0 && c.OrderBy[0].Descending
	if c.Distinct && (over != "" || sparkform.EqualityKey("", c.args[0].Type()) != "" || slices.Contains(described.Consts[1:], nil)) {
		described.Refuse("with DISTINCT")
	}
	// The filter and the keys are further arguments of the template.
	args := w.exprs(b, c.args)
	more := func(text string) string {
		args = append(args, text)
		return sparkform.Arg(len(args) - 1)
	}
	filtered := func(value string) string { return value }
	if len(c.filter) > 0 {
		filter := more(w.in(b).Write(logical.AllOf(c.filter...)))
		filtered = func(value string) string { return sparkform.If(filter, value, "NULL") }
	}
	template := sparkform.Aggregates(c.Func.Spark.For(described), func(name string, args []string) string {
		if name == "list" {
			return list(args[0], c, filtered, over, func(k key) string { return more(b.spell(k.column)) })
		}
		if len(args) > 0 {
			if args[0] = filtered(args[0]); c.Distinct {
				args[0] = "DISTINCT " + args[0]
			}
		}
		return name + "(" + strings.Join(args, ", ") + ")" + c.suffix + over
	})
	return sparkform.Fill(template, c.Out.T, args...)
}

// list collects values within structs, which keeps the NULLs, and sorts them by the keys beside them.
func list(value string, c call, filtered func(string) string, over string, spell func(key) string) string {
	fields, comparison := "'v', "+value, "CASE"
	for i, k := range c.order {
		fields += fmt.Sprintf(", 'k%d', %s", i, spell(k))
		null, less := 1-2*vec.Bit(k.nullsFirst), 2*vec.Bit(k.descending)-1
		comparison += fmt.Sprintf(" WHEN NOT (a.k%d <=> b.k%[1]d) THEN CASE WHEN a.k%[1]d IS NULL THEN %d WHEN b.k%[1]d IS NULL THEN %[3]d"+
			" WHEN a.k%[1]d < b.k%[1]d THEN %[4]d ELSE %d END", i, null, -null, less, -less)
	}
	collected := "collect_list(" + filtered("named_struct("+fields+")") + ")" + over
	if len(c.order) > 0 {
		collected = "array_sort(" + collected + ", (a, b) -> " + comparison + " ELSE 0 END)"
	}
	if collected = "(" + collected + ").v"; c.Distinct {
		return "array_distinct(" + collected + ")"
	}
	return collected
}
