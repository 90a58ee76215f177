package expr

import (
	"slices"

	"github.com/rddsql/rddsql/internal/expr/cast"
	"github.com/rddsql/rddsql/internal/expr/compare"
	"github.com/rddsql/rddsql/internal/vec"
)

func (s *scope) operationOf(e Expr) operation {
	if !s.perRow && !s.env.Plain && !isInput(e) {
		if source := onlyStringInput(e); source != nil {
			return s.perEntry(e, source)
		}
	}
	switch e := e.(type) {
	case *Column:
		return s.column(e)
	case *Call:
		return s.call(e)
	case *Cast:
		return s.cast(e)
	case *Field:
		return s.field(e)
	case *In:
		return s.in(e)
	case *And:
		return s.logic(e.Terms, false)
	case *Or:
		return s.logic(e.Terms, true)
	case *Case:
		return s.choose(e)
	case *Coalesce:
		return s.coalesce(e)
	case *binding:
		s.define(e.Ref, s.compile(e.Value).get)
		return s.compile(e.Body).get
	}
	return s.refuse("cannot evaluate %s", String(e))
}

// constant repeats a value once, for as many rows as the scope has ever had.
func (s *scope) constant(value *vec.Vector) operation {
	repeated, view := value, value
	return func() (*vec.Vector, error) {
		if s.n > repeated.N {
			longer := new(vec.Vector)
			longer.Repeat(value, 0, max(s.n, min(2*repeated.N, vec.BatchRows)))
			repeated, view = longer, longer.Slice(0, s.n)
		}
		switch {
		case s.n == view.N:
		case view.Layout == vec.StructLayout:
			view = repeated.Slice(0, s.n)
		default:
			resizeView(view, s.n)
		}
		return view, nil
	}
}

func resizeView(view *vec.Vector, n int) {
	view.N = n
	view.Nulls, view.Bools, view.Spans, view.Codes = upTo(view.Nulls, n), upTo(view.Bools, n), upTo(view.Spans, n), upTo(view.Codes, n)
	view.Ints, view.Floats, view.Wides = upTo(view.Ints, n), upTo(view.Floats, n), upTo(view.Wides, n)
}

func upTo[T any](s []T, n int) []T { return s[:min(n, cap(s))] }

func (s *scope) call(e *Call) operation {
	f := e.Func
	if f.Kernel == nil && f.Specialize == nil {
		return s.refuse("%s is not a scalar function", f.Name)
	}
	args, vectors := s.compileAll(e.Args), make([]*vec.Vector, len(e.Args))
	kernel := f.Kernel
	var out vec.Vector
	return func() (_ *vec.Vector, err error) {
		if err := getFlat(vectors, args); err != nil {
			return nil, err
		}
		out.Reset(e.T, s.n)
		if !f.CalledOnNull && inheritNulls(&out, vectors) {
			out.ResetNull(e.T, s.n)
			return &out, nil
		}
		if kernel == nil {
			if kernel, err = f.Specialize(s.site(e)); err != nil {
				kernel = nil
				return nil, err
			}
		}
		return &out, kernel(&out, vectors)
	}
}

// site gives each call of a volatile function a seed of its own.
func (s *scope) site(e *Call) *Site {
	env := s.env
	if e.Func.Volatility == Volatile {
		env = env.ForPartition(once(env, e, func(ordinal int) int { return ordinal }))
	}
	return &Site{Args: e.Args, Result: e.T, Env: env}
}

// inheritNulls makes out NULL wherever an argument is, and reports whether that is everywhere.
func inheritNulls(out *vec.Vector, args []*vec.Vector) (all bool) {
	for _, arg := range args {
		switch {
		case arg.Nulls == nil:
		case out.Nulls == nil:
			out.Nulls = arg.Nulls[:out.N]
		default:
			nulls := out.MutableNulls()
			for i, null := range arg.Nulls[:len(nulls)] {
				nulls[i] = vec.Bit(nulls[i])|vec.Bit(null) != 0
			}
		}
	}
	if out.Layout == vec.StructLayout {
		for _, field := range out.Children {
			inheritNulls(field, []*vec.Vector{out})
		}
	}
	return out.Nulls != nil && !slices.Contains(out.Nulls, false)
}

func (s *scope) cast(e *Cast) operation {
	arg := s.compile(e.Arg)
	var out vec.Vector
	if cast.IsRelabel(e.Arg.Type(), e.T) {
		return func() (*vec.Vector, error) {
			v, err := arg.get()
			if err != nil {
				return nil, err
			}
			out = *v
			out.Type = e.T
			return &out, nil
		}
	}
	converter := e.converter(s.env)
	return func() (*vec.Vector, error) {
		v, err := arg.getFlat()
		if err != nil {
			return nil, err
		}
		return &out, converter.Convert(&out, v)
	}
}

func (s *scope) field(e *Field) operation {
	arg := s.compile(e.Arg)
	return func() (*vec.Vector, error) {
		v, err := arg.get()
		if err != nil {
			return nil, err
		}
		return v.Children[v.Type.FieldIndex(e.Name)], nil
	}
}

func (s *scope) in(e *In) operation {
	arg := s.compile(e.Arg)
	var set *compare.Set
	var scratch []uint64
	var out vec.Vector
	return func() (*vec.Vector, error) {
		v, err := arg.get()
		if err != nil {
			return nil, err
		}
		if set == nil {
			set = once(s.env, e, func(int) *compare.Set { return compare.NewSet(e.Values) })
		}
		out.Reset(vec.BoolType, s.n)
		out.Nulls, scratch = v.Nulls, set.Contains(out.Bools, v, scratch)
		if set.HasNull {
			nulls := out.MutableNulls()
			for i, found := range out.Bools {
				nulls[i] = nulls[i] || !found
			}
		}
		return &out, nil
	}
}
