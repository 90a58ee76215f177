package source

import (
	"fmt"
	"slices"
	"sync"

	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/vec"
)

// learnt is what reading a table's files in one format has found. It outlasts a snapshot that
// fails or leaves folders out, so no version of a file is inspected twice.
type learnt struct {
	table  *table
	format string
	// inferring reads files with no declared columns.
	inferring format.Format
	byPath    map[string]*file

	mu sync.Mutex
	// readers has one for each list of declared columns that a file's folders give.
	readers map[string]format.Format
}

func newLearnt(t *table, formatName string) (*learnt, error) {
	inferring, err := newFormat(formatName, t.spec.Options, nil)
	return &learnt{table: t, format: formatName, inferring: inferring, byPath: map[string]*file{}, readers: map[string]format.Format{}}, err
}

// readerIn returns what reads the files in a path of folders. They hold the declared columns that
// their own path does not give, whatever other folders there are.
func (l *learnt) readerIn(folders string) (format.Format, error) {
	spec := l.table.spec
	if spec.Columns == nil {
		return l.inferring, nil
	}
	given := l.table.naming.declaredIn(folders)
	key := fmt.Sprintf("%q", given)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.readers[key] == nil {
		stored := slices.DeleteFunc(slices.Clone(spec.Columns), func(f vec.Field) bool { return slices.Contains(given, f.Name) })
		reader, err := newFormat(l.format, spec.Options, stored)
		if err != nil {
			return nil, err
		}
		l.readers[key] = reader
	}
	return l.readers[key], nil
}

func (l *learnt) add(files []*file) {
	for _, f := range files {
		if f != nil {
			l.byPath[f.listed.Path] = f
		}
	}
}
