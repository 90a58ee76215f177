package join_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/exec/exectest"
	"github.com/rddsql/rddsql/internal/exec/join"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/vectest"
	"github.com/rddsql/rddsql/rdd"
)

// Each side has a key, a number for the residual condition, and a number for a mark's test.
const key, residual, tested = 0, 1, 2

type scenario struct {
	kind                                     join.Kind
	hasKey, nullsMatch, hasResidual, hasTest bool
	probe, build                             *vec.Batch
}

func randomScenario(r *rand.Rand, probeRows, buildRows int) scenario {
	s := scenario{kind: join.Kind(r.IntN(int(join.Full) + 1)), hasKey: r.IntN(5) > 0, nullsMatch: r.IntN(4) == 0, hasResidual: r.IntN(2) == 0}
	s.hasTest = s.kind == join.Mark && r.IntN(3) > 0
	types := []*vec.Type{vectest.Pick(r, vec.Int64Type, vec.TextType), vec.Int64Type, vec.Int64Type}
	shapes := []vectest.Shape{vectest.RandomShape(r), {Distinct: 50, Step: 1, NullShare: 0.1}, {Distinct: 9, Step: 1, NullShare: vectest.Pick(r, 0, 0.05)}}
	s.probe, s.build = vectest.Batch(r, types, shapes, probeRows), vectest.Batch(r, types, shapes, buildRows)
	return s
}

// compare is SQL's: ok is false if either value is NULL.
func (s scenario) compare(column, p, b int) (order int, ok bool) {
	probe, build := s.probe.Columns[column], s.build.Columns[column]
	return vec.Compare(probe, p, build, b), !probe.IsNull(p) && !build.IsNull(b)
}

func (s scenario) matches(p, b int) bool {
	if order, ok := s.compare(key, p, b); s.hasKey && (order != 0 || !ok && !s.nullsMatch) {
		return false
	}
	order, ok := s.compare(residual, p, b)
	return !s.hasResidual || ok && order < 0
}

// expected is the join as a nested loop. It returns nil if a Single join must fail.
func (s scenario) expected() []string {
	const absent = "(NULL NULL NULL)"
	probe, build, hit, rows := vectest.Rows(s.probe), vectest.Rows(s.build), make([]bool, s.build.N), []string{}
	add := func(parts ...string) {
		for i, part := range parts {
			parts[i] = part[1 : len(part)-1]
		}
		rows = append(rows, "("+fmt.Sprint(parts)[1:len(fmt.Sprint(parts))-1]+")")
	}
	is := func(kinds ...join.Kind) bool { return slices.Contains(kinds, s.kind) }
	for p := range probe {
		count, mark := 0, "(false)"
		for b := range build {
			if !s.matches(p, b) {
				continue
			}
			count, hit[b] = count+1, true
			if order, ok := s.compare(tested, p, b); !s.hasTest || ok && order == 0 {
				mark = "(true)"
			} else if !ok && mark != "(true)" {
				mark = "(NULL)"
			}
			if is(join.Inner, join.ProbeOuter, join.Single, join.BuildOuter, join.Full) {
				add(probe[p], build[b])
			}
		}
		switch {
		case is(join.Single) && count > 1:
			return nil
		case is(join.ProbeOuter, join.Single, join.Full) && count == 0:
			add(probe[p], absent)
		case is(join.ProbeSemi) && count > 0, is(join.ProbeAnti) && count == 0:
			add(probe[p])
		case is(join.Mark):
			add(probe[p], mark)
		}
	}
	for b := range build {
		if is(join.BuildOuter, join.Full) && !hit[b] {
			add(absent, build[b])
		} else if is(join.BuildSemi) && hit[b] || is(join.BuildAnti) && !hit[b] {
			add(build[b])
		}
	}
	slices.Sort(rows)
	return rows
}

func (s scenario) run(r *rand.Rand, c *rdd.Context, settings exec.Settings) ([]string, error) {
	probe, build := exectest.Stream(c, s.probe, 10, 1+r.IntN(3)), exectest.Stream(c, s.build, 20, 1+r.IntN(3))
	spec := join.Spec{Settings: settings, Kind: s.kind, Output: slices.Concat(probe.Columns, build.Columns)}
	if s.hasKey {
		spec.Keys = []join.Key{{Probe: probe.Columns[key], Build: build.Columns[key], NullsMatch: s.nullsMatch}}
		spec.Partitions = vectest.Pick(r, 1, 3)
	}
	if s.hasResidual {
		spec.Residual = []expr.Expr{expr.Comparison(expr.Lt, probe.Columns[residual], build.Columns[residual])}
	}
	if test := (join.Key{Probe: probe.Columns[tested], Build: build.Columns[tested]}); s.hasTest && r.IntN(2) == 0 {
		spec.TestKeys = []join.Key{test}
	} else if s.hasTest {
		spec.TestResidual = []expr.Expr{expr.Comparison(expr.Eq, test.Probe, test.Build)}
	}
	switch s.kind {
	case join.ProbeSemi, join.ProbeAnti:
		spec.Output = probe.Columns
	case join.BuildSemi, join.BuildAnti:
		spec.Output = build.Columns
	case join.Mark:
		spec.Mark = &expr.Column{ID: 30, T: vec.BoolType}
		spec.Output = append(slices.Clone(probe.Columns), spec.Mark)
	default:
	}
	table := join.NewBuild(build, spec)
	probe = exec.Filter(probe.Data, exec.Selection{Settings: settings, Columns: probe.Columns, Output: probe.Columns, KeyFilters: table.KeyFilters()})
	return exectest.SortedRows(context.Background(), table.Probe(probe).Data)
}

func (s scenario) check(t *testing.T, seed uint64, got []string, err error) {
	t.Helper()
	want := s.expected()
	if failure, ok := errors.AsType[*sqlerr.Error](err); want == nil && ok && failure.Code == sqlerr.CardinalityViolation {
		return
	}
	if err != nil || want == nil || !slices.Equal(got, want) {
		t.Fatalf("seed %d, %v join: %d rows, want %d; error %v", seed, s.kind, len(got), len(want), err)
	}
}

func TestEveryKindAgreesWithNestedLoopsWhileBlocksAreLost(t *testing.T) {
	lost := exectest.NewLosses(1)
	c := exectest.Context(t, rdd.Config{Faults: rdd.Faults{LoseBlock: lost.Lose}})
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := randomScenario(r, r.IntN(60), vectest.Pick(r, 0, 1, 5, 60))
		for _, plain := range []bool{false, true} {
			settings := exectest.Settings(vectest.Pick(r, 3, vec.BatchRows))
			settings.Env.Plain = plain
			got, err := s.run(r, c, settings)
			s.check(t, seed, got, err)
		}
	}
	lost.Require(t, rdd.Shuffled, rdd.Broadcasted)
}

func TestEveryKindAgreesWithNestedLoopsWhenItSpills(t *testing.T) {
	var writes atomic.Int64
	countWrites := func(op, _ string) error { writes.Add(int64(vec.Bit(op == "write"))); return nil }
	c := exectest.Context(t, rdd.Config{Memory: 1 << 20, Threads: 2, Faults: rdd.Faults{IO: countWrites}})
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 1))
		s := randomScenario(r, 6, 12_000)
		got, err := s.run(r, c, exectest.Settings(vec.BatchRows))
		s.check(t, seed, got, err)
	}
	if writes.Load() == 0 {
		t.Error("nothing spilled")
	}
}
