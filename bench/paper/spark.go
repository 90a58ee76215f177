package main

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"math"
	"runtime"

	"github.com/rddsql/rddsql/bench/paper/sparkshell"
	"github.com/rddsql/rddsql/rdd"
)

//go:embed race.scala
var raceScript []byte

// runs is how often each side runs each program. The best counts, so Spark's JVM is warm.
const runs = 3

type outcome struct{ ms, answer float64 }

func (b *bench) raceSpark(ctx context.Context) (result chart, err error) {
	theirs, version, err := b.runSpark(ctx)
	if err != nil {
		return result, err
	}
	result.title = fmt.Sprintf("From text file to answer, against Spark %s on %d cores", version, runtime.GOMAXPROCS(0))
	for _, p := range programs {
		ours := outcome{ms: math.Inf(1)}
		for i := 0; i < runs && err == nil; i++ {
			runtime.GC()
			watch := startWatch()
			err = b.within(rdd.Config{}, func(c *rdd.Context) (err error) {
				ours.answer, err = p.run(b, ctx, c)
				return err
			})
			ours.ms = min(ours.ms, watch.lap())
		}
		if spark := theirs[p.name]; err == nil && !(math.Abs(ours.answer/spark.answer-1) < 1e-6) {
			err = fmt.Errorf("%s: we answer %v and Spark %v", p.name, ours.answer, spark.answer)
		}
		if err != nil {
			return result, err
		}
		result.bars = append(result.bars, bar{p.name + ", Spark", theirs[p.name].ms, ""},
			bar{p.name + ", rdd", ours.ms, fmt.Sprintf("%.1f× faster", theirs[p.name].ms/ours.ms)})
	}
	return result, nil
}

func (b *bench) runSpark(ctx context.Context) (outcomes map[string]outcome, version string, err error) {
	output, err := sparkshell.Shell{
		Program: b.spark, Dir: b.dir, Threads: runtime.GOMAXPROCS(0), Memory: "4g",
		Env: []string{"RACE_DIR=" + b.dir, fmt.Sprint("RACE_RUNS=", runs)},
	}.Run(ctx, raceScript)
	outcomes = map[string]outcome{}
	for line := range bytes.Lines(output) {
		name, o := "", outcome{}
		if _, err := fmt.Sscanf(string(line), "result %s %s %g %g", &version, &name, &o.ms, &o.answer); err == nil {
			outcomes[name] = o
		}
	}
	if err == nil && len(outcomes) != len(programs) {
		err = fmt.Errorf("%d of %d programs finished", len(outcomes), len(programs))
	}
	if err != nil {
		return nil, "", fmt.Errorf("running Spark: %w\n%s", err, output)
	}
	return outcomes, version, nil
}
