package sqltest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/rddsql/rddsql"
	"github.com/rddsql/rddsql/internal/sqltest/randsql"
	"github.com/rddsql/rddsql/sqllogic"
)

// fastPathTables has twenty partitions of facts, as files, cached, and cached by a key. Values are
// drawn by h, which scatters the row numbers. DIR stands for a directory.
const fastPathTables = `
COPY (
	SELECT n AS id, n / 7 AS run, n / 40000 AS era, h % 5 AS kind,
		CASE WHEN n < 150000 THEN n / 3 WHEN n < 165000 THEN 50000 ELSE n / 3 END AS lumpy,
		CASE WHEN n % 499 > 0 THEN n % 70001 END AS wide_key,
		CASE WHEN h % 53 = 0 THEN NULL WHEN h % 4 = 0 THEN 7 ELSE h % 3001 - 1500 END::int AS dense,
		CASE h % 1013 WHEN 0 THEN NULL WHEN 1 THEN 9223372036854775807 WHEN 2 THEN -9223372036854775807 - 1
			ELSE (h % 3001 - 1500) * 1000000000039 END AS sparse,
		CASE h % 211 WHEN 0 THEN NULL WHEN 1 THEN 'NaN' WHEN 2 THEN '-0' WHEN 3 THEN 0 WHEN 4 THEN 'Infinity' WHEN 5 THEN '-Infinity'
			ELSE (h % 5003)::float8 / 4 END AS ratio,
		CASE h % 307 WHEN 0 THEN NULL WHEN 1 THEN 1e30 + h % 9 WHEN 2 THEN -1e30 - h % 9 ELSE (h % 3001 - 1500) * 0.25 END::numeric(38, 2) AS amount,
		CASE h % 101 WHEN 0 THEN NULL WHEN 1 THEN '' WHEN 2 THEN 'é' || h % 7 ELSE 'a shared start ' || h % 997 END AS name
	FROM (SELECT n, n::bigint * n % 1000003 * 48271 % 2147483647 AS h FROM generate_series(0, 199999) AS n) AS numbers
) TO 'DIR/facts.parquet' (ROW_GROUP_SIZE 10000);
CREATE TABLE files USING parquet LOCATION 'DIR/facts.parquet';
CREATE TABLE facts USING parquet LOCATION 'DIR/facts.parquet';
CACHE TABLE facts;
CREATE TABLE few AS SELECT * FROM facts WHERE id % 401 = 0 OR id < 3;
CREATE TABLE placed AS SELECT * FROM facts WHERE id % 9 = 0;
CACHE TABLE placed OPTIONS (partitionBy 'sparse');
CREATE TABLE few_placed AS SELECT * FROM few;
CACHE TABLE few_placed OPTIONS (partitionBy 'sparse');
COPY few TO 'DIR/folders/' (PARTITION_BY (era));
CREATE TABLE folders USING parquet LOCATION 'DIR/folders'`

