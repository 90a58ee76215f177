package rdd

import (
	"sync/atomic"
	"time"

	"github.com/rddsql/rddsql/internal/guard"
	"github.com/rddsql/rddsql/internal/history"
	"github.com/rddsql/rddsql/internal/mem"
)

// Batch is an element that stands for many rows. The history counts the rows of a dataset of them.
type Batch interface{ RowCount() int }

func isBatch[T any]() bool {
	var zero T
	_, ok := any(zero).(Batch)
	return ok
}

func rowsOf[T any](batch T) int64 { return int64(any(batch).(Batch).RowCount()) }

// frame gathers what one partition of one dataset takes. A task is in one frame at a time: it
// enters its parent's to iterate over that, and returns to its own for each batch that it is given.
type frame struct {
	meter        *history.Meter
	rows, stored int64
	counted      bool
	// The goroutines of Task.Parallel share these.
	memory        mem.Gauge
	time, spilled atomic.Int64
}

// measurement is the part of a Task that feeds the history.
type measurement struct {
	frame *frame
	clock history.Clock
	// If timed, the time since the clock read switched is the frame's.
	timed    bool
	switched time.Duration
}

// fork returns the measurement of another goroutine of the task.
func (m *measurement) fork() measurement {
	return measurement{frame: m.frame, clock: history.Clock{Task: m.clock.Task}, timed: m.timed}
}

func (m *measurement) switchTo(next *frame) {
	if m.timed {
		m.charge()
	}
	m.frame = next
}

func (m *measurement) charge() {
	now := m.clock.Busy()
	m.frame.time.Add(int64(now - m.switched))
	m.switched = now
}

// within runs compute in a new frame for a partition of n.
func (t *Task) within(n *node, partition int, compute func(*frame) error) error {
	if t.job.trace == nil {
		return compute(t.frame)
	}
	outer, f, complete := t.frame, &frame{meter: t.job.trace.Start(n.described(), partition)}, false
	t.switchTo(f)
	defer func() {
		t.switchTo(outer)
		f.meter.Finish(partition, history.Usage{
			Rows: f.rows, Counted: f.counted, Time: time.Duration(f.time.Load()),
			Memory: f.memory.Peak(), Stored: f.stored, Spilled: f.spilled.Load(),
		}, complete, n.record.round)
	}()
	err := compute(f)
	complete = err == nil
	return err
}

// measure is Iterate that counts the rows, and gives the consumer's work to the consumer's frame.
func (r *RDD[T]) measure(t *Task, partition int, emit func(T) error, batches bool) error {
	consumer := t.frame
	return t.within(r.node, partition, func(f *frame) error {
		f.counted = true
		return r.compute(t, partition, func(value T) error {
			if batches {
				f.rows += rowsOf(value)
			} else {
				f.rows++
			}
			t.switchTo(consumer)
			err := emit(value)
			t.switchTo(f)
			return err
		})
	})
}

// Skip counts one more part of its input, of a unit in its Notes, that the dataset being computed did not read.
func (t *Task) Skip(unit string) { t.frame.meter.Skip(unit) }

// recordEnd notes how a task ended. One that the end of its job cut short has not failed.
func (t *Task) recordEnd(err error) {
	if t.job.err() != nil {
		err = nil
	}
	_, peak := t.account.Usage()
	t.clock.Task.End(peak, t.scratch.Size(), err)
}

// work runs a task, or one goroutine of it, with its clock running in place of that of any task that it interrupts.
func (w *worker) work(t *Task, run func() error) error {
	outer := w.task
	w.setTask(t)
	returned := false
	defer func() {
		if w.setTask(outer); !returned {
			w.job.cancel(errExited)
		}
	}()
	err := guard.Run(run)
	returned = true
	return err
}

func (w *worker) setTask(t *Task) {
	w.stopClock()
	w.task = t
	w.startClock()
}

func (w *worker) startClock() {
	if w.task != nil && w.slot != noSlot {
		w.task.clock.Start(w.slot)
	}
}

func (w *worker) stopClock() {
	if w.task != nil {
		w.task.clock.Stop()
	}
}
