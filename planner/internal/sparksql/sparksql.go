// Package sparksql writes a logical plan as Spark SQL. It is the counterpart of package lower for a
// query that runs on a cluster, and takes a plan that has no subqueries left.
package sparksql

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rddsql/rddsql/catalog"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/expr/sparkform"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

// Table is a relation that the cluster knows.
type Table interface {
	// SparkView returns the quoted name of a view with the relation's visible columns.
	SparkView() string
	// SparkColumn returns the quoted name that a column has in that view.
	SparkColumn(ordinal int) string
}

// ReadsTable reports whether a plan, or a subquery in it, scans a Table.
func ReadsTable(plan logical.Node) bool {
	return logical.Any(plan, func(n logical.Node) (found bool) {
		if scan, ok := n.(*logical.Scan); ok {
			_, found = scan.Table.(Table)
		}
		for _, e := range n.Exprs() {
			expr.Walk(*e, func(e expr.Expr) bool {
				subquery, ok := e.(*logical.Subquery)
				found = found || ok && ReadsTable(subquery.Plan)
				return !found
			})
		}
		return found
	})
}

// Query returns q's text, and the Tables in it. The rows of other relations come from fetch.
func Query(q *logical.Query, zone *time.Location, fetch func(*logical.Scan) (*vec.Batch, error)) (text string, reads []catalog.Relation, err error) {
	defer sparkform.Catch(&err)
	w := &writer{maker: q.Maker, fetch: fetch}
	w.scalars = expr.SparkWriter{Zone: zone, Column: func(column *expr.Column) string { return w.scope.spell(column) }}
	b := w.node(q.Root, logical.IsOrdered(q.Root))
	if len(b.order) > 0 {
		b = b.readable()
		b.tail = "\nORDER BY " + sortTerms(b.order, b.spell)
	}
	return b.query(q.Output, position), w.reads, nil
}

func position(i int) string { return "c" + strconv.Itoa(i) }

type writer struct {
	maker   *logical.ColumnMaker
	fetch   func(*logical.Scan) (*vec.Batch, error)
	scalars expr.SparkWriter
	// scope holds the columns that scalars reads.
	scope   *block
	aliases int
	reads   []catalog.Relation
	// tested holds the columns that the conditions written so far depend on.
	tested logical.ColumnSet
	// gates are the conditions on which anything needs the node that is being written.
	gates []string
}

// in returns the writer of expressions over the columns of a readable block.
func (w *writer) in(b *block) *expr.SparkWriter {
	w.scope = b
	return &w.scalars
}

func (w *writer) exprs(b *block, exprs []expr.Expr) []string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = w.in(b).Write(e)
	}
	return texts
}

func (w *writer) alias() string {
	w.aliases++
	return "t" + strconv.Itoa(w.aliases)
}

// node writes n. SQL promises no order for a subquery's rows, so if they are wanted in order the
// block carries the keys of that order up to whoever needs it.
func (w *writer) node(n logical.Node, ordered bool) *block {
	w.noteTested(n)
	switch n := n.(type) {
	case *logical.Scan:
		return w.scan(n)
	case *logical.Values:
		return w.gated(w.values(n, ordered))
	case *logical.SharedScan:
		return w.gated(w.named(sharedName(n.ID), n.Out, func(i int) string { return position(n.Ordinals[i]) }))
	case *logical.Filter:
		return w.filter(n, ordered)
	case *logical.Project:
		return w.project(n, ordered)
	case *logical.Sort:
		return w.sort(n, ordered)
	case *logical.Limit:
		return w.limit(n, ordered)
	case *logical.Unnest:
		return w.unnest(n, ordered)
	case *logical.Join:
		return w.join(n)
	case *logical.Aggregate:
		return w.aggregate(n)
	case *logical.Window:
		return w.window(n)
	case *logical.Union:
		return &block{columns: n.Out, from: "(" + w.union(func(i int) string { return nameOf(n.Out[i]) }, n.Branches...) + ")"}
	case *logical.With:
		shared := w.union(position, n.Shared)
		b := w.node(n.Body, ordered).untailed()
		b.with = "WITH " + sharedName(n.ID) + " AS (" + shared + ")\n"
		return b
	case *logical.Recursive:
		return w.recursive(n)
	}
	sparkform.Refuse("the operator %T", n)
	return nil
}

func sharedName(id logical.SharedID) string { return "shared" + strconv.Itoa(int(id)) }

