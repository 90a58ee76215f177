package expr

import (
	"context"
	"sync"
	"time"

	"github.com/rddsql/rddsql/internal/expr/textform"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/vec"
)

// Env is all that an expression may read besides its input. It is fixed for a statement, so a
// recomputed partition holds the values that it held before.
type Env struct {
	// Context holds the time zone, the value of now() and the names of catalog objects.
	textform.Context
	// Seed decides the values of random functions.
	Seed uint64
	// Session is the engine's own, for the connection-aware functions that it adds to the table.
	Session any
	// Plain has plans, operators and expressions do without their fast paths, so that tests can
	// compare the two. It changes no answer.
	Plain bool

	// Task, if set, is the one that evaluates the expression.
	Task Waiter

	shared *sharedWork
}

// Waiter is a task that can give up its worker while it waits.
type Waiter interface {
	Context() context.Context
	Wait(wait func())
}

// Sleep waits until the time has passed or the statement is cancelled.
func (env *Env) Sleep(duration time.Duration) error {
	if env.Task == nil {
		return sqlerr.Unsupported("only a query can sleep")
	}
	ctx := env.Task.Context()
	env.Task.Wait(func() {
		select {
		case <-time.After(duration):
		case <-ctx.Done():
		}
	})
	return context.Cause(ctx)
}

// sharedWork is what the tasks of a statement work out once for all of them.
type sharedWork struct {
	mu      sync.Mutex
	results map[any]any
}

// NewEnv returns the environment of a statement.
func NewEnv(zone *time.Location, now time.Time, seed uint64) *Env {
	return &Env{Context: textform.Context{Zone: zone, Now: now}, Seed: seed, shared: new(sharedWork)}
}

// ForPartition returns the environment to compile with in the task that computes a partition.
// Each partition draws random numbers of its own, and the same ones at every attempt.
func (env *Env) ForPartition(partition int) *Env {
	task := *env
	task.Seed = vec.Mix(vec.Mix(env.Seed) + uint64(partition))
	return &task
}

// once returns what the statement's tasks share for e, creating it on the first call.
func once[T any](env *Env, e Expr, create func(ordinal int) T) T {
	if env.shared == nil {
		return create(0)
	}
	env.shared.mu.Lock()
	defer env.shared.mu.Unlock()
	if known, ok := env.shared.results[workKey[T]{e}]; ok {
		return known.(T)
	}
	if env.shared.results == nil {
		env.shared.results = make(map[any]any)
	}
	created := create(len(env.shared.results))
	env.shared.results[workKey[T]{e}] = created
	return created
}

type workKey[T any] struct{ e Expr }
