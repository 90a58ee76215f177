package rdd

import (
	"runtime"

	"github.com/rddsql/rddsql/internal/block"
)

// ShuffleSpec describes an exchange of elements between partitions.
type ShuffleSpec[T, U any] struct {
	Name   string
	Detail func() string
	// Partitions is the number of buckets, and so of the result's partitions.
	Partitions  int
	Partitioner Partitioner
	Codec       Codec[U]
	// Dependencies lists what Map reads besides its input.
	Dependencies []Dependency
	// Map reads one partition of the parent and gives write owned elements. An
	// attempt may cut them up differently, but must put the same data in each bucket.
	Map func(t *Task, input Input[T], write func(bucket int, owned U) error) error
	// Keep makes the outputs serve later jobs too, until the dataset is
	// unreachable. Otherwise they are freed no later than the end of each job.
	Keep bool
}

// Shuffle returns the dataset whose partition p is bucket p of every map
// output, in the order of the parent's partitions and then of writing. Outputs
// are handed over by reference, and go to disk when memory is short.
func Shuffle[T, U any](parent *RDD[T], spec ShuffleSpec[T, U]) *RDD[U] {
	c := parent.Context()
	outputs := c.newNode(Shuffled, spec.Name, parent.Partitions(), append([]Dependency{parent}, spec.Dependencies...))
	outputs.detail = spec.Detail
	outputs.fill = func(t *Task, p int, claim *block.Claim) (*block.Pin, error) {
		w := block.NewWriter(claim, spec.Codec, spec.Partitions)
		defer w.Close()
		if err := spec.Map(t, parent.input(t, p), w.Append); err != nil {
			return nil, err
		}
		return w.Commit()
	}
	if spec.Keep {
		outputs.keep(c.workingSet(spec.Name))
	}
	read := New(c, Spec[U]{
		Name:         "ShuffleRead",
		Partitions:   spec.Partitions,
		Partitioner:  spec.Partitioner,
		Dependencies: []Dependency{edge{parent: outputs, all: true}},
		Compute: func(t *Task, bucket int, emit func(U) error) error {
			if err := t.demand(outputs); err != nil {
				return err
			}
			for p := range outputs.partitions {
				if err := readStage(t, outputs, spec.Codec, p, bucket, emit); err != nil {
					return err
				}
			}
			return nil
		},
	})
	outputs.record.notes.Estimate = parent.Notes().Estimate
	read.Notes().Estimate = parent.Notes().Estimate
	return read
}

// keep gives n blocks that live until it is unreachable.
func (n *node) keep(blocks *block.Set) {
	n.blocks = blocks
	runtime.AddCleanup(n, (*block.Set).Close, blocks)
}

// demand runs a whole stage in parallel if it was not prepared, as behind a Lazy dependency.
func (t *Task) demand(n *node) (err error) {
	if n.partitions > 1 && !t.job.stage(n).blocks.Has(n.key(n.partitions-1)) {
		t.Wait(func() { err = t.job.runStage(n, upTo(n.partitions)) })
	}
	return err
}

// Materialize returns parent computed once per job, in parallel and before its
// consumers start, however often they read it.
func Materialize[T any](parent *RDD[T], codec Codec[T]) *RDD[T] {
	n := parent.Context().newNode(Materialized, "Materialize", parent.Partitions(), []Dependency{parent})
	n.partitioner = parent.Partitioner()
	n.record.notes.Estimate = parent.Notes().Estimate
	n.fill = func(t *Task, p int, claim *block.Claim) (*block.Pin, error) {
		w := block.NewWriter(claim, codec, 1)
		defer w.Close()
		if err := parent.Iterate(t, p, func(value T) error { return w.Append(0, codec.Clone(value)) }); err != nil {
			return nil, err
		}
		return w.Commit()
	}
	return &RDD[T]{node: n, compute: func(t *Task, p int, emit func(T) error) error {
		return readStage(t, n, codec, p, 0, emit)
	}}
}
