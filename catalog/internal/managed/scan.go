package managed

import (
	"context"
	"fmt"

	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/segment"
	"github.com/rddsql/rddsql/rdd"
)

// Layout is one version of a table as scans see it: a partition for each sealed part, and one for
// each run of small ones, which it compresses.
type Layout struct {
	Stats segment.Stats

	store   *Store
	name    string
	origins []rdd.Origin
	sealed  []*Part
	// Partition p is inMemory[p] or, if that is nil, sealed[place[p]].
	inMemory []*segment.Segment
	place    []int
}

// NewLayout lays out parts of the given types. If tiny is not 0, tests want the small parts cut
// into partitions of that many rows.
func (s *Store) NewLayout(ctx context.Context, name string, types []*vec.Type, parts []*Part, tiny int) (*Layout, error) {
	l := &Layout{store: s, name: name}
	for len(parts) > 0 || len(l.origins) == 0 {
		if len(parts) == 0 || !parts[0].Sealed() {
			parts = l.addSmall(types, parts, tiny)
			continue
		}
		stats, err := s.statsOf(ctx, parts[0])
		if err != nil {
			return nil, err
		}
		l.add(nil, stats, parts[0].key())
		l.sealed, parts = append(l.sealed, parts[0]), parts[1:]
	}
	return l, nil
}

// addSmall lays out the small parts at the start of parts, and returns the rest.
func (l *Layout) addSmall(types []*vec.Type, parts []*Part, tiny int) []*Part {
	rows, key := vec.NewBatch(types), "small"
	for ; len(parts) > 0 && !parts[0].Sealed() && rows.N < maxRows; parts = parts[1:] {
		rows.Append(parts[0].Batch)
		key += " " + parts[0].key()
	}
	if tiny == 0 {
		tiny = max(rows.N, 1)
	}
	for from := 0; from == 0 || from < rows.N; from += tiny {
		builder := segment.NewBuilder(types)
		builder.Append(rows.Slice(from, min(from+tiny, rows.N)))
		compressed := builder.Finish()
		l.add(compressed, compressed.Stats(), fmt.Sprint(key, " ", from, tiny))
	}
	return parts
}

func (l *Layout) add(inMemory *segment.Segment, stats *segment.Stats, key string) {
	l.Stats.Merge(stats)
	l.origins = append(l.origins, rdd.Origin{Key: key, Source: fmt.Sprintf("%s part %d", l.name, len(l.origins))})
	l.inMemory, l.place = append(l.inMemory, inMemory), append(l.place, len(l.sealed))
}

// Segments returns the table's rows. A caller that caches them itself asks for them uncached.
func (l *Layout) Segments(cached bool) *rdd.RDD[*segment.Segment] {
	var sealed *rdd.RDD[*segment.Segment]
	var dependencies []rdd.Dependency
	if len(l.sealed) > 0 {
		if sealed = l.store.read(l.name, l.sealed); cached {
			sealed = l.store.cached(l.name, l.sealed)
		}
		dependencies = append(dependencies, rdd.Narrow(sealed, func(p int) []int {
			if l.inMemory[p] != nil {
				return nil
			}
			return l.place[p : p+1]
		}))
	}
	segments := rdd.New(l.store.context, rdd.Spec[*segment.Segment]{
		Name: "Table", Detail: func() string { return l.name }, Partitions: len(l.origins), Dependencies: dependencies,
		Compute: func(t *rdd.Task, p int, emit func(*segment.Segment) error) error {
			if l.inMemory[p] != nil {
				return emit(l.inMemory[p])
			}
			return sealed.Iterate(t, l.place[p], emit)
		},
	}).WithOrigins(func() ([]rdd.Origin, error) { return l.origins, nil })
	segments.Notes().Estimate = l.Stats.Rows
	return segments
}
