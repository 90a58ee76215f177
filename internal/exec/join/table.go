package join

import (
	"errors"
	"slices"

	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/keys"
	"github.com/rddsql/rddsql/rdd"
)

const (
	tableMemory = "a join's hash table"
	// indexBytesPerRow is allowed for the index while the rows are still arriving.
	indexBytesPerRow = 56
	// maxTableBytes keeps a column's strings within what a span can address.
	maxTableBytes = 3 << 30
	// The strings of a table this small go out as a dictionary, so that whatever filters or groups
	// on them later does so once for each row of the table.
	maxDictionaryRows = 1 << 17
)

// table is the rows of a build side with their indexes. It does not change once built.
type table struct {
	rows  *vec.Batch
	dicts []*vec.Vector // nil for a column that does not go out as a dictionary
	// matches is on all keys. A Mark join's test also needs to find where it is NULL: unknowns
	// leaves out the test's keys, and nullUnknowns also the rows where none of them is NULL.
	matches, unknowns, nullUnknowns *index

	// keySets has an entry for each key: nil unless the probe side filters on it.
	keySets []*exec.KeySet
}

// loader gathers stored batches, which need no copying, for as long as their table would fit.
type loader struct {
	memory *rdd.Reservation
	// broadcast says that every task waits for this one table. Any other is a single task's, and
	// comes too late to filter the probe side.
	broadcast bool

	batches []*vec.Batch
	rows    int
	bytes   int64
}

func (l *loader) tryAdd(b *vec.Batch) bool {
	bytes := l.bytes + b.Size()
	if bytes > maxTableBytes || !l.memory.TryResize(2*bytes+indexBytesPerRow*int64(l.rows+b.N)) {
		return false
	}
	l.add(b)
	return true
}

func (l *loader) add(b *vec.Batch) {
	l.batches, l.rows, l.bytes = append(l.batches, b), l.rows+b.N, l.bytes+b.Size()
}

var errDoesNotFit = errors.New("the table does not fit")

// load builds the table of a stored input, or returns nil if it does not fit in memory.
func (b *Build) load(t *rdd.Task, input exec.Input, l *loader) (*table, error) {
	err := input(func(batch *vec.Batch) error {
		if !l.tryAdd(batch) {
			return errDoesNotFit
		}
		return nil
	})
	if errors.Is(err, errDoesNotFit) {
		l.memory.Release()
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return b.newTable(t, l)
}

// newTable joins the keys' batches into columns first. Indexing those, collecting their values for
// the probe side's filters and joining the other columns can then go on side by side.
func (b *Build) newTable(t *rdd.Task, l *loader) (*table, error) {
	tab := &table{rows: vec.NewBatch(b.columns.Types()), dicts: make([]*vec.Vector, len(b.columns)), keySets: make([]*exec.KeySet, len(b.Keys))}
	tab.rows.N = l.rows
	_, keyed := keyColumns(slices.Concat(b.Keys, b.TestKeys))
	indexers := 1
	if l.broadcast && !b.Env.Plain {
		indexers = t.Threads()
	}
	var first []step
	then := []step{func(t *rdd.Task) error { return b.indexAll(workers{t, indexers}, tab) }}
	for i, key := range b.Keys {
		if l.broadcast && b.filtered && key.filters() {
			then = append(then, func(*rdd.Task) error {
				tab.keySets[i] = exec.NewKeySet(tab.rows.Columns[b.columns.Index(key.Build.ID)])
				return nil
			})
		}
	}
	for i, column := range b.columns {
		load := func(*rdd.Task) error {
			tab.loadColumn(i, l.batches, !b.Env.Plain)
			return nil
		}
		if keyed.Index(column.ID) >= 0 {
			first = append(first, load)
		} else {
			then = append(then, load)
		}
	}
	for _, steps := range [][]step{first, then} {
		if err := runSteps(t, steps, l.rows >= keys.SharedRows); err != nil {
			return nil, err
		}
	}
	if !l.memory.TryResize(tab.size()) {
		clear(tab.keySets) // they are only hints
	}
	return tab, l.memory.Resize(tab.size())
}

type step func(*rdd.Task) error

func runSteps(t *rdd.Task, steps []step, sideBySide bool) error {
	if sideBySide {
		return t.Parallel(len(steps), func(t *rdd.Task, i int) error { return steps[i](t) })
	}
	for _, step := range steps {
		if err := step(t); err != nil {
			return err
		}
	}
	return nil
}

func (tab *table) loadColumn(i int, batches []*vec.Batch, asDictionary bool) {
	column := tab.rows.Columns[i]
	if len(batches) == 1 {
		column = batches[0].Columns[i]
		tab.rows.Columns[i] = column
	} else {
		bytes := 0
		for _, b := range batches {
			bytes += len(b.Columns[i].Data)
		}
		column.Reserve(tab.rows.N, bytes)
		for _, b := range batches {
			column.Append(b.Columns[i])
		}
	}
	if asDictionary && column.Layout == vec.StringLayout && tab.rows.N > 0 && tab.rows.N <= maxDictionaryRows {
		tab.dicts[i] = column.Slice(0, tab.rows.N)
		tab.dicts[i].Nulls = nil
	}
}

func (tab *table) size() int64 {
	size := tab.rows.Size() + tab.matches.size() + tab.unknowns.size() + tab.nullUnknowns.size()
	for _, set := range tab.keySets {
		if set != nil {
			size += set.Size()
		}
	}
	return size
}

// gather resets out to the given rows of a column.
func (tab *table) gather(column int, rows []uint32, out *vec.Vector) {
	source := tab.rows.Columns[column]
	if tab.dicts[column] == nil {
		out.Gather(source, rows)
		return
	}
	out.ResetCodes(source.Type, tab.dicts[column], len(rows))
	copy(out.Codes, rows)
	if source.Nulls != nil {
		vec.GatherSlice(out.MutableNulls(), source.Nulls, rows)
	}
}
