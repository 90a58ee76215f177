package join

import (
	"slices"

	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/keys"
	"github.com/rddsql/rddsql/rdd"
)

// index finds rows by key.
type index struct {
	keys *keys.Table
	// groups lists each key's rows. It is empty if a key's number is simply its one row.
	groups keys.Groups
	unique bool
}

// indexAll reads only the columns of keys.
func (b *Build) indexAll(w workers, tab *table) (err error) {
	if tab.matches, err = b.newIndex(w, tab.rows, slices.Concat(b.Keys, b.TestKeys), nil); err != nil || !b.hasTest() {
		return err
	}
	if tab.unknowns, err = b.newIndex(w, tab.rows, b.Keys, nil); err != nil {
		return err
	}
	_, testColumns := keyColumns(b.TestKeys)
	tab.nullUnknowns, err = b.newIndex(w, tab.rows, b.Keys, rowsWithNull(tab.rows, b.columns.Positions(testColumns)))
	return err
}

func (s *Spec) hasTest() bool { return len(s.TestKeys)+len(s.TestResidual) > 0 }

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
func (b *Build) newIndex(w workers, rows *vec.Batch, on []Key, wanted []bool) (*index, error) {
	_, columns := keyColumns(on)
	positions := b.columns.Positions(columns)
	keyRows := exec.Pick(new(vec.Batch), rows, positions)
	subset := indexedRows(keyRows, on, wanted)
	if subset != nil {
		gathered := new(vec.Batch)
		gathered.Gather(keyRows, subset)
		keyRows = gathered
	}
	found, numbers, err := keys.Index(keyRows, w)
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

// workers lets an index be built by as many of a task's fellows as are idle, up to count.
type workers struct {
	*rdd.Task
	count int
}

func (w workers) Count() int { return w.count }

func (w workers) Each(n int, do func(keys.Workers, int) error) error {
	return w.Parallel(n, func(t *rdd.Task, i int) error { return do(workers{t, w.count}, i) })
}
