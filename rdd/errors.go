package rdd

import (
	"context"
	"errors"

	"github.com/rddsql/rddsql/internal/guard"
)

// maxAttempts bounds the tries of a task that keeps failing.
const maxAttempts = 4

// Permanent marks an error that trying again cannot cure. So are those with a
// SQLState method, panics, and [ErrOutOfMemory]. Others fail a job on the fourth attempt.
func Permanent(err error) error {
	if err == nil || !retriable(err) {
		return err
	}
	return permanent{err}
}

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

type sqlError interface {
	error
	SQLState() string
}

func retriable(err error) bool {
	return !is[permanent](err) && !is[sqlError](err) && !is[*PanicError](err) &&
		!errors.Is(err, ErrOutOfMemory) &&
		!errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// PanicError is the error of a job in which a task panicked. Its fields are the panic's Value,
// which it wraps if that is an error, and the Stack as bytes.
type PanicError = guard.PanicError

// errExited fails a job whose task neither returned nor panicked, as after t.Fatal in a test.
var errExited = Permanent(errors.New("a task called runtime.Goexit"))
