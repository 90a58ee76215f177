package exec

import (
	"math"
	"sync"

	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/order"
	"github.com/rddsql/rddsql/internal/vec/simd"
	"github.com/rddsql/rddsql/rdd"
)

// Threshold lets a top-N tell the scan beneath it which rows can no longer be among the first, so
// that their other columns are never decoded or joined. Each task has its own, which keeps what
// it computes the same from one attempt to the next.
type Threshold struct {
	// Key is the top-N's first.
	Key    order.Key
	byTask sync.Map
}

// Of returns the greatest prefix of Key that a task still wants.
func (h *Threshold) Of(t *rdd.Task) *uint64 {
	bound, known := h.byTask.LoadOrStore(t, new(uint64(math.MaxUint64)))
	if !known {
		t.Defer(func() { h.byTask.Delete(t) })
	}
	return bound.(*uint64)
}

type thresholdTest struct {
	intTest
	key      order.Key
	bound    *uint64
	prefixes []uint64
}

// unset reports whether the top-N has yet to find enough rows to rule out any.
func (h *thresholdTest) unset() bool { return *h.bound == math.MaxUint64 }

func (h *thresholdTest) apply(c chunk, rows, out []uint32) ([]uint32, error) {
	if h.unset() {
		return rows, nil
	}
	h.prefixes = h.key.Prefixes(h.prefixes, c.read(h.column, rows, h.scratch))
	h.passed = vec.Resize(h.passed, len(h.prefixes))
	return narrow(c, rows, simd.SelectBetween(h.prefixes, 0, *h.bound, h.passed), out), nil
}
