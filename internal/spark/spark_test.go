package spark_test

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"github.com/rddsql/rddsql"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/sqllogic"
)

// client is a connection whose statements have $ for a folder of its own.
type client struct {
	sqllogic.Database
	t      *testing.T
	folder string
}

func open(t *testing.T, options rddsql.Options) *client {
	db, err := sqllogic.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return &client{db, t, t.TempDir()}
}

// withTable opens a database that has table t (n bigint, s text).
func withTable(t *testing.T, m *mock) *client {
	c := open(t, rddsql.Options{Spark: "sc://" + m.address})
	c.must("COPY (SELECT 1::bigint AS n, 'a' AS s) TO '$/t/a.parquet'; CREATE TABLE t USING parquet LOCATION '$/t'")
	return c
}

// run returns the rows as text, or the error.
func (c *client) run(sql string) string { return c.runIn(c.t.Context(), sql) }

func (c *client) runIn(ctx context.Context, sql string) string {
	result, err := c.Run(ctx, strings.ReplaceAll(sql, "$/", c.folder+"/"))
	if err != nil {
		return err.Error()
	}
	var rows []string
	for _, row := range result.Rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, map[bool]string{true: "NULL"}[cell.Null]+cell.Text)
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return strings.Join(rows, "\n")
}

var isError = regexp.MustCompile(`^\(\w{5}\) `)

func (c *client) must(sql string) string {
	c.t.Helper()
	got := c.run(sql)
	if isError.MatchString(got) {
		c.t.Fatalf("%s: %s", sql, got)
	}
	return got
}

func (c *client) write(name, text string) {
	path := filepath.Join(c.folder, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		c.t.Fatal(err)
	}
}

// expect checks all of got against a text in which * stands for anything.
func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if !regexp.MustCompile(`^(?s)` + strings.ReplaceAll(regexp.QuoteMeta(want), `\*`, `.*`) + `$`).MatchString(got) {
		t.Errorf("%s\ngave %s\nwant %s", what, got, want)
	}
}

func (m *mock) expect(c *client, sql, want string) {
	m.t.Helper()
	m.take()
	c.must(sql)
	log, _ := m.take()
	expect(m.t, sql, log, want)
}

func TestTablesGetASchemaAndAMode(t *testing.T) {
	m := startMock(t)
	c := open(t, rddsql.Options{Spark: "sc://" + m.address})
	c.write("a*.csv", "id;na`me\n1;x\n")
	c.must("CREATE TABLE t USING csv LOCATION '$/a*.csv'")
	_, sources := m.take()
	source := sources[0]
	got := fmt.Sprint(source.GetSchema(), source.GetPaths(), source.GetOptions()["mode"], source.GetOptions()["sep"], source.GetOptions()["header"])
	if want := fmt.Sprint("`id` BIGINT, `na``me` STRING", []string{"file:" + c.folder + `/a\*.csv`}, "FAILFAST;true"); got != want {
		t.Errorf("registered %s, want %s", got, want)
	}
	c.write("two.csv", "id\n1\n2\n")
	expect(t, "another count", c.run("CREATE TABLE u USING csv LOCATION '$/two.csv'"), "(0A000) *it finds 1 rows, not 2")
}

func TestUsersTextStaysText(t *testing.T) {
	m := startMock(t)
	m.expect(withTable(t, m), "SELECT n AS \"x`; DROP\" FROM t WHERE s = 'it''s \\ ${env:HOME} `'",
		"SELECT t1.`n` AS c0\nFROM rddsql_t_* AS t1\nWHERE (t1.`s` = 'it\\'s \\\\ \\u0024{env:HOME} \\u0060')")
	m.expect(withTable(t, m), `SELECT count(*) FROM t HAVING max(named_struct('{sum x}; ''', n)) IS NOT NULL`,
		"*max(if(*named_struct('n0', *.`{sum x}; '` IS NULL*")
}

