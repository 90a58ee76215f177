// Package join is the hash join, which runs every kind of join. With no keys all rows share one
// bucket, and it is a nested loop.
//
// One input is built into a table and the other probes it. Usually the table is a broadcast that
// every probing task shares. If it is too large, or if the join must learn which of the table's
// rows found a partner, both inputs are shuffled by key and each task builds a table of its own.
package join

import (
	"fmt"
	"strings"

	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/rdd"
)

// Kind says which rows a join returns.
type Kind uint8

// The kinds. Those from BuildOuter on return rows of the table after probing has ended.
const (
	Inner      Kind = iota // the pairs that match
	ProbeOuter             // those, and each probe row that has no match
	Single                 // as ProbeOuter, but a second match is an error
	ProbeSemi              // each probe row that has a match
	ProbeAnti              // each probe row that has none
	Mark                   // each probe row, and whether it has one
	BuildOuter
	BuildSemi
	BuildAnti
	Full
)

func (k Kind) String() string {
	return [...]string{"inner", "left", "single", "semi", "anti", "mark", "right", "right semi", "right anti", "full"}[k]
}

// TracksBuild reports whether the kind needs to know which rows of the table matched.
func (k Kind) TracksBuild() bool { return k >= BuildOuter }

// DropsUnmatchedProbe reports whether a probe row without a match has no effect on the result.
func (k Kind) DropsUnmatchedProbe() bool {
	return k == Inner || k == ProbeSemi || k.TracksBuild() && k != Full
}

func (k Kind) returnsPairs() bool { return k <= Single || k == BuildOuter || k == Full }

// Key is an equality between a column of each input.
type Key struct {
	Probe, Build *expr.Column
	// NullsMatch makes it IS NOT DISTINCT FROM.
	NullsMatch bool
}

// Spec describes a join. A pair of rows matches if every key and every residual conjunct is true.
type Spec struct {
	exec.Settings
	Kind     Kind
	Keys     []Key
	Residual []expr.Expr
	// Mark is the column that a Mark join adds. If there is a test, made of TestKeys and
	// TestResidual, the mark is its three-valued OR over the row's matches.
	Mark         *expr.Column
	TestKeys     []Key
	TestResidual []expr.Expr
	// Output may hold columns of both inputs, and Mark.
	Output exec.Layout
	// Partitions, if more than 1, is how many ways both inputs are shuffled.
	Partitions int
	Placed     Placement
}

// Placement says which inputs are placed by a key already (see exec.PlacedPartitions). If only
// one is, the other is shuffled by that key alone.
type Placement struct {
	Key          Key
	Probe, Build bool
}

// shuffle returns an input in the join's partitions. Keys are its columns of the join's keys.
func (s *Spec) shuffle(in exec.Stream, keys exec.Layout, placed bool, placedBy *expr.Column) *exec.Dataset {
	if placed && in.Data.Partitions() == s.Partitions {
		return in.Data
	}
	if placedBy != nil {
		keys = exec.Layout{placedBy}
	}
	return exec.Exchange(in.Data, in.Columns.Positions(keys), s.Partitions, func() string { return exec.SpellKeys(keys) })
}

// Build is a join whose probe side is still to come. The planner asks it for key filters to push
// into that side first.
type Build struct {
	Spec
	columns   exec.Layout
	broadcast *rdd.Broadcast[*shared] // or else
	shuffled  *exec.Dataset
	// filtered says that the probe side has asked for KeyFilters.
	filtered bool
}

// shared is the value of a broadcast: the table or, if that did not fit, its rows on disk.
type shared struct {
	table   *table
	spilled *rdd.Run[*vec.Batch]
}

