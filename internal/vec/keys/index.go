package keys

import (
	"slices"

	"github.com/rddsql/rddsql/internal/mem"
	"github.com/rddsql/rddsql/internal/vec"
)

// SharedRows is the least work that repays waking another worker.
const SharedRows = 1 << 15

// Workers is a goroutine's way to ask others for help.
type Workers interface {
	// Count returns how many there are, the caller included.
	Count() int
	// Check returns an error if the work is no longer wanted.
	Check() error
	// Each calls do for each i below n, on any that are idle. Each call must use the Workers that it is given.
	Each(n int, do func(w Workers, i int) error) error
}

// Index returns a table of the rows of b that is only for Finders, and the number of each row.
// Those are nil if they would count up from zero.
func Index(b *vec.Batch, workers Workers) (t *Table, numbers []uint32, err error) {
	t = NewTable(b.Types())
	t.coverAll(b)
	domain, fits := setStrides(t.coders)
	integers := t.coders != nil && fits && !slices.ContainsFunc(b.Columns, func(v *vec.Vector) bool { return v.Layout != vec.IntLayout })
	var inOrder bool
	switch {
	case integers && domain <= rankedWordsPerKey*uint64(b.N):
		inOrder, err = t.rank(b, domain, workers)
	case integers && b.N >= SharedRows && workers.Count() > 1:
		inOrder, err = t.fillRegions(b, workers)
	default:
		numbers, err = t.insertAll(b, workers)
		return t, numbers, err
	}
	if inOrder || err != nil {
		return t, nil, err
	}
	numbers = mem.Make[uint32](b.N)
	return t, numbers, t.eachPiece(b, workers, func(f *Finder, piece *vec.Batch, from int) { copy(numbers[from:], f.find(piece)) })
}

func (t *Table) insertAll(b *vec.Batch, workers Workers) ([]uint32, error) {
	t.makeRoom(b)
	numbers := make([]uint32, 0, b.N)
	err := b.Emit(vec.BatchRows, func(piece *vec.Batch) error {
		found, _ := t.Insert(piece)
		numbers = append(numbers, found...)
		return workers.Check()
	})
	if t.Len() == b.N && slices.IsSorted(numbers) {
		return nil, err
	}
	return numbers, err
}

// eachPiece shares out the rows of b, for work that leaves the table as it is. A piece starts at row from.
func (t *Table) eachPiece(b *vec.Batch, workers Workers, do func(f *Finder, piece *vec.Batch, from int)) error {
	return workers.Each((b.N+SharedRows-1)/SharedRows, func(w Workers, i int) error {
		f := &Finder{table: t}
		for from := i * SharedRows; from < min((i+1)*SharedRows, b.N); from += vec.BatchRows {
			do(f, b.Slice(from, min(from+vec.BatchRows, b.N)), from)
		}
		return w.Check()
	})
}