func TestAWindowFunctionNeedsNoArgument(t *testing.T) {
	m := startMock(t)
	m.expect(withTable(t, m), "SELECT rank() OVER (ORDER BY n) FROM t", "*rank() OVER (ORDER BY t1.`n` ASC NULLS LAST)*")
}

func TestRefusalsNameTheirCause(t *testing.T) {
	c := withTable(t, startMock(t))
	c.write("titled.csv", "Report\n\nid,name\n1,x\n")
	c.write("dates.csv", "day,n\n31/01/2024,1\n")
	c.write("10:30.csv", "n\n1\n")
	c.write("bad.json", "{\"a\": 1}\n{oops\n")
	for sql, want := range map[string]string{
		"SELECT quote_ident(s) FROM t":                                                  "quote_ident(text) is not supported on Spark",
		"SELECT s ~ s FROM t":                                                           "*unless argument 2 is a constant",
		"SELECT _line FROM t":                                                           `reading column "_line"*`,
		"SELECT s::jsonb FROM t":                                                        "a cast from text to jsonb*",
		"SELECT sum(n) OVER (ROWS 1 PRECEDING EXCLUDE TIES) FROM t":                     "EXCLUDE*",
		"CACHE TABLE t OPTIONS (refresh 'manual')":                                      "the cache options*",
		"SELECT * FROM '$/titled.csv'":                                                  "*above the header*",
		"SELECT * FROM '$/10:30.csv'":                                                   "*has a colon",
		"CREATE TABLE u (a struct<userid: int>) USING json LOCATION 'hdfs://far/a'":     `*key "userId" for "userid"`,
		"SELECT * FROM '$/dates.csv'":                                                   `*column "day"*`,
		"SELECT * FROM read_json('$/bad.json', mode => 'PERMISSIVE')":                   "*PERMISSIVE",
		"SELECT * FROM read_text('$/bad.json', pattern => 'nginx')":                     `option "pattern"*`,
		"CREATE TABLE u USING json LOCATION 'hdfs://far/a'":                             "*it infers other types",
		"CREATE TABLE u AS SELECT generate_series(0, 10000) AS n; SELECT t.n FROM t, u": `*10000 rows from local table "u"`,
	} {
		expect(t, sql, c.run(sql), "(0A000) "+want)
	}
}

func TestAllowedPathsApply(t *testing.T) {
	m := startMock(t)
	c := open(t, rddsql.Options{Spark: "sc://" + m.address, AllowedPaths: []string{"hdfs://far/data"}})
	for _, location := range []string{"$/a", "hdfs://far/data2", "hdfs://far/data/../x", "hdfs://far/data/.{./x}", "hdfs://other/data", "FILE://$/a"} {
		expect(t, location, c.run("CREATE TABLE t (a int) USING parquet LOCATION '"+location+"'"), "(42501) *")
	}
	if log, _ := m.take(); log != "" {
		t.Errorf("the cluster was asked %s", log)
	}
	c.must("CREATE TABLE t (a int) USING json OPTIONS (mode 'dropmalformed') LOCATION 'hdfs://far/data/x'")
	_, sources := m.take()
	last := sources[len(sources)-1]
	expect(t, "the source", fmt.Sprint(last.GetPaths(), last.GetOptions()["mode"]), "[hdfs://far/data/x]DROPMALFORMED")
}

func TestTheCacheFollowsTheCatalog(t *testing.T) {
	m := startMock(t)
	c := withTable(t, m)
	m.expect(c, "CACHE TABLE t OPTIONS (storageLevel 'DISK_ONLY')", "*CACHE LAZY TABLE rddsql_t_* OPTIONS ('storageLevel' 'DISK_ONLY'); SELECT count(1) FROM rddsql_t_*")
	m.expect(c, "REFRESH TABLE t", "*REFRESH TABLE rddsql_t_*; SELECT count(1) FROM *")
	c.must("COPY (SELECT 2::bigint AS n) TO '$/t/b.parquet'")
	m.expect(c, "SELECT n FROM t", "UNCACHE TABLE *; Define; CACHE LAZY TABLE *; SELECT t1.*")
	m.expect(c, "UNCACHE TABLE t", "UNCACHE TABLE IF EXISTS rddsql_t_*")
	m.expect(c, "BEGIN; CACHE LAZY TABLE q AS SELECT n FROM t; ROLLBACK", "*Define; CACHE LAZY TABLE rddsql_q_*; UNCACHE TABLE IF EXISTS rddsql_q_*")
	c.must("CACHE TABLE t")
	m.expect(c, "DROP TABLE t", "UNCACHE TABLE *")
}

