package rdd

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rddsql/rddsql/internal/guard"
	"github.com/rddsql/rddsql/internal/history"
)

// job is one run of an action.
type job struct {
	context  *Context
	ctx      context.Context
	cancel   context.CancelCauseFunc
	client   *client
	outer    *Task // that waits for this job, if it is nested
	trace    *history.Trace
	ownTrace bool // it is not part of a statement or of another job
	backup   bool // of a straggler, whose blocks it must not wait for

	mu     sync.Mutex
	stages map[*node]*stage
}

// newJob returns a job that computes result.
func (c *Context) newJob(ctx context.Context, result *node) *job {
	j := &job{context: c, client: &client{}}
	j.ctx, j.cancel = context.WithCancelCause(ctx)
	if outer, ok := ctx.Value(taskKey{}).(*Task); ok && outer.job.context == c {
		j.outer, j.client = outer, outer.job.client
	}
	j.beginTrace(result)
	return j
}

// caller returns the worker of the goroutine that started the job, if it has one.
func (j *job) caller() *worker {
	if j.outer == nil {
		return nil
	}
	return j.outer.worker
}

// err returns why the job has stopped: its first failure, or its context's.
func (j *job) err() error {
	if j.ctx.Err() == nil {
		return nil
	}
	return context.Cause(j.ctx)
}

// end frees the job's blocks.
func (j *job) end(err error) {
	j.cancel(nil)
	j.mu.Lock()
	defer j.mu.Unlock()
	for n, s := range j.stages {
		if spilled := s.blocks.Written() - s.written; spilled > 0 {
			j.meter(n).Spill(spilled)
		}
		if s.blocks.Use(-1); n.blocks == nil {
			s.blocks.Close()
		}
	}
	if j.ownTrace && err != nil {
		j.trace.Fail(err)
	} else if j.ownTrace {
		j.trace.End(history.NoRows)
	}
}

// runJob computes some partitions of n, calling task once, or again after a
// failure, with the index of each.
func runJob(ctx context.Context, n *node, partitions []int, task func(t *Task, i int) error) (err error) {
	j := n.context.newJob(ctx, n)
	defer func() { j.end(err) }()
	tasks := func(w *worker, i int) error {
		return w.attempt(n, partitions[i], func(t *Task) error { return task(t, i) })
	}
	j.caller().idle(func() {
		if err = j.prepare(n, partitions); err == nil {
			err = j.runStageTasks(n, len(partitions), tasks)
		}
	})
	return err
}

func (j *job) runStageTasks(last *node, n int, run func(w *worker, i int) error) error {
	if j.context.config.Speculate && n > 1 {
		return j.runRacing(last, n, run)
	}
	return j.runTasks(n, run)
}

// runTasks spreads n calls over the workers. The first failure stops the whole
// job. The caller has no slot.
func (j *job) runTasks(n int, run func(w *worker, i int) error) error {
	w := &worker{job: j}
	if !w.acquire(false, j.ctx.Done()) {
		return j.err()
	}
	defer w.release()
	return j.spread(w, n, func(w *worker, i int) error {
		if err := run(w, i); err != nil {
			j.cancel(err)
			return j.err()
		}
		return nil
	})
}

// spread calls run for each i below n, in order of i, on the caller's worker
// and on as many others as get a slot in time. A lone call starts no goroutine.
func (j *job) spread(caller *worker, n int, run func(w *worker, i int) error) error {
	var next, done atomic.Int64
	var failure atomic.Pointer[error]
	work := func(w *worker) {
		for failure.Load() == nil {
			i := int(next.Add(1)) - 1
			if i >= n {
				return
			}
			err := w.check(false)
			if err == nil {
				err = guard.Run(func() error { return run(w, i) })
			}
			if err != nil {
				failure.CompareAndSwap(nil, &err)
			}
			done.Add(1)
		}
	}
	if count := min(n, j.context.threads) - 1; count <= 0 {
		work(caller)
	} else {
		var helpers sync.WaitGroup
		allTaken := make(chan struct{})
		for range count {
			helpers.Go(func() {
				if w := (&worker{job: j}); w.acquire(false, allTaken) {
					defer w.release()
					work(w)
				}
			})
		}
		work(caller)
		close(allTaken)
		caller.idle(helpers.Wait)
	}
	if err := failure.Load(); err != nil {
		return *err
	}
	if done.Load() < int64(n) {
		return errExited
	}
	return nil
}

// attempt runs a task until it succeeds or is not worth another try.
func (w *worker) attempt(n *node, partition int, run func(t *Task) error) error {
	for tries := 1; ; tries++ {
		err := w.runTask(n, partition, tries, run)
		if err == nil || !retriable(err) || w.job.err() != nil {
			return err
		}
		if tries == maxAttempts {
			return Permanent(err)
		}
	}
}

func (w *worker) runTask(n *node, partition, attempt int, run func(t *Task) error) error {
	t, start := newTask(w, partition), time.Now()
	t.clock.Task = w.job.meter(n).NewTask(partition, attempt)
	err := w.work(t, func() error {
		defer t.end()
		return run(t)
	})
	if n.fill != nil {
		n.spent.Add(int64(time.Since(start)))
	}
	t.recordEnd(err)
	return err
}
