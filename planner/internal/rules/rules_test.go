package rules_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/rddsql/rddsql/catalog"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/expr/builtin"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner/internal/bind"
	"github.com/rddsql/rddsql/planner/internal/cost"
	"github.com/rddsql/rddsql/planner/internal/logical"
	"github.com/rddsql/rddsql/planner/internal/rules"
	"github.com/rddsql/rddsql/sql"
)

// That rewrites keep a query's answer is tested in testdata/. These tests say which plan they give.

// table has integer columns, each with the values from 1 to its maximum.
type table struct {
	catalog.Relation
	name    string
	columns []catalog.Column
	stats   catalog.Stats
}

func (t *table) Name() string              { return t.name }
func (t *table) Columns() []catalog.Column { return t.columns }
func (t *table) Stats() catalog.Stats      { return t.stats }

func newTable(name string, rows int64, columns string, maxima ...int64) *table {
	t := &table{name: name, stats: catalog.Stats{Rows: rows}}
	for i, column := range strings.Fields(columns) {
		t.columns = append(t.columns, catalog.Column{Name: column, Type: vec.Int32Type})
		t.stats.Columns = append(t.stats.Columns, catalog.ColumnStats{Min: vec.IntOf(vec.Int32Type, 1), Max: vec.IntOf(vec.Int32Type, maxima[i])})
	}
	return t
}

type shop struct {
	bind.Catalog
	tables map[string]*table
}

func newShop() shop {
	item := vec.StructOf(vec.Field{Name: "book", Type: vec.Int32Type}, vec.Field{Name: "qty", Type: vec.Int32Type}, vec.Field{Name: "note", Type: vec.TextType})
	s := shop{tables: map[string]*table{}}
	for _, t := range []*table{
		newTable("sales", 1e7, "book shop day qty", 1e5, 100, 365, 50),
		newTable("stock", 2e6, "book shop held", 1e5, 100, 1000),
		newTable("books", 1e5, "id genre year", 1e5, 1000, 100),
		newTable("shops", 100, "id town", 100, 10),
		newTable("days", 36500, "id year", 36500, 100),
		{name: "carts", columns: []catalog.Column{{Name: "items", Type: vec.ArrayOf(item)}, {Name: "first", Type: item}}},
	} {
		s.tables[t.name] = t
	}
	return s
}

func (s shop) Lookup(name sql.Name) (*bind.Object, error) {
	return &bind.Object{Schema: "public", Table: s.tables[name.Last().Name]}, nil
}

var env = expr.NewEnv(time.UTC, time.Unix(0, 0), 1)

