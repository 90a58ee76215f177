package rdd

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/rddsql/rddsql/internal/history"
)

// Lineage describes a dataset by its ID, Kind, Name, Detail, Partitions and the Source line that
// made it, and through its Parents all that it is made from. Stored counts the partitions that are
// computed already, and Stage numbers the stage that computes it, or is 0 if none has to. Its
// String method draws a tree, and DOT a graph for Graphviz.
type Lineage = history.Lineage

// Lineage returns the graph that an action on r would run now.
func (r *RDD[T]) Lineage() *Lineage {
	stored := map[*history.Dataset]int{}
	r.node.walk(func(n *node) bool {
		for p := 0; n.blocks != nil && p < n.partitions; p++ {
			if n.blocks.Has(n.key(p)) {
				stored[n.described()]++
			}
		}
		return true
	})
	return history.Describe(r.node.described(), func(d *history.Dataset) int { return stored[d] })
}

type (
	// Event is a task that ended, or what became of a block: its Kind, Start, and the Name and
	// Partition concerned. A task's also has its Dataset's ID, Attempt, Duration and Err.
	Event = history.Event
	// EventKind says what an Event reports.
	EventKind = history.EventKind
)

// The kinds of event.
const (
	TaskEnded              = history.TaskEnded
	BlockSpilled EventKind = "spilled" // it left memory, and is on disk
	BlockEvicted EventKind = "evicted" // it left memory, and is gone
	BlockLoaded  EventKind = "loaded"  // it came back from disk
	BlockDamaged EventKind = "damaged"
	BlockDropped EventKind = "dropped"
)

// Events returns what the context remembers of the latest tasks and blocks, oldest first.
func (c *Context) Events() []Event { return c.history.Events() }

// History returns the record that package ui and the SQL engine show. Its type is internal, and may change.
func (c *Context) History() *history.Log { return &c.history }

// Notes returns what the SQL engine tells the history of r, before r is used. Its type is internal, and may change.
func (r *RDD[T]) Notes() *history.Notes { return &r.node.record.notes }

// Progress follows the latest action or SQL statement. The zero value is ready, and it is safe for concurrent use.
type Progress struct{ trace atomic.Pointer[history.Trace] }

type progressKey struct{}

// WithProgress returns a context whose jobs p follows.
func WithProgress(ctx context.Context, p *Progress) context.Context {
	return context.WithValue(ctx, progressKey{}, p)
}

// Share returns the share of the partitions that are done, from 0 to 1.
func (p *Progress) Share() float64 {
	if trace := p.trace.Load(); trace != nil {
		return trace.Progress()
	}
	return 0
}

// record is how a node appears in the history.
type record struct {
	notes   history.Notes
	callers history.Callers
	once    sync.Once
	dataset *history.Dataset
	round   bool // dataset is another node's, which stands for every round of a loop
}

// described returns n as the history knows it. The first call fixes that.
func (n *node) described() *history.Dataset {
	r := &n.record
	r.once.Do(func() {
		edges, detail := n.parents(), ""
		parents := make([]*history.Dataset, len(edges))
		for i, e := range edges {
			parents[i] = e.parent.described()
		}
		if n.detail != nil {
			detail = n.detail()
		}
		r.dataset = &history.Dataset{ID: n.id, Kind: n.kind, Name: n.name, Partitions: n.partitions, Notes: r.notes, Callers: r.callers}
		r.dataset.Complete(detail, parents)
	})
	return r.dataset
}

// Repeats has r, one round of a loop, recorded as sample, which has the same shape and stands for
// all rounds. It returns r. Call it before r is used.
func (r *RDD[T]) Repeats(sample *RDD[T]) *RDD[T] {
	r.node.repeat(sample.node.described())
	return r
}

func (n *node) repeat(sample *history.Dataset) {
	edges, parents := n.parents(), sample.Parents()
	if n.name != sample.Name || len(edges) != len(parents) {
		return
	}
	n.record.once.Do(func() {
		n.record.dataset, n.record.round = sample, true
		for i, e := range edges {
			e.parent.repeat(parents[i])
		}
	})
}

// beginTrace puts the job in the trace of its outer job or statement, or else in one of its own.
func (j *job) beginTrace(result *node) {
	log := &j.context.history
	if j.outer != nil {
		j.trace = j.outer.job.trace
	} else if j.trace = log.Current(j.ctx); j.trace == nil {
		j.trace, j.ownTrace = log.Begin(history.Query{}, func(*history.Trace) { j.cancel(context.Canceled) }), true
	}
	if j.trace == nil {
		return
	}
	j.trace.StartJob(result.described())
	if p, ok := j.ctx.Value(progressKey{}).(*Progress); ok {
		p.trace.Store(j.trace)
	}
}

func (j *job) meter(n *node) *history.Meter {
	if j.trace == nil {
		return nil
	}
	return j.trace.Meter(n.described())
}
