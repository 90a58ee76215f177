package engine

import (
	"context"
	"strings"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/expr/agg"
	"github.com/rddsql/rddsql/internal/guard"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/structs"
	"github.com/rddsql/rddsql/internal/vec"
)

// RegisterScalar adds a function that is called with each row, until the statement is canceled.
func RegisterScalar[A, R any](e *Engine, name string, call func(A) (R, error)) error {
	return registerKernel(e, name, func(ctx context.Context, args []A) (results []R, err error) {
		results = make([]R, len(args))
		for i := 0; i < len(args) && err == nil; i++ {
			if err = ctx.Err(); err == nil {
				results[i], err = call(args[i])
			}
		}
		return results, err
	})
}

// RegisterVector adds a scalar function that is called with many rows at once.
func RegisterVector[A, R any](e *Engine, name string, call func([]A) ([]R, error)) error {
	return registerKernel(e, name, func(_ context.Context, args []A) ([]R, error) { return call(args) })
}

func registerKernel[A, R any](e *Engine, name string, call func(context.Context, []A) ([]R, error)) error {
	s, err := structs.NewSignature[A, R]()
	if err != nil {
		return err
	}
	specialize := func(site *expr.Site) (expr.Kernel, error) {
		read, ctx := s.Reader(), context.Background()
		if site.Env != nil && site.Env.Task != nil {
			ctx = site.Env.Task.Context()
		}
		var inputs []A
		return func(out *vec.Vector, args []*vec.Vector) (err error) {
			rows := out.N
			var results []R
			if inputs, err = read(inputs[:0], args, 0, rows); err != nil {
				return err
			} else if len(inputs) > 0 {
				err = guard.Run(func() (err error) { results, err = call(ctx, inputs); return err })
			}
			if err != nil {
				return errFromGo(name, err)
			} else if len(results) != len(inputs) {
				return sqlerr.New(sqlerr.ExternalRoutineException, "function %s returned %d results for %d rows", name, len(results), len(inputs))
			}
			out.Reset(s.Result, 0)
			for row := range rows {
				if s.Skips(args, row) {
					out.AppendNull()
				} else {
					s.Append(out, &results[0])
					results = results[1:]
				}
			}
			return nil
		}, nil
	}
	return e.register(&expr.Function{Name: name, Args: s.Params, Result: s.Result, CalledOnNull: true, Specialize: specialize})
}

// RegisterAggregate adds an aggregate that is called with all the rows of a group.
func RegisterAggregate[A, R any](e *Engine, name string, call func([]A) (R, error)) error {
	s, err := structs.NewSignature[A, R]()
	if err != nil {
		return err
	}
	accumulator := func(expr.AggregateSpec) expr.Accumulator {
		read := s.Reader()
		var group []A
		return agg.Collect(s.Params, func(spans []vec.Span, columns []*vec.Vector, out *vec.Vector) (err error) {
			out.Reset(s.Result, 0)
			for _, span := range spans {
				if group, err = read(group[:0], columns, int(span.Start), int(span.End())); err != nil {
					return err
				} else if len(group) == 0 {
					out.AppendNull()
					continue
				}
				var result R
				if err := guard.Run(func() (err error) { result, err = call(group); return err }); err != nil {
					return errFromGo(name, err)
				}
				s.Append(out, &result)
			}
			return nil
		})
	}
	return e.register(&expr.Function{Name: name, Class: expr.Aggregate, Args: s.Params, Result: s.Result, CalledOnNull: true, NewAccumulator: accumulator})
}

func errFromGo(name string, err error) error {
	return sqlerr.New(sqlerr.ExternalRoutineException, "function %s: %w", name, err)
}

// register refuses a name that is taken, since caches hold what the function of that name gave.
func (e *Engine) register(f *expr.Function) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if f.Name = strings.ToLower(f.Name); f.Name == "" || e.functions.Load().Lookup(f.Name) != nil {
		return sqlerr.New(sqlerr.DuplicateFunction, "function %q already exists", f.Name)
	}
	e.functions.Store(e.functions.Load().With(f))
	return nil
}
