package engine

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rddsql/rddsql/internal/sqlerr"
)

const sales = `CREATE TABLE sales (id int, price numeric(8,2), day date, note text, tags text[]);
	INSERT INTO sales VALUES (1, 2.50, '2024-02-29', 'a,"b"', ARRAY['x', NULL]), (2, NULL, NULL, '', NULL), (3, -1, '1999-12-31', NULL, '{}')`

// copiesBothWays writes a table below a location in each format, and loads it back.
func copiesBothWays(c *client, location string) {
	c.run(sales)
	want := c.run("SELECT * FROM sales")
	for name, options := range map[string]string{
		"a.parquet": "", "a.jsonl.gz": "", "a.csv": "", "a.out": "(FORMAT csv, DELIMITER '|', HEADER false, NULL 'nil')",
	} {
		c.want(fmt.Sprintf("COPY sales TO '%s/%s' %s", location, name, options), "COPY 3")
		c.run("DROP TABLE IF EXISTS loaded; CREATE TABLE loaded AS SELECT * FROM sales WHERE false")
		c.want(fmt.Sprintf("COPY loaded FROM '%s/%s' %s", location, name, options), "COPY 3")
		c.want("SELECT * FROM loaded", want)
	}
	c.fails(fmt.Sprintf("COPY sales TO '%s/a.csv'", location), sqlerr.DuplicateFile, "already exists")

	c.want(fmt.Sprintf("COPY sales (id, day) TO '%s/days' (PARTITION_BY (day))", location), "COPY 3")
	c.run(fmt.Sprintf("CREATE TABLE days USING parquet LOCATION '%s/days'; CACHE TABLE days", location))
	c.want("SELECT id FROM days WHERE day < '2000-01-01'", "3")
	c.run(fmt.Sprintf("COPY (SELECT id + 10 AS id, day FROM days WHERE id <> 2) TO '%s/days' (PARTITION_BY day, OVERWRITE)", location))
	c.want("SELECT id, day FROM days ORDER BY id", "11 2024-02-29, 13 1999-12-31")
}

func TestCopyFiles(t *testing.T) {
	dir := t.TempDir()
	c := connect(t, openEngine(t, Config{AllowedPaths: []string{dir}}))
	copiesBothWays(c, dir)
	c.fails(fmt.Sprintf("COPY sales TO '%s/a.csv'", t.TempDir()), sqlerr.InsufficientPrivilege, "allowed paths")
	c.fails(fmt.Sprintf("COPY sales FROM '%s'", writeFile(t, t.TempDir(), "a.csv", "1")), sqlerr.InsufficientPrivilege, "allowed paths")
	connect(t, openEngine(t, Config{ReadOnly: true})).fails(fmt.Sprintf("COPY (SELECT 1) TO '%s/b.csv'", dir), sqlerr.ReadOnlySQLTransaction, "")

	c.run("CREATE TABLE other (n int)")
	c.fails(fmt.Sprintf("COPY other FROM '%s/a.parquet'", dir), sqlerr.UndefinedColumn, "none of the table's columns")
	for _, name := range []string{"b.parquet", "b.jsonl"} {
		c.run(fmt.Sprintf(`COPY (SELECT 7 AS "N", 8 AS extra) TO '%s/%s'; COPY other FROM '%[1]s/%[2]s'`, dir, name))
	}
	c.want("SELECT n FROM other", "7, 7")
	if !strings.Contains(fmt.Sprint(c.notices), "not loaded: extra") {
		t.Errorf("notices: %q", c.notices)
	}

	c.run("CREATE TABLE people (name text, city text)")
	c.want(fmt.Sprintf("COPY people FROM '%s'", writeFile(t, dir, "bare.csv", "Ann,Oslo\nBo,Bern\n")), "COPY 2")
	c.want(fmt.Sprintf("COPY people FROM '%s'", writeFile(t, dir, "headed.csv", "City,Name\nRome,Cy\n")), "COPY 1")
	c.want("SELECT name FROM people", "Ann, Bo, Cy")
}

func TestCopyIgnoresRowsOfASubqueryThatNothingNeeds(t *testing.T) {
	dir := t.TempDir()
	c := connect(t, openEngine(t, Config{AllowedPaths: []string{dir}}))
	c.run("CREATE TABLE t AS SELECT generate_series(0, 2) AS x")
	const copyWhere = "COPY (SELECT x FROM t WHERE x IN (SELECT 2 / u.x FROM t u WHERE %s)) TO '%s/a.csv'"
	c.fails(fmt.Sprintf(copyWhere, "u.x < t.x", dir), sqlerr.DivisionByZero, "")
	c.want(fmt.Sprintf(copyWhere, "u.x > t.x", dir), "COPY 1")
	c.want(fmt.Sprintf("SELECT x FROM '%s/a.csv'", dir), "1")
}

// TestCopyS3 runs under .ci/with-s3, which starts a server and points the AWS variables at it.
func TestCopyS3(t *testing.T) {
	if os.Getenv("RDDSQL_S3") == "" {
		t.Skip("RDDSQL_S3 is not set")
	}
	t.Setenv("AWS_ENDPOINT_URL", os.Getenv("RDDSQL_S3"))
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ACCESS_KEY_ID", "test")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "test-secret")
	location := fmt.Sprint("s3://data/", time.Now().UnixNano())
	c := connect(t, openEngine(t, Config{AllowedPaths: []string{location}}))
	copiesBothWays(c, location)
	c.fails("COPY sales TO 's3://data/elsewhere.csv'", sqlerr.InsufficientPrivilege, "allowed paths")
}
