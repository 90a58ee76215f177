package sparksql

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/expr/sparkform"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

var joinWords = map[logical.JoinKind]string{
	logical.InnerJoin: "JOIN", logical.LeftJoin: "LEFT JOIN", logical.FullJoin: "FULL JOIN",
	logical.SemiJoin: "LEFT SEMI JOIN", logical.AntiJoin: "LEFT ANTI JOIN", logical.SingleJoin: "LEFT JOIN",
}

var errSecondMatch = sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")

func (w *writer) join(n *logical.Join) *block {
	left, right := w.behind(n, n.Left, n.Right), w.behind(n, n.Right, n.Left)
	switch {
	case n.Kind == logical.MarkJoin:
		return w.mark(n, left.readable(), right)
	case n.Kind == logical.SingleJoin && !logical.MatchesOnce(n):
		return w.single(n, left.readable(), right.table())
	}
	left, right = left.table(), right.table()
	if right.joined {
		right.from = "(" + right.from + ")"
	}
	b := left.beside(right)
	b.from = left.from + "\n" + joinWords[n.Kind] + " " + right.from + " ON " + w.condition(n, b, n.On...)
	b.columns, b.joined = n.Columns(), true
	return b
}

// condition writes conjuncts over both sides. One that can fail is made to read a column of each, so
// that Spark does not try it on the rows of one side that have no match. Our own CASE to that end it would see through.
func (w *writer) condition(n *logical.Join, both *block, conjuncts ...expr.Expr) string {
	texts, read := w.exprs(both, conjuncts), expr.Columns(conjuncts...)
	for i, conjunct := range conjuncts {
		_, isCase := conjunct.(*expr.Case)
		guarded := isCase || logical.HasPin(conjunct)
		for _, side := range []logical.Node{n.Left, n.Right} {
			columns := logical.OutputOf(side)
			at := slices.IndexFunc(read, func(column *expr.Column) bool { return columns.ReadBy(column) })
			if at >= 0 && expr.CanFail(conjunct) && (guarded || !columns.ReadBy(conjunct)) {
				texts[i] = sparkform.If("hash("+both.spell(read[at])+" IS NULL) <> 0", texts[i], "NULL")
			}
		}
	}
	return cmp.Or(strings.Join(texts, " AND "), "true")
}

// matches returns the rest of a subquery for the rows of right that pair with a row of left.
func (w *writer) matches(n *logical.Join, left, right *block, conjuncts ...expr.Expr) string {
	return " FROM " + right.from + " WHERE " + w.condition(n, left.beside(right), conjuncts...)
}

// single is a scalar subquery, so that Spark raises the error for a second match. It would run one
// with no condition even if no row needed it, and its planner tries the expressions of any other on
// a row of NULLs. Where that matters, the matches of each key are counted here.
func (w *writer) single(n *logical.Join, left, right *block) *block {
	t, values := vec.StructOf(vec.Field{Name: "found", Type: vec.BoolType}), []string{"true"}
	for _, column := range n.Right.Columns() {
		t.Fields, values = append(t.Fields, vec.Field{Name: nameOf(column), Type: column.T}), append(values, right.spell(column))
	}
	match, row := w.maker.New("match", t), sparkform.Struct(t, values...)
	canFail := logical.Any(n.Right, func(n logical.Node) bool { return logical.AnyExpr(n, expr.CanFail) })
	if keys, ok := matchKeys(n); ok && (len(n.On) == 0 || canFail) {
		one, count := w.maker.New("one", t), w.maker.New("matches", vec.Int64Type)
		grouped := &block{columns: keys, values: maps.Clone(right.values), from: right.from}
		if len(keys) > 0 {
			grouped.tail = "\nGROUP BY " + strings.Join(w.exprs(right, logical.Exprs(keys)), ", ")
		}
		grouped.compute(one, "first("+row+")")
		grouped.compute(count, "count(1)")
		grouped = grouped.nested()
		left.from += "\nLEFT JOIN " + grouped.from + " ON " + w.condition(n, left.beside(grouped), n.On...)
		left.compute(match, sparkform.Checked(nameOf(one), sparkform.Check{When: nameOf(count) + " > 1", Err: errSecondMatch}))
	} else {
		left.compute(match, "(SELECT "+row+w.matches(n, left, right, n.On...)+")")
	}
	if w.mayMove(n.Left, n.Right.Columns()...) {
		left.values[match.ID] = fenced(left.spell(match))
	}
	b := left.nested()
	for _, column := range n.Right.Columns() {
		b.compute(column, nameOf(match)+"."+nameOf(column))
	}
	b.columns = n.Columns()
	return b
}

// matchKeys returns the columns of the right side that a join reads, if it only equates them with the left.
func matchKeys(n *logical.Join) (keys []*expr.Column, ok bool) {
	right := logical.OutputOf(n.Right)
	for _, conjunct := range n.On {
		if !right.ReadBy(conjunct) {
			continue
		}
		if !logical.IsEquality(conjunct) {
			return nil, false
		}
		key, other := conjunct.Operands()[0], conjunct.Operands()[1]
		if right.ReadBy(other) {
			key, other = other, key
		}
		column, plain := key.(*expr.Column)
		if !plain || right.ReadBy(other) || column.T.Kind != other.Type().Kind || sparkform.EqualityKey("", column.T) != "" {
			return nil, false
		}
		keys = append(keys, column)
	}
	return keys, true
}

// mark is EXISTS. With a test it is true if some match passes, and else NULL if some match might.
func (w *writer) mark(n *logical.Join, left, right *block) *block {
	exists := func(right *block, more ...expr.Expr) string {
		return "EXISTS (SELECT 1" + w.matches(n, left, right, slices.Concat(n.On, more)...) + ")"
	}
	marked := func(value string) *block {
		if logical.AnyExpr(n, expr.CanFail) && w.mayMove(n.Left, n.Mark) {
			value = fenced(value)
		}
		left.compute(n.Mark, value)
		return left.nested()
	}
	if n.Test == nil {
		return marked(exists(right.table()))
	}
	name, columns := w.alias(), n.Right.Columns()
	with := "WITH " + name + " AS (" + right.untailed().query(columns, position) + ")\n"
	shared := w.named(name, columns, position)
	unknown := exists(shared, expr.IsNull(n.Test))
	// This form of the same needs no loop over both sides.
	if _, a, b, ok := expr.AsComparison(n.Test); ok && !n.Test.(*expr.Call).Func.CalledOnNull && !logical.OutputOf(n.Right).ReadBy(a) {
		unknown = exists(shared, expr.IsNull(b)) + " OR " + w.in(left).Write(expr.IsNull(a)) + " AND " + exists(shared)
	}
	left.with = with
	return marked("CASE WHEN " + exists(shared, n.Test) + " THEN true WHEN " + unknown + " THEN NULL ELSE false END")
}
