// Package guard keeps a panic in a user's function from ending the process.
package guard

import (
	"fmt"
	"runtime/debug"
)

// PanicError holds the value of a panic, and the stack of the goroutine that raised it.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("a task panicked: %v", e.Value) }

// Unwrap returns the panic's value, if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// Run turns a panic in run into a *PanicError.
func Run(run func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: value, Stack: debug.Stack()}
		}
	}()
	return run()
}
