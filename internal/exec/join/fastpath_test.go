package join

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/exec/exectest"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/keys"
	"github.com/rddsql/rddsql/internal/vec/vectest"
	"github.com/rddsql/rddsql/rdd"
)

// pathsOf joins on the first columns, and returns the rows and the fast paths that were taken.
func pathsOf(t *testing.T, kind Kind, plain bool, probeRows, buildRows *vec.Batch) (rows, taken []string) {
	t.Helper()
	c := exectest.Context(t, rdd.Config{Threads: 3})
	probe, build := exectest.Stream(c, probeRows, 10, 1), exectest.Stream(c, buildRows, 20, 2)
	spec := Spec{Settings: exectest.Settings(vec.BatchRows), Kind: kind, Keys: []Key{{Probe: probe.Columns[0], Build: build.Columns[0]}}}
	spec.Env.Plain, spec.Output = plain, build.Columns
	if kind.returnsPairs() {
		spec.Output = slices.Concat(probe.Columns, build.Columns)
	} else if !kind.TracksBuild() {
		spec.Output = probe.Columns
	}
	note := func(name string, holds bool) {
		if holds && !slices.Contains(taken, name) {
			taken = append(taken, name)
		}
	}
	b := NewBuild(build, spec)
	b.KeyFilters()
	err := rdd.Fill(t.Context(), rdd.MapPartitions(probe.Data, "Probe", func(task *rdd.Task, input exec.Input, _ exec.Emit) error {
		value, err := b.broadcast.Value(task)
		if err != nil {
			return err
		}
		p, err := newProber(task, b, probe.Columns, func(out *vec.Batch) error {
			note("dictionary", out.Columns[len(out.Columns)-1].Dict != nil)
			rows = append(rows, vectest.Rows(out)...)
			return nil
		})
		if err != nil {
			return err
		}
		note("unique", value.table.matches.unique)
		note("key set", value.table.keySets[0] != nil)
		// Only a hash table that was filled by regions keeps no keys.
		note("regions", value.table.matches.keys.Hashes() && value.table.matches.keys.Keys().Columns == nil)
		note("keys alone", p.needsOnlyKeys() || p.hitsKeys)
		return p.probe(value.table, input)
	}, b.broadcast))
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(rows)
	return rows, taken
}

func TestFastPathsAgreeWithThePlainJoin(t *testing.T) {
	counts := map[string]int{}
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 2))
		kind := vectest.Pick(r, Inner, ProbeOuter, ProbeSemi, ProbeAnti, BuildOuter, BuildSemi, BuildAnti, Full)
		shape := vectest.Shape{Distinct: vectest.Pick(r, 300, 1_000_000), Offset: -100, Step: vectest.Pick[int64](r, 1, 1<<40), NullShare: vectest.Pick(r, 0, 0.1)}
		build := vectest.Batch(r, []*vec.Type{vec.Int64Type, vec.TextType}, []vectest.Shape{shape, vectest.RandomShape(r)}, 200)
		if r.IntN(2) == 0 {
			slices.Sort(build.Columns[0].Ints)
		}
		// Every row of some probe sides has a partner.
		probe := vectest.Batch(r, []*vec.Type{vec.Int64Type}, []vectest.Shape{shape}, vectest.Pick(r, 0, 300))
		for probe.N < 1200 {
			probe.Columns[0].AppendRow(build.Columns[0], r.IntN(150))
			probe.N++
		}
		got, taken := pathsOf(t, kind, false, probe, build)
		want, takenAnyway := pathsOf(t, kind, true, probe, build)
		if !slices.Equal(got, want) || takenAnyway != nil {
			t.Fatalf("seed %d, %v join: %d rows by %v, and %d by %v", seed, kind, len(got), taken, len(want), takenAnyway)
		}
		for _, name := range taken {
			counts[name]++
		}
	}
	if min(counts["unique"], counts["keys alone"], counts["dictionary"]) < 10 {
		t.Errorf("some path was seldom taken: %v", counts)
	}
}

// This is the race detector's one look at a table that several workers build, so a short run keeps it.
func TestSharedBuildAgreesWithThePlainJoin(t *testing.T) {
	for seed, kind := range []Kind{Inner, ProbeSemi, Full} {
		r := rand.New(rand.NewPCG(uint64(seed), 3))
		shape := vectest.Shape{Distinct: 50_000, Step: 1 << 20, NullShare: 0.01}
		build := vectest.Batch(r, []*vec.Type{vec.Int64Type, vec.TextType}, []vectest.Shape{shape, vectest.RandomShape(r)}, keys.SharedRows+3000)
		probe := vectest.Batch(r, []*vec.Type{vec.Int64Type}, []vectest.Shape{shape}, 2000)
		got, taken := pathsOf(t, kind, false, probe, build)
		want, takenAnyway := pathsOf(t, kind, true, probe, build)
		if len(got) == 0 || !slices.Equal(got, want) || takenAnyway != nil ||
			!slices.Contains(taken, "regions") || slices.Contains(taken, "key set") != kind.DropsUnmatchedProbe() {
			t.Errorf("%v join: %d rows by %v, and %d by %v", kind, len(got), taken, len(want), takenAnyway)
		}
	}
}