// fastPaths lists those that show in EXPLAIN ANALYZE. Each query must take its path, and not take it
// with rddsql.rules off. The paths within an operator or a kernel are tested in its own package.
var fastPaths = []struct {
	name    string
	taken   func(operator) bool
	queries []string
}{
	{"top-N threshold", drops("Scan", "within the top rows"), []string{
		"SELECT id, dense FROM facts ORDER BY dense, id DESC LIMIT 100",
		"SELECT id, dense FROM facts ORDER BY dense, id LIMIT 3000",
		"SELECT id, kind FROM facts ORDER BY kind, id DESC LIMIT 10",
		"SELECT id, sparse FROM facts ORDER BY sparse DESC NULLS LAST, id LIMIT 10 OFFSET 190",
		"SELECT id, ratio FROM facts ORDER BY ratio DESC NULLS LAST, id DESC LIMIT 10 OFFSET 940",
		"SELECT id, ratio FROM files ORDER BY ratio FETCH FIRST 1000 ROWS WITH TIES",
		"SELECT id, amount FROM files ORDER BY amount NULLS FIRST, id LIMIT 300 OFFSET 600",
		"SELECT id, name FROM facts ORDER BY name DESC NULLS LAST, id LIMIT 300 OFFSET 400",
		"SELECT a.id, b.id FROM facts AS a LEFT JOIN few AS b USING (dense) ORDER BY a.wide_key, 1, 2 LIMIT 50",
	}},
	{"join keys as a bitmap", drops("Scan", "in join keys"), []string{
		"SELECT a.id, b.id FROM facts AS a JOIN few AS b ON a.dense = b.dense AND a.era = b.era WHERE b.dense <> 7",
		"SELECT a.id, b.id FROM files AS a JOIN few AS b USING (run)",
		"SELECT id FROM facts WHERE wide_key IN (SELECT dense FROM few)",
		"SELECT b.id, a.id FROM few AS b LEFT JOIN facts AS a USING (wide_key)",
		"SELECT id FROM few AS b WHERE NOT EXISTS (SELECT FROM facts AS a WHERE a.wide_key = b.dense)",
		"SELECT b.id, n FROM (SELECT run, count(*) AS n FROM facts GROUP BY run) AS a JOIN few AS b USING (run)",
	}},
	{"join keys on a shared plan", drops("Filter", "in join keys"), []string{
		"WITH a AS MATERIALIZED (SELECT id, run FROM facts) SELECT x.id, y.id FROM a AS x JOIN few AS b USING (run) JOIN a AS y ON y.id = b.wide_key",
	}},
	{"join keys as a Bloom filter", drops("Scan", "in join keys"), []string{
		"SELECT a.id, b.id FROM facts AS a JOIN few AS b USING (sparse)",
		"SELECT id FROM files WHERE amount IN (SELECT amount FROM few)",
	}},
	{"clustered scan", mentions("cut between values"), []string{
		"SELECT run, count(*), sum(amount), min(name) FROM facts GROUP BY run",
		"SELECT id, era, count(*) FROM facts WHERE dense > 0 GROUP BY id, era",
		"SELECT lumpy, count(*), count(DISTINCT dense) FROM facts GROUP BY lumpy",
		"SELECT a.run, count(b.id) FROM facts AS a LEFT JOIN few AS b USING (wide_key) GROUP BY a.run",
	}},
	{"rows that pass a partial aggregate", passesRows, []string{
		"SELECT wide_key, count(*), sum(amount), avg(dense), max(ratio) + 0, min(name), count(*) FILTER (WHERE sparse > 0) FROM facts GROUP BY 1",
		"SELECT wide_key, count(DISTINCT era), array_agg(dense ORDER BY id DESC), median(dense) FROM facts GROUP BY 1",
	}},
	{"grouping a placed table", unshuffled("Aggregate"), []string{
		"SELECT sparse, era, count(*), sum(amount) FROM placed GROUP BY 1, 2",
	}},
	{"joining placed tables", unshuffled("HashJoin"), []string{
		"SELECT a.id, b.id FROM placed AS a JOIN few_placed AS b USING (sparse)",
		"SELECT a.id, b.id FROM placed AS a FULL JOIN few_placed AS b USING (sparse)",
	}},
	{"one partition of a placed table", named("OnePartition"), []string{
		"SELECT id FROM placed WHERE sparse = 9223372036854775807",
		"SELECT id FROM placed WHERE sparse = 0",
	}},
	{"conditions within a scan", drops("Scan", " where "), []string{
		"SELECT * FROM facts WHERE dense BETWEEN -3 AND 6 AND run > 100 AND name LIKE '%start 1%'",
		"SELECT * FROM files WHERE sparse >= 9223372036854775807 AND ratio > 600",
		"SELECT * FROM facts WHERE amount > 374.5 AND ratio <> 'NaN'",
	}},
	{"skipping row groups", skips("row group"), []string{
		"SELECT * FROM files WHERE id >= 9999 AND id <= 10000",
		"SELECT id FROM files WHERE lumpy IN (0, 50000, NULL) AND ratio >= 'NaN'",
	}},
	{"skipping folders", skips("file"), []string{
		"SELECT id FROM folders WHERE era > 2",
	}},
	{"aggregating below a join", groupsBelowJoin, []string{
		"SELECT b.name, count(*), sum(a.amount), min(a.sparse) FROM facts AS a LEFT JOIN few AS b ON a.dense = b.id GROUP BY 1",
	}},
	{"DISTINCT by grouping", mentions(" by ["), []string{
		"SELECT count(DISTINCT ratio), count(*), sum(amount) FROM facts",
		"SELECT count(DISTINCT wide_key), sum(DISTINCT wide_key), max(name) FROM facts",
	}},
}

