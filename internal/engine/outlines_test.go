package engine

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rddsql/rddsql/internal/sqlerr"
)

// writeTree writes a file with one row for each month of each year, and one for a NULL year.
func writeTree(t *testing.T) (dir string) {
	dir = t.TempDir()
	for _, year := range []string{"2022", "2023", "2024", "__HIVE_DEFAULT_PARTITION__"} {
		for month := 1; month <= 3; month++ {
			writeBelow(t, dir, fmt.Sprintf("year=%s/month=%02d/f.csv", year, month), fmt.Sprintln(10*month))
		}
	}
	return dir
}

func writeBelow(t *testing.T, dir, name, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700); err != nil {
		t.Fatal(err)
	}
	writeFile(t, dir, name, content)
}

// spoilListing puts a dangling link in a folder, so that any listing which goes in fails.
func spoilListing(t *testing.T, folder string) {
	t.Helper()
	if err := os.Symlink(filepath.Join(folder, "absent"), filepath.Join(folder, "dangling")); err != nil {
		t.Skip(err)
	}
}

func TestFiltersPruneTheListing(t *testing.T) {
	dir, c := writeTree(t), connect(t, openEngine(t, Config{}))
	spoilListing(t, filepath.Join(dir, "year=2022"))
	spoilListing(t, filepath.Join(dir, "year=2023", "month=03"))
	c.run(fmt.Sprintf("CREATE TABLE t (n int, year int, month int) USING csv LOCATION '%s'", dir))
	c.run("CREATE TABLE copied (n int); PREPARE of_year(int) AS SELECT sum(n) FROM t WHERE year = $1")
	for query, want := range map[string]string{
		"SELECT sum(n) FROM t WHERE year = 2024":                                                                  "60",
		"SELECT sum(n) FROM t WHERE year > 2022 AND month IN (1, 2)":                                              "60",
		"SELECT count(*) FROM t WHERE year = 1999":                                                                "0",
		"SELECT count(DISTINCT _file) FROM (SELECT _file, year FROM t) s WHERE year = 2000 + 24":                  "3",
		"SELECT a.n + b.n FROM t a JOIN t b USING (month) WHERE a.year = 2024 AND b.year = 2023 AND month = 2":    "40",
		"SELECT (SELECT max(n) FROM t WHERE year = 2024), (SELECT max(n) FROM t WHERE year = 2023 AND month < 3)": "30 20",
		"EXECUTE of_year(2024)":                                "60",
		"INSERT INTO copied SELECT n FROM t WHERE year = 2024": "INSERT 0 3",
	} {
		c.want(query, want)
	}
	if plan := c.run("EXPLAIN SELECT n FROM t WHERE year = 2024 AND month = 1"); !strings.Contains(plan, "skips 5 of 7 folders") {
		t.Errorf("EXPLAIN does not count the folders:\n%s", plan)
	}
	c.fails("SELECT sum(n) FROM t WHERE year = 2023", sqlerr.UndefinedFile, "dangling")
	c.fails("SELECT sum(n) FROM t", sqlerr.UndefinedFile, "dangling")

	writeBelow(t, dir, "year=2024/month=04/f.csv", "1\n")
	writeBelow(t, dir, "year=2024/month=01/f.csv", "100\n")
	c.want("EXECUTE of_year(2024)", "151")
	c.run("SET rddsql.rules = off")
	c.fails("SELECT sum(n) FROM t WHERE year = 2024", sqlerr.UndefinedFile, "dangling")
}

func TestUndeclaredFolderKeepsItsMeaning(t *testing.T) {
	dir, other := writeTree(t), t.TempDir()
	writeBelow(t, other, "month=07/f.csv", "1\n")
	for _, check := range [][2]string{
		{"SELECT sum(n) FROM hidden WHERE year = 2024 AND month = 2", "20"},
		// The inner month is the hidden column, and so says nothing about the folders of months.
		{"SELECT month FROM months WHERE EXISTS (SELECT FROM hidden WHERE year = 2024 AND month = 2)", "7"},
	} {
		c := connect(t, openEngine(t, Config{}))
		c.run(fmt.Sprintf("CREATE TABLE hidden (n int, year int) USING csv LOCATION '%s'", dir))
		c.run(fmt.Sprintf("CREATE TABLE months (n int, month int) USING csv LOCATION '%s'", other))
		c.want(check[0], check[1])
	}
}