func parse(t testing.TB, text string) *sql.Query {
	t.Helper()
	query, err := sql.ParseQuery(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return query
}

func (s shop) bind(t testing.TB, query *sql.Query) *logical.Query {
	t.Helper()
	bound, err := bind.Query(bind.Context{Catalog: s, Functions: builtin.Table(), Env: env}, query)
	if err != nil {
		t.Fatal(err)
	}
	return &bound.Query
}

func (s shop) optimize(t *testing.T, text string) logical.Node {
	t.Helper()
	q := s.bind(t, parse(t, text))
	if err := rules.Optimize(q, env, rules.Options{Check: true}); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return q.Root
}

// shape spells a plan's operators but for projections, and a scan as its table with a ? for each conjunct.
func shape(n logical.Node) string {
	switch n := n.(type) {
	case *logical.Scan:
		return n.Table.Name() + strings.Repeat("?", len(n.Filter))
	case *logical.Project:
		return shape(n.Input)
	}
	var inputs []string
	for _, input := range n.Inputs() {
		inputs = append(inputs, shape(*input))
	}
	return strings.Fields(logical.Format(n))[0] + "(" + strings.Join(inputs, ", ") + ")"
}

func TestPlanShapes(t *testing.T) {
	for _, c := range []struct{ query, want string }{
		// Subqueries.
		{"SELECT id FROM books WHERE EXISTS (SELECT FROM sales WHERE book = id AND qty > year)", "SemiJoin(books, sales)"},
		{"SELECT id FROM books WHERE NOT EXISTS (SELECT FROM sales WHERE book = id AND qty = 1)", "AntiJoin(books, sales?)"},
		{"SELECT id FROM books WHERE id NOT IN (SELECT book FROM sales)", "Filter(MarkJoin(books, sales))"},
		{"SELECT id FROM books WHERE id IN (SELECT book + 1 FROM sales WHERE qty > year)", "SemiJoin(books, sales)"},
		{"SELECT id FROM books WHERE year > (SELECT avg(qty) FROM sales WHERE book = id)", "InnerJoin(books, Aggregate(sales?))"},
		{"SELECT (SELECT count(*) FROM sales WHERE book = id) FROM books", "LeftJoin(books, Aggregate(sales?))"},
		{"SELECT (SELECT count(*) FROM sales WHERE book < id) FROM books", "LeftJoin(books, Aggregate(InnerJoin(Aggregate(sales), Aggregate(books))))"},
		{"SELECT id, (SELECT qty FROM sales) FROM books", "SingleJoin(books, sales)"},
		{"SELECT id FROM (SELECT id, (SELECT qty FROM sales) FROM books) b", "books"},
		// Filters.
		{"SELECT 1 FROM sales, books WHERE book = id AND id < 9", "InnerJoin(sales?, books?)"},
		{"SELECT 1 FROM sales, books WHERE book = id AND qty = 1 AND year = 2 OR book = id AND qty = 3 AND year = 4", "InnerJoin(sales?, books?)"},
		{"SELECT 1 FROM books LEFT JOIN sales ON book = id WHERE qty + 1 > 2", "InnerJoin(books, sales?)"},
		{"SELECT 1 FROM books LEFT JOIN sales ON book = id WHERE qty IS NULL", "Filter(LeftJoin(books, sales))"},
		{"SELECT id FROM books LEFT JOIN sales ON book = id WHERE book IS NULL", "AntiJoin(books, sales)"},
		{"SELECT * FROM (SELECT 1 AS k, id FROM books UNION ALL SELECT 2, id FROM shops) u WHERE k = 2", "shops"},
		{"SELECT 1 FROM books WHERE random() < 0.5 AND id = 1", "Filter(books?)"},
		{"SELECT 1 FROM sales, books WHERE 1 = 2", "Values()"},
		// Shared plans and limits.
		{"WITH b AS (SELECT * FROM books WHERE year = 1) SELECT 1 FROM b WHERE id = 1", "books??"},
		{
			"WITH s AS (SELECT day, sum(qty) FROM sales GROUP BY 1) SELECT * FROM s a, s b WHERE a.day = 1 AND b.day = 2",
			"With(Aggregate(sales?), InnerJoin(Filter(SharedScan()), Filter(SharedScan())))",
		},
		{"SELECT id FROM books UNION ALL SELECT id FROM shops LIMIT 5", "Limit(Union(Limit(books), Limit(shops)))"},
		// Aggregation.
		{"SELECT genre, sum(qty) FROM sales, books WHERE book = id GROUP BY 1", "Aggregate(InnerJoin(Aggregate(sales), books))"},
		{"SELECT genre, sum(qty) FROM sales, books WHERE book = id AND year = 1 GROUP BY 1", "Aggregate(InnerJoin(sales, books?))"},
		{"SELECT genre, sum(9 / qty) FROM sales, books WHERE book = id GROUP BY 1", "Aggregate(InnerJoin(sales, books))"},
		{"SELECT count(DISTINCT book), count(*) FROM sales", "Aggregate(Aggregate(sales))"},
		// Join order.
		{
			"SELECT 1 FROM shops, books, sales WHERE book = books.id AND shop = shops.id AND genre = 1",
			"InnerJoin(InnerJoin(sales, books?), shops)",
		},
		{
			"SELECT 1 FROM sales, books WHERE book = id AND genre IN (SELECT town FROM shops)",
			"InnerJoin(sales, SemiJoin(books, shops))",
		},
	} {
		if got := shape(newShop().optimize(t, c.query)); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.query, got, c.want)
		}
	}
}