func TestFastPathsAgreeWithTheirFallbacks(t *testing.T) {
	if testing.Short() {
		t.Skip("the tables are too large for a short run")
	}
	// Which paths are taken depends on the threads and the memory, so those are fixed.
	db := variation{options: rddsql.Options{Threads: 2, Memory: 1 << 30}}.open(t)
	mustRun(t, db, strings.ReplaceAll(fastPathTables, "DIR", strings.ReplaceAll(t.TempDir(), "'", "''")))
	for _, path := range fastPaths {
		t.Run(path.name, func(t *testing.T) {
			for _, query := range path.queries {
				digest := "SELECT count(*), sum(hash(q::text)) FROM (" + query + ") AS q"
				answers := map[string]string{}
				for _, rules := range []string{"on", "off"} {
					mustRun(t, db, "SET rddsql.rules = "+rules)
					if taken := analyze(t, db, digest).has(path.taken); taken != (rules == "on") {
						t.Errorf("%s:\nwith rules %s, taken is %v", query, rules, taken)
					}
					answers[rules], _ = answer(t, db, randsql.Query{SQL: digest})
				}
				if answers["on"] != answers["off"] || strings.HasPrefix(answers["on"], "0|") {
					t.Errorf("%s:\nthe count and checksum of its rows are %v", query, answers)
				}
			}
		})
	}
}

// operator is a node of EXPLAIN ANALYZE.
type operator struct {
	Name       string `json:"Node Type"`
	Kind       string
	Detail     string
	Partitions int64
	Rows       int64 `json:"Actual Rows"`
	Skipped    []skip
	Inputs     []operator `json:"Plans"`
}

type skip struct {
	Unit    string
	Skipped int
}

func analyze(t *testing.T, db sqllogic.Database, query string) operator {
	t.Helper()
	result, err := db.Run(t.Context(), "EXPLAIN (ANALYZE, FORMAT JSON) "+query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	var documents []struct{ Plan operator }
	if err := json.Unmarshal([]byte(result.Rows[0][0].Text), &documents); err != nil {
		t.Fatal(err)
	}
	return documents[0].Plan
}

// has reports whether o or anything beneath it passes a test. What filled a cache does not count.
func (o operator) has(test func(operator) bool) bool { return test(o) || o.reads(test) }

func (o operator) reads(test func(operator) bool) bool {
	return o.Name != "Cache" && slices.ContainsFunc(o.Inputs, func(input operator) bool { return input.has(test) })
}

func named(name string) func(operator) bool { return func(o operator) bool { return o.Name == name } }

func mentions(text string) func(operator) bool {
	return func(o operator) bool { return strings.Contains(o.Detail, text) }
}

// drops finds an operator that mentions a condition, and returns fewer rows than it is given.
func drops(name, condition string) func(operator) bool {
	return func(o operator) bool {
		return o.Name == name && mentions(condition)(o) && slices.ContainsFunc(o.Inputs, func(input operator) bool {
			return input.Kind != "broadcast" && o.Rows < input.Rows
		})
	}
}

func skips(unit string) func(operator) bool {
	return func(o operator) bool {
		return slices.ContainsFunc(o.Skipped, func(s skip) bool { return s.Unit == unit && s.Skipped > 0 })
	}
}

func unshuffled(name string) func(operator) bool {
	return func(o operator) bool {
		return o.Name == name && o.Partitions > 1 && !o.reads(named("Exchange")) && !o.reads(named("HashTable"))
	}
}

func groupsBelowJoin(o operator) bool { return o.Name == "HashJoin" && o.reads(mentions(" by [")) }

// passesRows finds tasks that sent more states than one for each group.
func passesRows(merge operator) bool {
	return merge.Name == "MergeAggregate" && merge.Rows > 1 && merge.reads(func(o operator) bool {
		return o.Name == "PartialAggregate" && o.Rows > o.Partitions*merge.Rows
	})
}
