package sorting

import (
	"errors"
	"math"
	"strconv"

	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/order"
	"github.com/rddsql/rddsql/rdd"
)

// Limit picks rows from a sorted dataset. With ties, it also keeps those that tie with its last.
type Limit struct {
	Offset, Count int64
	WithTies      bool
	// Threshold, if not nil, is lowered as each task finds rows.
	Threshold *exec.Threshold
}

// TopN returns, in one partition, the rows of sorted input that limit picks.
func TopN(input *exec.Dataset, keys []order.Key, limit Limit) *exec.Dataset {
	if input.Partitions() != 1 {
		each := Limit{Count: limit.end(), WithTies: limit.WithTies, Threshold: limit.Threshold}
		partial := topOfEach(input, "PartialTopN", keys, each)
		partial.Notes().Estimate = int64(min(float64(input.Notes().Estimate), float64(each.Count)*float64(input.Partitions())))
		input = gather(partial)
	}
	return topOfEach(input, "TopN", keys, limit)
}

func (l Limit) String() string {
	text := strconv.FormatInt(l.Count, 10)
	if l.WithTies {
		text += " with ties"
	}
	if l.Offset > 0 {
		text += " after " + strconv.FormatInt(l.Offset, 10)
	}
	return text
}

func (l Limit) end() int64 { return l.Offset + min(l.Count, math.MaxInt64-l.Offset) }

func topOfEach(input *exec.Dataset, name string, keys []order.Key, limit Limit) *exec.Dataset {
	return rdd.MapPartitions(input, name, func(t *rdd.Task, input exec.Input, emit exec.Emit) error {
		if limit.Count == 0 {
			return nil
		}
		s := NewSorter(t, keys)
		s.top = &top{keys: keys, count: limit.end(), withTies: limit.WithTies, lastPrefix: new(uint64)}
		if limit.Threshold != nil {
			s.top.lastPrefix = limit.Threshold.Of(t)
		}
		if err := input(s.Add); err != nil {
			return err
		}
		if err := s.Finish(limit.picker(keys, emit)); !errors.Is(err, errLimitReached) {
			return err
		}
		return nil
	})
}

// errLimitReached never leaves its operator, which has read all of its input by then.
var errLimitReached = errors.New("the limit was reached")

// picker returns a consumer of sorted batches that passes on the rows within the limit.
func (l Limit) picker(keys []order.Key, emit exec.Emit) exec.Emit {
	var seen int64
	var last *vec.Batch
	return func(b *vec.Batch) error {
		within := func(row int64) int { return int(min(max(row-seen, 0), int64(b.N))) }
		from, to := within(l.Offset), within(l.end())
		if seen += int64(b.N); l.WithTies && last == nil && seen >= l.end() {
			last = b.Slice(to-1, to).Clone()
		}
		for last != nil && to < b.N && order.Compare(keys, b, to, last, 0) == 0 {
			to++
		}
		if from < to {
			if err := emit(b.Slice(from, to)); err != nil {
				return err
			}
		}
		if to < b.N {
			return errLimitReached
		}
		return nil
	}
}

// top keeps a sorter's buffer small when only its first count rows are wanted.
type top struct {
	keys     []order.Key
	count    int64
	withTies bool

	kept       int        // rows left by the last pruning
	last       *vec.Batch // the last of those: later rows must beat it
	lastPrefix *uint64

	prefixes []uint64
	rows     []uint32
	passed   vec.Batch
}

// crowded reports whether pruning would halve the buffer, so that its cost is linear overall.
func (t *top) crowded(rows int) bool {
	return int64(rows)/2 >= max(t.count, int64(t.kept), 64)
}

// prune returns the rows of buffer that may still be wanted, given their order.
func (t *top) prune(buffer *vec.Batch, sorted []uint32) *vec.Batch {
	t.kept = int(t.count)
	last := int(sorted[t.kept-1])
	for t.withTies && t.kept < len(sorted) && order.Compare(t.keys, buffer, int(sorted[t.kept]), buffer, last) == 0 {
		t.kept++
	}
	t.last = buffer.Slice(last, last+1).Clone()
	*t.lastPrefix = t.keys[0].Prefixes(t.prefixes, t.last.Columns[t.keys[0].Column])[0]
	return pick(buffer, sorted[:t.kept])
}

// candidates returns the rows of b that beat the last row kept. Most are rejected by one comparison of numbers.
func (t *top) candidates(b *vec.Batch) *vec.Batch {
	if t.last == nil {
		return b
	}
	t.prefixes = t.keys[0].Prefixes(t.prefixes, b.Columns[t.keys[0].Column])
	rows, bound := t.rows[:0], *t.lastPrefix
	for i, prefix := range t.prefixes {
		if prefix <= bound && (prefix < bound || order.Compare(t.keys, b, i, t.last, 0) < vec.Bit(t.withTies)) {
			rows = append(rows, uint32(i))
		}
	}
	if t.rows = rows; len(rows) == b.N {
		return b
	}
	t.passed.Gather(b, rows)
	return &t.passed
}