func TestPrunedListingGivesTheWholeOnesAnswers(t *testing.T) {
	dir, c := writeTree(t), connect(t, openEngine(t, Config{}))
	writeBelow(t, dir, "year=2023/year=2024/month=02/f.csv", "7\n")
	c.run(fmt.Sprintf("CREATE TABLE t (n int, year int, month int) USING csv LOCATION '%s'", dir))
	c.run("CREATE TABLE whole AS SELECT * FROM t")
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	condition := func(alias string) string {
		return pick("", "", "NOT ") + alias + pick(
			".year "+pick("=", "<", ">=", "<>")+pick(" 2022", " 2023", " 2024", " 2023.5", " NULL"),
			".month "+pick("=", "<=", ">")+pick(" 1", " 2", " 3"),
			".year IN (2022, NULL, 2024)", ".year IS NULL", ".n > 10")
	}
	pruned := 0
	for range 300 {
		both := condition("a") + pick(" AND ", " AND ", " OR ") + condition("a")
		query := "SELECT count(*), sum(a.n), sum(a.year) FROM " + pick(
			"@ a WHERE "+both,
			"@ a "+pick("", "LEFT ", "RIGHT ", "FULL ")+"JOIN @ b ON a.month = b.month AND "+condition("b")+" WHERE "+both,
			"@ a WHERE "+condition("a")+pick(" AND ", " AND NOT ")+"EXISTS (SELECT FROM @ b WHERE b.n > a.n AND "+condition("b")+")",
			"(SELECT * FROM @ a WHERE "+both+" UNION ALL SELECT * FROM @ b WHERE "+condition("b")+") a",
			"(SELECT * FROM @ ORDER BY n, year, month LIMIT 6) a WHERE "+both,
			"(SELECT year, month, sum(n) OVER (PARTITION BY year) AS n FROM @) a WHERE "+both)
		c.want(strings.ReplaceAll(query, "@", "t"), c.run(strings.ReplaceAll(query, "@", "whole")))
		if strings.Contains(c.run("EXPLAIN "+strings.ReplaceAll(query, "@", "t")), " folders") {
			pruned++
		}
	}
	if pruned < 30 {
		t.Errorf("only %d of the queries pruned the listing", pruned)
	}
}

func TestEachFileIsReadByItsOwnFolders(t *testing.T) {
	dir, c := t.TempDir(), connect(t, openEngine(t, Config{}))
	writeBelow(t, dir, "uneven/year=2023/month=1/f.csv", "1\n")
	writeBelow(t, dir, "uneven/year=2024/f.csv", "2,5\n")
	writeBelow(t, dir, "logs/Year=2023/MONTH=1/f.txt", "a\n")
	writeBelow(t, dir, "logs/year=2024/month=2/f.txt", "b\n")
	c.run(fmt.Sprintf(`
		CREATE TABLE uneven (n int, year int, month int) USING csv OPTIONS (mode 'DROPMALFORMED') LOCATION '%[1]s/uneven';
		CREATE TABLE logs (line text, year int, month int) USING text LOCATION '%[1]s/logs';
		CREATE TABLE letters (c text, year int, month int) USING text OPTIONS (pattern '(?P<c>.)') LOCATION '%[1]s/logs'`, dir))
	for _, check := range [][2]string{
		{"SELECT n, month FROM uneven WHERE year = 2024", "2 5"},
		{"SELECT sum(n), sum(month) FROM uneven", "3 6"},
		{"SELECT count(*) FROM logs WHERE year = 1999", "0"},
		{"SELECT * FROM logs WHERE year = 2023", "a 2023 1"},
		{"SELECT * FROM letters WHERE month = 2", "b 2024 2"},
	} {
		c.want(check[0], check[1])
	}
	writeBelow(t, dir, "logs/year=2025/f.txt", "c\n")
	c.want("SELECT count(*) FROM logs WHERE year < 2025", "2")
	c.fails("SELECT count(*) FROM logs WHERE year = 2025", sqlerr.InvalidTableDefinition, "one column")
}

func TestFolderValuesAreReadAsFieldsAre(t *testing.T) {
	c := connect(t, openEngine(t, Config{}))
	over := func(declared, value string) string {
		dir := t.TempDir()
		writeBelow(t, dir, "x="+value+"/f.csv", "1\n")
		return fmt.Sprintf(`DROP TABLE IF EXISTS t;
			CREATE TABLE t (n int, x %s) USING csv OPTIONS (timeZone 'Asia/Tokyo') LOCATION '%s'; SELECT * FROM t`, declared, dir)
	}
	c.fails(over("numeric(5,2)", "1.234"), sqlerr.InvalidTextRepresentation, "would be rounded")
	c.fails(over("date", "2024-01-01 10%3A00"), sqlerr.InvalidDatetimeFormat, "would lose its time")
	c.run(over("timestamptz", "2024-01-01 10%3A00"))
	c.want("SELECT n FROM t WHERE x = '2024-01-01 01:00Z'", "1")
}
