package sqltest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rddsql/rddsql"
	"github.com/rddsql/rddsql/internal/sqltest/randsql"
	"github.com/rddsql/rddsql/sql"
	"github.com/rddsql/rddsql/sqllogic"
)

// The tests of Spark need a cluster, at the address in RDDSQL_SPARK, that sees this machine's files.

var sparkEvery = flag.Int("spark-every", 1, "send only each `N`th query to Spark")

func openOnSpark(t *testing.T) sqllogic.Database {
	t.Helper()
	address := os.Getenv("RDDSQL_SPARK")
	if address == "" {
		t.Skip("RDDSQL_SPARK is not set; see .ci/suites/spark.sh")
	}
	db, err := sqllogic.Open(rddsql.Options{Spark: address})
	closeLater(t, db, err)
	return db
}

// tally counts a test's queries.
type tally struct {
	// These are answered without the cluster: they read no table, or are in a transaction.
	local, inBlock int
	// Of those seen that are for the cluster, some are sent. Those that are neither refused nor keyed must match.
	seen, sent, refused int
	// keyed counts those that rely on a primary key, which a table over files cannot have.
	keyed int
}

// inParquet runs statements on managed tables, and queries on Parquet copies of them, which Spark reads.
type inParquet struct {
	sqllogic.Database
	t     *testing.T
	tally *tally
	// swap replaces each table by its copy. It is empty when the copies are out of date.
	swap    string
	inBlock bool
}

var (
	isQuery = regexp.MustCompile(`^(?is)\s*(SELECT|WITH|VALUES|TABLE|SUMMARIZE|\()[^;]*;?\s*$`)
	// isChange also takes in what asks about a table's definition, which its copy does not share.
	isChange    = regexp.MustCompile(`(?i)\b(INTO|DELETE FROM|UPDATE \w+ SET|nextval|setval|col_description)\b`)
	opensBlock  = regexp.MustCompile(`(?i)\b(BEGIN|START TRANSACTION|AND CHAIN)\b`)
	closesBlock = regexp.MustCompile(`(?i)\b(COMMIT|ROLLBACK|END|ABORT)( WORK| TRANSACTION)?;?\s*$`)
)

// Run gives the embedded engine's answer to a query that Spark refuses, so that a script checks the others.
func (p *inParquet) Run(ctx context.Context, text string) (*sqllogic.Result, error) {
	if !isQuery.MatchString(text) || isChange.MatchString(text) {
		p.swap, p.inBlock = "", (p.inBlock || opensBlock.MatchString(text)) && !closesBlock.MatchString(text)
		return p.Database.Run(ctx, text)
	}
	if p.inBlock {
		p.tally.inBlock++
		return p.Database.Run(ctx, text)
	}
	if !p.readsTable(ctx, text) {
		p.tally.local++
		return p.Database.Run(ctx, text)
	}
	if p.tally.seen++; p.tally.seen%*sparkEvery != 0 {
		return p.Database.Run(ctx, text)
	}
	if p.swap == "" {
		p.copyTables(ctx)
	}
	_, err := p.Database.Run(ctx, "BEGIN;"+p.swap)
	var result *sqllogic.Result
	if err == nil {
		result, err = p.Database.Run(ctx, text)
	}
	mustRun(p.t, p.Database, "ROLLBACK")
	p.tally.sent++
	switch failure, _ := errors.AsType[*sqllogic.Error](err); {
	case isRefusal(err):
		p.tally.refused++
	case failure != nil && failure.SQLState == "42803":
		p.tally.keyed++
	default:
		return result, err
	}
	p.t.Logf("%v: %.200s", err, text)
	return p.Database.Run(ctx, text)
}

func isRefusal(err error) bool {
	refusal, ok := errors.AsType[*sqllogic.Error](err)
	return ok && refusal.SQLState == "0A000" && strings.Contains(refusal.Message, "Spark")
}

func (p *inParquet) readsTable(ctx context.Context, text string) bool {
	result, err := p.Database.Run(ctx, "EXPLAIN "+text)
	if err != nil {
		return false
	}
	plan := fmt.Sprint(result.Rows)
	return strings.Contains(plan, "Spark SQL") || strings.Contains(plan, "Scan") && !strings.Contains(plan, "System table")
}

func (p *inParquet) rows(ctx context.Context, query string) [][]sqllogic.Value {
	result, err := p.Database.Run(ctx, query)
	if err != nil {
		p.t.Fatalf("%s: %v", query, err)
	}
	return result.Rows
}

func (p *inParquet) copyTables(ctx context.Context) {
	folder := p.t.TempDir()
	p.swap = " "
	for i, row := range p.rows(ctx, "SELECT oid::regclass::text, relpersistence FROM pg_class WHERE relkind = 'r' AND oid >= 16384") {
		name, path := row[0].Text, sql.QuoteString(filepath.Join(folder, fmt.Sprint(i, ".parquet")))
		if strings.Contains(p.rows(ctx, "SHOW CREATE TABLE "+name)[0][0].Text, " LOCATION ") {
			continue
		}
		var columns, values []string
		for _, column := range p.rows(ctx, "DESCRIBE "+name) {
			value := sql.QuoteIdent(column[0].Text)
			columns = append(columns, value+" "+column[1].Text)
			if strings.HasPrefix(column[1].Text, "interval") { // Parquet's own cannot be negative, or finer than a millisecond
				value += "::text"
			}
			values = append(values, value)
		}
		mustRun(p.t, p.Database, "COPY (SELECT "+strings.Join(values, ", ")+" FROM "+name+") TO "+path)
		declared := "(" + strings.Join(columns, ", ") + ")"
		if strings.Contains(declared, "struct<") { // DESCRIBE does not quote the names of fields
			declared = ""
		}
		temporary := map[string]string{"t": "TEMPORARY"}[row[1].Text]
		p.swap += fmt.Sprintf("CREATE OR REPLACE %s TABLE %s %s USING parquet LOCATION %s;", temporary, name, declared, path)
	}
}

func (c *tally) report(t *testing.T) {
	t.Logf("%d queries read no table and %d were in a transaction; of the %d for Spark, %d were refused and %d need a primary key",
		c.local, c.inBlock, c.sent, c.refused, c.keyed)
	if (c.refused+c.keyed)*10 > c.local+c.inBlock+c.seen && *sparkEvery == 1 {
		t.Error("more than a tenth do not match")
	}
}

func TestScriptsOnSpark(t *testing.T) {
	var count tally
	runScripts(t, func(t *testing.T) sqllogic.Database {
		return &inParquet{Database: openOnSpark(t), t: t, tally: &count}
	})
	count.report(t)
}

func TestRandomQueriesOnSpark(t *testing.T) {
	var count tally
	for seed := *firstSeed; seed < *firstSeed+uint64(*queryCount+queriesPerSeed-1)/queriesPerSeed; seed++ {
		generator, setup := randsql.New(seed)
		reference, cluster := variations[0].open(t), &inParquet{Database: openOnSpark(t), t: t, tally: &count}
		mustRun(t, reference, setup...)
		mustRun(t, cluster, setup...)
		for range queriesPerSeed {
			compareQuery(t, generator.Query(), reference, []sqllogic.Database{cluster}, []variation{{name: fmt.Sprint("seed ", seed)}})
		}
	}
	count.report(t)
}