func TestScansReadOnlyWhatIsUsed(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT count(*) FROM sales":                                "[]",
		"SELECT sum(i.qty) FROM carts, unnest(items) i":             "[struct<qty: integer>[]]",
		"SELECT i.book FROM (SELECT unnest(items) i FROM carts) s":  "[struct<book: integer>[]]",
		"SELECT (items[1]).note, first.qty FROM carts":              "[struct<note: text>[] struct<qty: integer>]",
		"SELECT cardinality(items) FROM carts":                      "[struct<book: integer>[]]",
		"SELECT first FROM carts WHERE first.qty > 1":               "[struct<book: integer, qty: integer, note: text>]",
		"SELECT f.qty FROM (SELECT DISTINCT first f FROM carts) s ": "[struct<book: integer, qty: integer, note: text>]",
	} {
		var read []*vec.Type
		logical.Walk(newShop().optimize(t, query), func(n logical.Node) bool {
			if scan, ok := n.(*logical.Scan); ok {
				for _, column := range scan.Read {
					read = append(read, column.T)
				}
			}
			return true
		})
		if got := fmt.Sprint(read); got != want {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
}

// The sizes wanted are those of evenly spread, independent values.
func TestEstimates(t *testing.T) {
	for query, want := range map[string]float64{
		"SELECT 1 FROM sales WHERE qty BETWEEN 11 AND 20":                           2e6,
		"SELECT 1 FROM sales WHERE shop IN (1, 2) OR qty = 1":                       4e5,
		"SELECT DISTINCT shop, day FROM sales":                                      36500,
		"SELECT 1 FROM sales JOIN books ON book = id WHERE year = 7":                1e5,
		"SELECT 1 FROM sales JOIN books ON book = id WHERE id = 7":                  100,
		"SELECT 1 FROM sales JOIN days ON day = id":                                 1e7,
		"SELECT 1 FROM sales JOIN stock USING (book, shop)":                         1e7,
		"SELECT 1 FROM sales WHERE shop IN (SELECT id FROM shops WHERE town = 1)":   1e6,
		"SELECT DISTINCT book FROM sales JOIN books ON book = id WHERE genre <= 10": 1000,
	} {
		plan := newShop().optimize(t, query)
		if got := cost.New(plan).Rows(plan); got < want/1.2 || got > want*1.2 {
			t.Errorf("%s: about %.0f rows, want %.0f", query, got, want)
		}
	}
}

// chain joins tables each to the next, naming them in random order.
func chain(tables int, rows int64) (shop, string) {
	s, random := shop{tables: map[string]*table{}}, rand.New(rand.NewPCG(1, 2))
	from, where := []string{}, []string{"a0 = 1"}
	for _, i := range random.Perm(tables) {
		name := fmt.Sprint("t", i)
		s.tables[name], from = newTable(name, rows, fmt.Sprintf("a%d b%d", i, i), rows, rows), append(from, name)
		if i > 0 {
			where = append(where, fmt.Sprintf("a%d = b%d", i, i-1))
		}
	}
	return s, "SELECT * FROM " + strings.Join(from, ", ") + " WHERE " + strings.Join(where, " AND ")
}

func TestLargeJoinsHaveNoCrossProduct(t *testing.T) {
	for _, tables := range []int{3, 12, 64, 100} {
		s, query := chain(tables, 1e6)
		logical.Walk(s.optimize(t, query), func(n logical.Node) bool {
			if join, ok := n.(*logical.Join); ok && len(join.On) != 1 {
				t.Errorf("%d tables: a join has %d conditions", tables, len(join.On))
			}
			return true
		})
	}
}

func BenchmarkOptimize(b *testing.B) {
	for _, tables := range []int{1, 4, 64} {
		b.Run(fmt.Sprint(tables, " tables"), func(b *testing.B) {
			s, text := chain(tables, 10)
			query := parse(b, text)
			for b.Loop() {
				b.StopTimer()
				q := s.bind(b, query)
				b.StartTimer()
				if err := rules.Optimize(q, env, rules.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
