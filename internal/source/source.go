// Package source turns files into tables: it takes snapshots of a location, and scans them as RDDs
// of column batches.
//
// What it learns of a file's layout and types is remembered until the file changes. Rows never are.
package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rddsql/rddsql/internal/storage"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/rdd"
)

const (
	// maxRemembered bounds the files known, over all tables but the latest. A table counts as
	// tableWeight files besides its own.
	maxRemembered = 200_000
	tableWeight   = 200
	// A snapshot starts again when a file changes under it. After strictAttempts it accepts files
	// that are only growing.
	strictAttempts = 2
	maxAttempts    = 8
)

// Spec describes a table of files.
type Spec struct {
	// Location is a file, a directory or a glob, as storage.Absolute returns it.
	Location string
	// More holds any further locations. Their files follow, each file only once.
	More []string
	// Format is parquet, json, csv or text, in any letter case, or empty for Guess to decide.
	Format  string
	Options map[string]string
	// Columns is nil if the schema is to be inferred.
	Columns []vec.Field
}

func (s Spec) key() string {
	return fmt.Sprintf("%q %q %q %q %s", s.Location, s.More, s.Format, s.Options, fieldsKey(s.Columns))
}

func fieldsKey(fields []vec.Field) string {
	var key []byte
	for _, field := range fields {
		key = fmt.Appendf(key, "%q %q,", field.Name, field.Type)
	}
	return string(key)
}

// Files takes the snapshots of one database. It is safe for concurrent use.
type Files struct {
	context *rdd.Context
	store   storage.Store
	dir     string

	mu     sync.Mutex
	tables []*table // the most recently used is last
}

// New returns a Files that reads from store. If dir is not empty, what is learnt of the files of
// cached tables is kept there, so that a restart does not read them again.
func New(c *rdd.Context, store storage.Store, dir string) *Files {
	return &Files{context: c, store: store, dir: dir}
}

// Snapshot returns the table as it is now. If no file has changed it costs a listing, and returns
// the very same *Snapshot as before. It fails on a bad format, option or location.
func (f *Files) Snapshot(ctx context.Context, spec Spec) (*Snapshot, error) {
	t := f.table(spec)
	return retry(func(growing bool) (*Snapshot, error) { return t.snapshot(ctx, nil, growing) })
}

// Narrowed is Snapshot for a table with declared columns, of which only some rows are wanted. It
// neither lists nor opens what is in the folders that can hold none of them.
func (f *Files) Narrowed(ctx context.Context, spec Spec, wanted Wanted) (*Snapshot, error) {
	t := f.table(spec)
	return retry(func(growing bool) (*Snapshot, error) {
		return t.snapshot(ctx, &pruner{naming: t.naming, wanted: wanted, verdicts: map[string]bool{}}, growing)
	})
}

// MayNarrow reports whether Narrowed is worth asking for. It is not if the columns are inferred, as
// any file may add one or widen its type; nor if, when the table was last listed whole, it had no
// folder columns or some that were not declared.
func (f *Files) MayNarrow(spec Spec) bool {
	if spec.Columns == nil {
		return false
	}
	last := f.table(spec).latest.Load()
	return last == nil || len(last.files) == 0 || len(last.folders.names) > 0 && !last.HasUndeclared()
}

func retry(take func(growing bool) (*Snapshot, error)) (*Snapshot, error) {
	for attempt := 1; ; attempt++ {
		snapshot, err := take(attempt > strictAttempts)
		if !errors.Is(err, storage.ErrChanged) || attempt == maxAttempts {
			return snapshot, err
		}
	}
}

// table finds what is remembered for spec, and forgets the tables that were used longest ago.
func (f *Files) table(spec Spec) *table {
	key := spec.key()
	f.mu.Lock()
	defer f.mu.Unlock()
	i := slices.IndexFunc(f.tables, func(t *table) bool { return t.key == key })
	if i >= 0 {
		t := f.tables[i]
		f.tables = append(slices.Delete(f.tables, i, i+1), t)
		return t
	}
	weight, keep := 0, len(f.tables)
	for ; keep > 0 && weight < maxRemembered; keep-- {
		weight += tableWeight + int(f.tables[keep-1].remembered.Load())
	}
	t := &table{files: f, spec: spec, key: key, naming: newNaming(spec), turn: make(chan struct{}, 1)}
	f.tables = append(slices.Delete(f.tables, 0, keep), t)
	return t
}