func TestExplainShowsBothPlans(t *testing.T) {
	got := withTable(t, startMock(t)).must("EXPLAIN SELECT n / 2 FROM t ORDER BY s DESC")
	expect(t, "EXPLAIN", got, "== Spark SQL ==\nSELECT *div 2L*ORDER BY *DESC NULLS FIRST\n\n== Physical Plan ==\nScan")
}

func TestARestartIsSurvived(t *testing.T) {
	m := startMock(t)
	c := withTable(t, m)
	c.must("CACHE TABLE t")
	m.server.Stop()
	expect(t, "a query", c.run("SELECT n FROM t"), "(08001) cannot reach the Spark cluster at "+m.address+"*")
	expect(t, "the catalog", c.run("SELECT attname FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0"), "n\ns")
	m.start()
	m.expect(c, "SELECT n FROM t", "Config; Define; CACHE LAZY TABLE *; SELECT t1.*")
}

func TestErrorsGetPostgresCodes(t *testing.T) {
	var message atomic.Value
	c := withTable(t, startMock(t, func(m *mock) {
		m.answer = func(_ context.Context, send func(*vec.Vector) error) error {
			if message.Load() == nil {
				return send(vec.IntOf(vec.DecimalOf(5, 2), 1))
			}
			return status.Error(codes.Internal, message.Load().(string))
		}
	}))
	expect(t, "another type", c.run("SELECT n FROM t"), "(08P01) *as BIGINT")
	for sent, want := range map[string]string{
		"[DIVIDE_BY_ZERO] Division by zero. SQLSTATE: 22012\n== SQL ==":          "(22012) division by zero",
		"[ARITHMETIC_OVERFLOW] long overflow. SQLSTATE: 22003":                   "(22003) bigint out of range",
		"[USER_RAISED_EXCEPTION] 2201E cannot take logarithm SQLSTATE: P0001":    "(2201E) cannot take logarithm",
		"[UNRESOLVED_ROUTINE] Cannot resolve routine `f`. SQLSTATE: 42883; line": "(0A000) *`f`.",
		"key not found: c_8#17":       "(0A000) *whose planner loses*",
		"Job aborted\n\tat somewhere": "(58000) Spark failed: Job aborted",
	} {
		message.Store(sent)
		expect(t, sent, c.run("SELECT n FROM t"), want)
	}
}

func TestAQueryIsSentAgainOnlyIfThatMayHelp(t *testing.T) {
	const doubtful = "SELECT n FROM t WHERE n NOT IN (SELECT 1 / n FROM t)"
	division := status.Error(codes.Internal, "[DIVIDE_BY_ZERO] Division by zero. SQLSTATE: 22012")
	crash := status.Error(codes.Internal, "Job aborted")
	// reply is what one attempt gets: perhaps a row, and then its end. With context.Canceled, the client gives up.
	type reply struct {
		row bool
		end error
	}
	for name, test := range map[string]struct {
		sql, want string
		replies   []reply
	}{
		"a needless error":     {doubtful, "7", []reply{{end: division}, {row: true}}},
		"a real error":         {doubtful, "(22012) *", []reply{{end: division}, {end: division}}},
		"an error after a row": {doubtful, "(22012) *", []reply{{row: true, end: division}}},
		"a failure of Spark":   {doubtful, "(58000) *", []reply{{end: crash}}},
		"no subquery":          {"SELECT 1 / n FROM t", "(22012) *", []reply{{end: division}}},
		"cancelling":           {doubtful, "(57014) *", []reply{{end: division}, {end: context.Canceled}}},
	} {
		t.Run(name, func(t *testing.T) {
			statement, cancel := context.WithCancel(t.Context())
			defer cancel()
			var attempts atomic.Int64
			m := startMock(t, func(m *mock) {
				m.answer = func(ctx context.Context, send func(*vec.Vector) error) error {
					r := test.replies[min(int(attempts.Add(1)), len(test.replies))-1]
					if r.row {
						return cmp.Or(send(vec.IntOf(vec.Int64Type, 7)), r.end)
					}
					if errors.Is(r.end, context.Canceled) {
						cancel()
						<-ctx.Done()
					}
					return r.end
				}
			})
			expect(t, test.sql, withTable(t, m).runIn(statement, test.sql), test.want)
			if got := int(attempts.Load()); got != len(test.replies) {
				t.Errorf("it was sent %d times, want %d", got, len(test.replies))
			}
			if log, _ := m.take(); statement.Err() != nil {
				expect(t, "the requests", log, "*; Interrupt")
			}
		})
	}
}