// named reads a view or a shared query.
func (w *writer) named(name string, columns []*expr.Column, stored func(int) string) *block {
	alias := w.alias()
	b := &block{columns: columns, from: name + " AS " + alias, values: map[expr.ColumnID]string{}}
	for i, column := range columns {
		b.values[column.ID] = alias + "." + stored(i)
	}
	return b
}

func (w *writer) scan(n *logical.Scan) *block {
	table, ok := n.Table.(Table)
	if !ok {
		rows := sparkform.Must(w.fetch(n))
		return w.gated(w.rows(n.Read, rows.N, func(row, i int) string { return sparkform.Literal(rows.Columns[i], row) }))
	}
	w.reads = append(w.reads, n.Table)
	b := w.named(table.SparkView(), n.Read, func(i int) string { return table.SparkColumn(n.Ordinals[i]) })
	risky, safe := logical.Partition(n.Filter, expr.CanFail)
	b.where = w.exprs(b, safe)
	b = w.gated(b)
	b.where = append(b.where, w.exprs(b, risky)...)
	return b
}

func (w *writer) values(n *logical.Values, ordered bool) *block {
	columns := n.Out
	if ordered = ordered && len(n.Rows) > 1; ordered {
		columns = append(slices.Clip(columns), w.maker.New("row", vec.Int32Type))
	}
	b := w.rows(columns, len(n.Rows), func(row, i int) string {
		if i == len(n.Out) {
			return strconv.Itoa(row)
		}
		return w.in(nil).Write(n.Rows[row][i])
	})
	if ordered {
		b.order = []key{{column: columns[len(n.Out)]}}
	}
	return b
}

// rows writes constants as an array of structs, which unlike Spark's VALUES takes any expression.
func (w *writer) rows(columns []*expr.Column, count int, cell func(row, column int) string) *block {
	if len(columns) == 0 {
		return &block{from: fmt.Sprintf("range(%d) AS %s", count, w.alias())}
	}
	rows, names, fields := make([]string, count), make([]string, len(columns)), make([]vec.Field, len(columns))
	for i, column := range columns {
		names[i], fields[i] = nameOf(column), vec.Field{Name: position(i), Type: column.T}
	}
	t, cells := vec.StructOf(fields...), make([]string, len(columns))
	for row := range rows {
		for i := range cells {
			cells[i] = cell(row, i)
		}
		rows[row] = sparkform.Struct(t, cells...)
	}
	return &block{columns: columns, from: "inline(" + sparkform.Array(t, rows...) + ") AS " + w.alias() + "(" + strings.Join(names, ", ") + ")"}
}

func (w *writer) filter(n *logical.Filter, ordered bool) *block {
	b := w.node(n.Input, ordered).readable()
	for i, text := range w.exprs(b, n.Conjuncts) {
		if expr.CanFail(n.Conjuncts[i]) {
			text = fenced(text)
		}
		b.where = append(b.where, text)
	}
	return b
}

func (w *writer) project(n *logical.Project, ordered bool) *block {
	b := w.node(n.Input, ordered).untailed()
	passes := func(i int) bool { column, ok := n.Values[i].(*expr.Column); return ok && column.ID == n.Out[i].ID }
	for i := range n.Out {
		if !passes(i) {
			b = b.readable()
			break
		}
	}
	for i, value := range w.exprs(b, n.Values) {
		if expr.CanFail(n.Values[i]) && w.mayMove(n.Input, n.Out[i]) {
			value = fenced(value)
		}
		if !passes(i) {
			b.compute(n.Out[i], value)
		}
	}
	b.columns = n.Out
	return b
}

// settled returns a readable block that has template(e) for each expression as a column.
func (w *writer) settled(b *block, exprs []expr.Expr, template func(x string, t *vec.Type) string) (*block, []*expr.Column) {
	b = b.readable()
	columns := make([]*expr.Column, len(exprs))
	for i, e := range exprs {
		text := template("$1", e.Type())
		if column, ok := e.(*expr.Column); ok && text == "$1" {
			columns[i] = column
		} else {
			columns[i] = w.maker.New("key", e.Type())
			b.compute(columns[i], w.in(b).Apply(text, nil, e))
		}
	}
	return b.readable(), columns
}

func asItIs(x string, _ *vec.Type) string { return x }

