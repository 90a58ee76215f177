package join

import (
	"errors"
	"slices"
	"sync"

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
	// Below this size, copying columns side by side does not repay waking another worker.
	minParallelRows = 1 << 15
)

// table is the rows of a build side with their indexes. It does not change once built.
type table struct {
	rows  *vec.Batch
	dicts []*vec.Vector // nil for a column that does not go out as a dictionary
	// matches is on all keys. A Mark join's test also needs to find where it is NULL: unknowns
	// leaves out the test's keys, and nullUnknowns also the rows where none of them is NULL.
	matches, unknowns, nullUnknowns *index

	keySets []func() *exec.KeySet
}

// index finds rows by key.
type index struct {
	keys *keys.Table
	// groups lists each key's rows. It is empty if a key's number is simply its one row.
	groups keys.Groups
	unique bool
}

// loader gathers stored batches, which need no copying, for as long as their table would fit.
type loader struct {
	memory  *rdd.Reservation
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
func (b *Build) load(t *rdd.Task, input exec.Input, memory *rdd.Reservation) (*table, error) {
	l := loader{memory: memory}
	err := input(func(batch *vec.Batch) error {
		if !l.tryAdd(batch) {
			return errDoesNotFit
		}
		return nil
	})
	if errors.Is(err, errDoesNotFit) {
		memory.Release()
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return b.newTable(t, &l)
}

func (b *Build) newTable(t *rdd.Task, l *loader) (*table, error) {
	rows, err := concatenate(t, b.columns.Types(), l.batches, l.rows)
	if err != nil {
		return nil, err
	}
	tab := &table{rows: rows, dicts: make([]*vec.Vector, len(rows.Columns))}
	for i, column := range rows.Columns {
		if column.Layout == vec.StringLayout && rows.N > 0 && rows.N <= maxDictionaryRows && !b.Env.Plain {
			tab.dicts[i] = column.Slice(0, rows.N)
			tab.dicts[i].Nulls = nil
		}
	}
	for _, key := range b.Keys {
		column := rows.Columns[b.columns.Index(key.Build.ID)]
		tab.keySets = append(tab.keySets, sync.OnceValue(func() *exec.KeySet { return exec.NewKeySet(column) }))
	}
	if tab.matches, err = b.newIndex(t, rows, slices.Concat(b.Keys, b.TestKeys), nil); err != nil {
		return nil, err
	}
	if b.hasTest() {
		if tab.unknowns, err = b.newIndex(t, rows, b.Keys, nil); err != nil {
			return nil, err
		}
		_, testColumns := keyColumns(b.TestKeys)
		withNull := rowsWithNull(rows, b.columns.Positions(testColumns))
		if tab.nullUnknowns, err = b.newIndex(t, rows, b.Keys, withNull); err != nil {
			return nil, err
		}
	}
	return tab, l.memory.Resize(rows.Size() + tab.matches.size() + tab.unknowns.size() + tab.nullUnknowns.size())
}

func (s *Spec) hasTest() bool { return len(s.TestKeys)+len(s.TestResidual) > 0 }

func concatenate(t *rdd.Task, types []*vec.Type, batches []*vec.Batch, rows int) (*vec.Batch, error) {
	if len(batches) == 1 {
		return batches[0], nil
	}
	all := vec.NewBatch(types)
	all.N = rows
	copyColumn := func(_ *rdd.Task, i int) error {
		bytes := 0
		for _, b := range batches {
			bytes += len(b.Columns[i].Data)
		}
		all.Columns[i].Reserve(rows, bytes)
		for _, b := range batches {
			all.Columns[i].Append(b.Columns[i])
		}
		return nil
	}
	if rows >= minParallelRows {
		return all, t.Parallel(len(types), copyColumn)
	}
	for i := range types {
		_ = copyColumn(t, i)
	}
	return all, nil
}

// rowsWithNull says for each row whether any of the given columns is NULL.
func rowsWithNull(b *vec.Batch, columns []int) []bool {
	found := make([]bool, b.N)
	for _, column := range columns {
		for row, null := range b.Columns[column].Nulls {
			found[row] = found[row] || null
		}
	}
	return found
}

// newIndex indexes the rows that are wanted (all, if that is nil) and that can match at all.
func (b *Build) newIndex(t *rdd.Task, rows *vec.Batch, on []Key, wanted []bool) (*index, error) {
	_, columns := keyColumns(on)
	positions := b.columns.Positions(columns)
	keyRows := exec.Pick(new(vec.Batch), rows, positions)
	subset := indexedRows(keyRows, on, wanted)
	if subset != nil {
		gathered := new(vec.Batch)
		gathered.Gather(keyRows, subset)
		keyRows = gathered
	}
	found, numbers, err := keys.Index(keyRows, t.Check)
	if err != nil {
		return nil, err
	}
	if numbers == nil && (subset != nil || b.Env.Plain) {
		numbers = vec.AllRows(keyRows.N)
	}
	ix := &index{keys: found, unique: found.Len() == keyRows.N && !b.Env.Plain}
	if numbers != nil && !b.needsOnlyKeys() {
		ix.groups.Sort(numbers, ix.keys.Len())
		if subset != nil {
			vec.GatherSlice(ix.groups.Rows, subset, ix.groups.Rows)
		}
	}
	return ix, nil
}

// needsOnlyKeys reports whether finding a probe row's key settles all there is to know of it.
func (s *Spec) needsOnlyKeys() bool {
	return s.Kind >= ProbeSemi && s.Kind <= Mark && len(s.Residual) == 0 && !s.hasTest() && !s.Env.Plain
}

// indexedRows returns nil for all rows.
func indexedRows(keyRows *vec.Batch, on []Key, wanted []bool) []uint32 {
	var strict []int
	for i, key := range on {
		if !key.NullsMatch && keyRows.Columns[i].Nulls != nil {
			strict = append(strict, i)
		}
	}
	if strict == nil && wanted == nil {
		return nil
	}
	subset := []uint32{}
	for row, null := range rowsWithNull(keyRows, strict) {
		if !null && (wanted == nil || wanted[row]) {
			subset = append(subset, uint32(row))
		}
	}
	return subset
}

func (ix *index) size() int64 {
	if ix == nil {
		return 0
	}
	return ix.keys.Size() + 4*int64(len(ix.groups.Starts)+len(ix.groups.Rows))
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
