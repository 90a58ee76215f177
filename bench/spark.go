package main

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/rddsql/rddsql/bench/internal/suite"
	"github.com/rddsql/rddsql/bench/paper/sparkshell"
)

//go:embed spark.scala
var sparkScript []byte

// sparkSpellings are the few that the suites need changed.
var sparkSpellings = strings.NewReplacer(" text,", " string,", "unnest(", "explode(", `E'\t'`, `'\t'`)

// addSpark times the queries that passed in plain Spark SQL, on as many threads as the others had.
func (r *race) addSpark(ctx context.Context, h heat, report *report) error {
	output, err := r.runSpark(ctx, h, report)
	if err != nil {
		return fmt.Errorf("running Spark: %w\n%s", err, output)
	}
	var version string
	for line := range bytes.Lines(output) {
		name, took, rows := "", time.Duration(0), 0
		if _, err := fmt.Sscanf(string(line), "result %s %s %d %d", &version, &name, &took, &rows); err != nil {
			continue
		}
		if ours := report.passed[len(report.spark)]; ours.name != name || ours.rows != rows {
			return fmt.Errorf("on Spark, %s has %d rows; ours of %s has %d", name, rows, ours.name, ours.rows)
		}
		report.spark = append(report.spark, took)
	}
	if len(report.spark) != len(report.passed) {
		return fmt.Errorf("on Spark, %d of %d queries finished:\n%s", len(report.spark), len(report.passed), output)
	}
	fmt.Printf("\n%-26s %12s %12s %7s   (Spark %s)\n", report.name, "rddsql", "Spark", "ratio", version)
	var mean float64
	for i, t := range report.passed {
		t.theirs, mean = report.spark[i], mean+math.Log(float64(report.spark[i]))/float64(len(report.spark))
		fmt.Println(t)
	}
	all := report.mean()
	all.theirs = time.Duration(math.Exp(mean))
	fmt.Println(all)
	return nil
}

func (r *race) runSpark(ctx context.Context, h heat, report *report) ([]byte, error) {
	folder, err := os.MkdirTemp("", "rddsql-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	write := func(name, text string) error { return os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600) }
	errs, names := []error{write("setup.sql", sparkSpellings.Replace(h.Setup(h.cached)))}, []string{}
	for _, t := range report.passed {
		query := h.Queries[slices.IndexFunc(h.Queries, func(q suite.Query) bool { return q.Name == t.name })]
		errs, names = append(errs, write(t.name+".sql", sparkSpellings.Replace(query.SQL))), append(names, t.name)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	threads := cmp.Or(r.threads, runtime.GOMAXPROCS(0))
	return sparkshell.Shell{
		Program: r.sparkShell, Dir: folder, Threads: threads, Memory: "6g",
		Conf: []string{"spark.sql.catalogImplementation=in-memory", fmt.Sprint("spark.sql.shuffle.partitions=", 2*threads)},
		Env:  []string{"BENCH_DIR=" + folder, "BENCH_QUERIES=" + strings.Join(names, " "), fmt.Sprint("BENCH_RUNS=", r.runs)},
	}.Run(ctx, sparkScript)
}
