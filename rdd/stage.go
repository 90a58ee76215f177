package rdd

import (
	"slices"
	"sync"

	"github.com/rddsql/rddsql/internal/block"
	"github.com/rddsql/rddsql/internal/guard"
)

// stage is a job's view of a shuffle, a broadcast or a materialized dataset:
// the things that must be computed before their consumers start.
type stage struct {
	owner   *job
	blocks  *block.Set
	written int64 // by blocks, before this job

	running sync.Mutex // taken in lineage order, and never with a slot
	ran     bool
}

// stage returns the stage of n in this job or one that encloses it.
func (j *job) stage(n *node) *stage {
	if s := j.findStage(n); s != nil {
		return s
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stages == nil {
		j.stages = map[*node]*stage{}
	}
	if j.stages[n] == nil {
		blocks := n.blocks
		if blocks == nil {
			blocks = j.context.workingSet(n.name)
		}
		blocks.Use(+1)
		j.stages[n] = &stage{owner: j, blocks: blocks, written: blocks.Written()}
	}
	return j.stages[n]
}

func (j *job) findStage(n *node) *stage {
	j.mu.Lock()
	s := j.stages[n]
	j.mu.Unlock()
	if s == nil && j.outer != nil {
		return j.outer.job.findStage(n)
	}
	return s
}

func (c *Context) workingSet(name string) *block.Set {
	return c.store.NewSet(block.Options{Name: name, Memory: true, Disk: true, Working: true})
}

// needs is what a walk of the lineage found: the stages that some partitions read.
type needs struct {
	seen   map[*node][]bool
	stages []*node
	// private lists the stages that nothing else reads, by any path.
	private []*node
}

// visit follows narrow dependencies until it meets a stage or a cached block.
func (f *needs) visit(n *node, partitions []int, private bool) {
	private = private && n.consumers.Load() <= 1
	if n.kind == Pipelined && private {
		f.visitParents(n, partitions, true)
		return
	}
	seen, known := f.seen[n]
	if !known {
		if f.seen == nil {
			f.seen = map[*node][]bool{}
		}
		seen = make([]bool, n.partitions)
		f.seen[n] = seen
	}
	var fresh []int
	for _, p := range partitions {
		if !seen[p] && (n.kind != Cached || !n.blocks.Has(n.key(p))) {
			fresh = append(fresh, p)
		}
		seen[p] = true
	}
	switch {
	case n.kind == Pipelined || n.kind == Cached:
		f.visitParents(n, fresh, false)
	case !known:
		f.stages = append(f.stages, n)
		if private {
			f.private = append(f.private, n)
		}
	}
}

func (f *needs) visitParents(n *node, partitions []int, private bool) {
	for _, e := range n.parents() {
		if e.lazy {
			continue
		}
		if read := e.read(partitions); len(read) > 0 {
			f.visit(e.parent, read, private)
		}
	}
}

// prepare runs the stages that the given partitions of n read. The caller has no slot.
func (j *job) prepare(n *node, partitions []int) error {
	return guard.Run(func() error {
		var found needs
		found.visit(n, partitions, true)
		return j.runStages(&found)
	})
}

// runStages runs independent stages side by side.
func (j *job) runStages(found *needs) error {
	run := func(n *node) {
		var wanted []int
		for p, read := range found.seen[n] {
			if read {
				wanted = append(wanted, p)
			}
		}
		if err := guard.Run(func() error { return j.runStage(n, wanted) }); err != nil {
			j.cancel(err)
		}
	}
	if len(found.stages) > 0 {
		var others sync.WaitGroup
		for _, n := range found.stages[1:] {
			others.Go(func() { run(n) })
		}
		run(found.stages[0])
		others.Wait()
	}
	return j.err()
}

// runStage computes those of the wanted blocks that are missing, after the
// stages that they read. Recovery is this same function, called again.
func (j *job) runStage(n *node, wanted []int) error {
	s := j.stage(n)
	s.running.Lock()
	defer s.running.Unlock()
	missing := slices.DeleteFunc(wanted, func(p int) bool {
		stored := s.blocks.Has(n.key(p))
		if stored && !s.ran {
			j.meter(n).Hit(p, true) // an earlier job left it
		}
		return stored
	})
	if len(missing) == 0 {
		return nil
	}
	tasks := func(w *worker, i int) error {
		return w.attempt(n, missing[i], func(t *Task) error { return t.store(n, s.blocks, missing[i]) })
	}
	var inputs needs
	inputs.visitParents(n, missing, true)
	if err := j.runStages(&inputs); err != nil {
		return err
	}
	err := j.runStageTasks(n, len(missing), tasks)
	if err == nil && !s.ran && len(missing) == n.partitions {
		j.free(inputs.private)
	}
	s.ran = true
	return err
}

// free frees, ahead of the job's end, inputs whose only consumer has finished.
func (j *job) free(inputs []*node) {
	for _, n := range inputs {
		if s := j.stage(n); s.owner == j && n.blocks == nil {
			s.blocks.Clear()
		}
	}
}