// sortKeys returns a readable block that has the keys as columns.
func (w *writer) sortKeys(b *block, keys []logical.SortKey) (*block, []key) {
	exprs, settled := make([]expr.Expr, len(keys)), make([]key, len(keys))
	for i, k := range keys {
		exprs[i] = k.Expr
	}
	b, columns := w.settled(b, exprs, sparkform.OrderKey)
	for i, k := range keys {
		settled[i] = key{columns[i], k.Descending, k.NullsFirst}
	}
	return b, settled
}

func (w *writer) sort(n *logical.Sort, ordered bool) *block {
	if !ordered {
		return w.node(n.Input, false)
	}
	b, keys := w.sortKeys(w.node(n.Input, true), n.Keys)
	b.order = append(keys, b.order...)
	return b
}

func (w *writer) limit(n *logical.Limit, ordered bool) *block {
	b, count := w.node(n.Input, true).readable(), n.Count
	if count == math.MaxInt64 {
		count = logical.NoLimit
	}
	if n.Offset > math.MaxInt32 || count > math.MaxInt32-n.Offset {
		sparkform.Refuse("a LIMIT and OFFSET of more than %d rows", math.MaxInt32)
	}
	if n.WithTies && count > 0 {
		rank := w.maker.New("rank", vec.Int32Type)
		b.compute(rank, "rank() OVER (ORDER BY "+sortTerms(b.order[:len(n.Input.(*logical.Sort).Keys)], b.spell)+")")
		b = b.nested()
		b.where, count = []string{fmt.Sprintf("%s <= %d", nameOf(rank), n.Offset+count)}, logical.NoLimit
	}
	if len(b.order) > 0 {
		b.tail = "\nORDER BY " + sortTerms(b.order, b.spell)
	}
	if count != logical.NoLimit {
		b.tail += fmt.Sprintf("\nLIMIT %d", count)
	}
	if n.Offset > 0 {
		b.tail += fmt.Sprintf("\nOFFSET %d", n.Offset)
	}
	if !ordered {
		b.order = nil
	}
	return b
}

// unnest explodes one generator's array. With several it explodes their positions, and picks from each.
func (w *writer) unnest(n *logical.Unnest, ordered bool) *block {
	b := w.node(n.Input, ordered).table()
	arrays := w.exprs(b, n.Generators)
	exploded, value := arrays[0], n.Out[0]
	if len(arrays) > 1 {
		sizes := make([]string, len(arrays))
		for i, array := range arrays {
			column := w.maker.New("list", vec.ArrayOf(n.Out[i].T))
			b.compute(column, array)
			arrays[i], sizes[i] = nameOf(column), "size("+nameOf(column)+")"
		}
		exploded, value = "array_repeat(0, greatest("+strings.Join(sizes, ", ")+"))", w.maker.New("zero", vec.Int32Type)
		b = b.nested()
	}
	at := w.maker.New("position", vec.Int32Type)
	b.from += fmt.Sprintf("\nLATERAL VIEW %sposexplode(%s) %s AS %s, %s", [...]string{"", "OUTER "}[vec.Bit(n.Outer)], exploded, w.alias(), nameOf(at), nameOf(value))
	for i := 0; i < len(arrays) && len(arrays) > 1; i++ {
		b.compute(n.Out[i], "get("+arrays[i]+", "+nameOf(at)+")")
	}
	if n.Ordinality != nil {
		b.compute(n.Ordinality, sparkform.As(nameOf(at)+" + 1", n.Ordinality.T))
	}
	if ordered && (len(b.order) > 0 || logical.IsOneRow(n.Input)) {
		b.order = append(slices.Clip(b.order), key{column: at})
	}
	b.columns = n.Columns()
	return b.nested() // no join may follow a LATERAL VIEW
}

func (w *writer) union(name func(int) string, branches ...logical.Branch) string {
	texts := make([]string, len(branches))
	for i, branch := range branches {
		texts[i] = w.node(branch.Plan, false).untailed().query(branch.Columns, name)
	}
	return strings.Join(texts, "\nUNION ALL\n")
}

func (w *writer) recursive(n *logical.Recursive) *block {
	if n.Distinct {
		sparkform.Refuse("a recursive UNION without ALL")
	}
	b := w.named(sharedName(n.ID), n.Out, position)
	b.with = "WITH RECURSIVE " + sharedName(n.ID) + " AS (" + w.union(position, n.Seed, n.Step) + ")\n"
	return b
}
