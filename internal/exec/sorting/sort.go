package sorting

import (
	"sort"

	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/order"
	"github.com/rddsql/rddsql/rdd"
)

// Sort returns input in order, in so many partitions, each of which holds a range of the keys.
func Sort(input *exec.Dataset, keys []order.Key, partitions int) *exec.Dataset {
	if partitions == 1 {
		return sortEach(gather(input), keys)
	}
	return sortEach(exchangeRanges(rdd.Materialize(input, exec.BatchCodec), keys, partitions), keys)
}

// Cluster returns input with the rows that are equal in the given columns
// together in one partition, and each partition in order. It uses about so many tasks.
func Cluster(input *exec.Dataset, columns []int, keys []order.Key, tasks int) *exec.Dataset {
	switch {
	case len(keys) == 0:
		return gather(input)
	case len(columns) == 0 || tasks == 1:
		return gather(Sort(input, keys, tasks))
	}
	return sortEach(exec.Exchange(input, columns, tasks, func() string { return "by the window's partition" }), keys)
}

// gather computes input in parallel and returns it as one partition.
func gather(input *exec.Dataset) *exec.Dataset {
	if input.Partitions() > 1 {
		input = rdd.Materialize(input, exec.BatchCodec)
	}
	return rdd.Coalesce(input, 1)
}

func sortEach(input *exec.Dataset, keys []order.Key) *exec.Dataset {
	sorted := rdd.MapPartitions(input, "Sort", func(t *rdd.Task, input exec.Input, emit exec.Emit) error {
		s := NewSorter(t, keys)
		if err := input(s.Add); err != nil {
			return err
		}
		return s.Finish(emit)
	})
	sorted.Notes().Estimate = input.Notes().Estimate
	return sorted
}

// exchangeRanges sends each row to the partition numbered by how many bounds precede it.
func exchangeRanges(input *exec.Dataset, keys []order.Key, partitions int) *exec.Dataset {
	chosen := chooseBounds(input, keys, partitions)
	return rdd.Shuffle(input, rdd.ShuffleSpec[*vec.Batch, *vec.Batch]{
		Name: "Exchange", Detail: func() string { return "by range" },
		Partitions: partitions, Codec: exec.BatchCodec, Dependencies: []rdd.Dependency{chosen},
		Map: func(t *rdd.Task, input exec.Input, write func(int, *vec.Batch) error) error {
			bounds, err := chosen.Value(t)
			if err != nil || bounds == nil {
				return err
			}
			ranges := newRanges(keys, bounds)
			scatter := exec.NewScatter(nil, partitions, 0, write)
			if err := input(func(b *vec.Batch) error { return scatter.Deal(b, ranges.find(b)) }); err != nil {
				return err
			}
			return scatter.Flush()
		},
	})
}

// ranges places rows among sorted bounds, whose column i holds key i.
type ranges struct {
	keys          []order.Key
	bounds        *vec.Batch
	boundPrefixes []uint64
	prefixes      []uint64
	found         []uint32
}

func newRanges(keys []order.Key, bounds *vec.Batch) *ranges {
	return &ranges{keys: keys, bounds: bounds, boundPrefixes: keys[0].Prefixes(nil, bounds.Columns[0])}
}

func (r *ranges) find(b *vec.Batch) []uint32 {
	r.prefixes = r.keys[0].Prefixes(r.prefixes, b.Columns[r.keys[0].Column])
	r.found = vec.Resize(r.found, b.N)
	bounds := r.boundPrefixes
	for i, prefix := range r.prefixes {
		at := 0 // by a binary search without branches to mispredict
		for n := len(bounds); n > 0; n /= 2 {
			at += -vec.Bit(bounds[at+n/2] < prefix) & (n - n/2)
		}
		if at < len(bounds) && bounds[at] == prefix {
			at += sort.Search(len(bounds)-at, func(n int) bool { return bounds[at+n] > prefix || r.within(b, i, at+n) })
		}
		r.found[i] = uint32(at)
	}
	return r.found
}

// within reports whether b's row sorts no later than a bound.
func (r *ranges) within(b *vec.Batch, row, bound int) bool {
	for i, key := range r.keys {
		if c := key.Compare(b.Columns[key.Column], row, r.bounds.Columns[i], bound); c != 0 {
			return c < 0
		}
	}
	return true
}