// An endless result must reach the client as it comes, and be interrupted when the client goes.
func TestResultsStreamAndAreInterrupted(t *testing.T) {
	m := startMock(t, func(m *mock) {
		m.answer = func(_ context.Context, send func(*vec.Vector) error) (err error) {
			rows := new(vec.Vector)
			for rows.Repeat(vec.IntOf(vec.Int64Type, 7), 0, 10_000); err == nil; {
				err = send(rows)
			}
			return err
		}
	})
	db, err := rddsql.Open(rddsql.Options{Spark: "sc://" + m.address, Memory: 8 << 20})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rows, err := db.Query(ctx, "SELECT n FROM '"+withTable(t, m).folder+"/t'")
	if err != nil {
		t.Fatal(err)
	}
	for seen := int64(0); rows.Next(); {
		if seen += rows.Record().NumRows(); seen > 2_000_000 { // twice the memory
			cancel()
		}
	}
	if err := errors.Join(rows.Close(), rows.Err(), db.Close()); !errors.Is(err, context.Canceled) {
		t.Errorf("the query ended with %v", err)
	}
	log, _ := m.take()
	expect(t, "cancelling", log, "*SELECT t1.*; Interrupt; Release")
}

func TestTLSAndToken(t *testing.T) {
	web := httptest.NewTLSServer(nil) // only for its certificate
	web.Close()
	roots := filepath.Join(t.TempDir(), "roots.pem")
	if err := os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	m := startMock(t, func(m *mock) {
		m.token, m.options = "se;same", []grpc.ServerOption{grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: web.TLS.Certificates}))}
	})
	for parameters, want := range map[string]string{
		"token=se%3Bsame;ssl_root_cert=" + roots: "<nil>",
		"token=secret;ssl_root_cert=" + roots:    "*28000*",
		"token=secret;use_ssl=true":              "*08001*certificate*",
		"token=secret":                           "*08001*",
		"token=secret;tokn=secret":               "*22023*",
		"token=secret;use_ssl=secret":            "*22023*",
	} {
		db, err := rddsql.Open(rddsql.Options{Spark: "sc://" + m.address + "/;" + parameters})
		if err == nil {
			_, err = db.Exec(t.Context(), "CREATE TABLE t (a int) USING json LOCATION 'hdfs://far/a'")
			_ = db.Close()
		}
		got := fmt.Sprint(err)
		if failure, ok := errors.AsType[*rddsql.Error](err); ok {
			got = fmt.Sprint(failure.Code, failure.Message, failure.Detail, failure.Hint)
		}
		if expect(t, parameters, got, want); strings.Contains(got, "secret") {
			t.Errorf("%s shows the token", got)
		}
	}
	if _, err := rddsql.Open(rddsql.Options{Spark: "sc://cluster.invalid/;token=secret;use_ssl=false"}); err == nil {
		t.Error("a token may leave the machine in the clear")
	}
}