// NewBuild starts a join with the input that its table is built from.
func NewBuild(in exec.Stream, spec Spec) *Build {
	b := &Build{Spec: spec, columns: in.Columns}
	_, keys := keyColumns(spec.Keys)
	detail := func() string { return exec.SpellKeys(keys) }
	if spec.Partitions > 1 {
		if b.shuffled = spec.shuffle(in, keys, spec.Placed.Build, spec.Placed.Key.Build); b.shuffled == in.Data {
			b.shuffled = rdd.Materialize(in.Data, exec.BatchCodec) // it is read several times
		}
		return b
	}
	b.broadcast = rdd.BroadcastFrom(in.Data, exec.BatchCodec, "HashTable", func(t *rdd.Task, rows *exec.Dataset) (*shared, error) {
		table, err := b.load(t, exec.All(t, rows), &loader{memory: t.Reserve(tableMemory), broadcast: true})
		if table != nil || err != nil {
			return &shared{table: table}, err
		}
		spilled := rdd.NewRun(t, exec.BatchCodec)
		return &shared{spilled: spilled}, exec.All(t, rows)(spilled.Append)
	}).Describe(detail)
	return b
}

// Probe completes the join. The probe side's order is kept by the kinds that return each of its
// rows at most once, unless the join is shuffled or spills.
func (b *Build) Probe(in exec.Stream) exec.Stream {
	var data *exec.Dataset
	if b.shuffled != nil {
		data = b.probeShuffled(in)
	} else {
		data = b.probeBroadcast(in)
	}
	return exec.Stream{Data: data.Describe(b.describe), Columns: b.Output, Whole: in.Whole && b.shuffled == nil && !b.Kind.TracksBuild()}
}

func (b *Build) probeBroadcast(in exec.Stream) *exec.Dataset {
	if b.Kind.TracksBuild() && in.Data.Partitions() != 1 {
		in.Data = rdd.Coalesce(in.Data, 1) // one task must see every match
	}
	return rdd.MapPartitions(in.Data, "HashJoin", func(t *rdd.Task, probe exec.Input, emit exec.Emit) error {
		value, err := b.broadcast.Value(t)
		if err != nil {
			return err
		}
		p, err := newProber(t, b, in.Columns, emit)
		if err != nil {
			return err
		}
		if value.table == nil {
			return p.split(value.spilled.Each, probe, 1)
		}
		return p.probe(value.table, probe)
	}, b.broadcast)
}

func (b *Build) probeShuffled(in exec.Stream) *exec.Dataset {
	keys, _ := keyColumns(b.Keys)
	shuffled := b.shuffle(in, keys, b.Placed.Probe, b.Placed.Key.Probe)
	return rdd.New(shuffled.Context(), rdd.Spec[*vec.Batch]{
		Name: "HashJoin", Partitions: b.Partitions, Dependencies: []rdd.Dependency{shuffled, b.shuffled},
		Compute: func(t *rdd.Task, partition int, emit exec.Emit) error {
			p, err := newProber(t, b, in.Columns, emit)
			if err != nil {
				return err
			}
			return p.join(exec.Partition(t, b.shuffled, partition), exec.Partition(t, shuffled, partition), 1)
		},
	})
}

func keyColumns(keys []Key) (probe, build exec.Layout) {
	for _, key := range keys {
		probe, build = append(probe, key.Probe), append(build, key.Build)
	}
	return probe, build
}

func (k Key) condition() expr.Expr {
	if k.NullsMatch {
		return expr.Comparison(expr.NotDistinct, k.Probe, k.Build)
	}
	return expr.Comparison(expr.Eq, k.Probe, k.Build)
}

func conditions(keys []Key, residual []expr.Expr) []expr.Expr {
	all := make([]expr.Expr, 0, len(keys)+len(residual))
	for _, key := range keys {
		all = append(all, key.condition())
	}
	return append(all, residual...)
}

func (b *Build) describe() string {
	var text strings.Builder
	text.WriteString(b.Kind.String())
	if on := conditions(b.Keys, b.Residual); len(on) > 0 {
		fmt.Fprintf(&text, " on %s", exec.Spell(on, " AND "))
	}
	if test := conditions(b.TestKeys, b.TestResidual); len(test) > 0 {
		fmt.Fprintf(&text, " testing %s", exec.Spell(test, " AND "))
	}
	return text.String()
}
