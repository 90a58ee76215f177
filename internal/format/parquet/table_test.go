package parquet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/format/output"
	"github.com/rddsql/rddsql/internal/storage"
	"github.com/rddsql/rddsql/internal/vec"
)

// table is one open file.
type table struct {
	ctx    context.Context
	reader *storage.Reader
	file   format.File
	fields []vec.Field
}

func openTable(t testing.TB, path string, options map[string]string) (*table, error) {
	t.Helper()
	store := storage.NewLocal()
	path, err := storage.Absolute(path)
	if err != nil {
		t.Fatal(err)
	}
	listing, err := store.List(t.Context(), path, nil)
	if err != nil {
		t.Fatal(err)
	}
	return openListed(t, store, listing[0], options)
}

func openListed(t testing.TB, store storage.Store, listed storage.File, options map[string]string) (*table, error) {
	t.Helper()
	reader, err := storage.Open(t.Context(), store, listed)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reader.Close() })
	f, err := New(format.NewOptions(options), nil)
	if err != nil {
		t.Fatal(err)
	}
	inspected, err := f.Inspect(t.Context(), reader, nil, nil)
	if err != nil {
		return nil, err
	}
	fields, err := f.Schema([]format.File{inspected})
	return &table{ctx: t.Context(), reader: reader, file: inspected, fields: fields}, err
}

func (t *table) scan(request *format.Request, emit func(*vec.Batch) error) error {
	for i := range t.file.Splits() {
		if err := t.file.Read(t.ctx, t.reader, i, request, emit); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) rows(request *format.Request) (rows []string, err error) {
	err = t.scan(request, func(b *vec.Batch) error {
		rows = append(rows, spellRows(b)...)
		return nil
	})
	return rows, err
}

func mustOpen(t testing.TB, path string) *table {
	t.Helper()
	opened, err := openTable(t, path, nil)
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

// memory is a store of one file.
type memory []byte

func (m memory) List(context.Context, string, storage.Enter) ([]storage.File, error) {
	return []storage.File{{Path: "memory.parquet", Version: storage.Version{Size: int64(len(m))}}}, nil
}

func (m memory) Open(context.Context, storage.File) (storage.Handle, error) { return m, nil }
func (m memory) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(m).ReadAt(p, offset)
}
func (memory) Close() error { return nil }

func (m memory) open(t testing.TB) (*table, error) {
	listing, _ := m.List(t.Context(), "", nil)
	return openListed(t, m, listing[0], nil)
}

// encode returns rows as a file whose columns are named c0, c1 and so on.
func encode(t testing.TB, rows *vec.Batch, groupRows int, options map[string]string) memory {
	t.Helper()
	spec := output.Spec{Name: "parquet", Options: format.NewOptions(options)}
	for i, column := range rows.Columns {
		spec.Fields = append(spec.Fields, vec.Field{Name: fmt.Sprint("c", i), Type: column.Type})
	}
	f, err := output.New(spec)
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	joiner, err := f.Start(&file)
	if err != nil {
		t.Fatal(err)
	}
	err = rows.Emit(groupRows, func(b *vec.Batch) error {
		piece, err := f.Encode(b)
		if err != nil {
			return err
		}
		return joiner.Append(piece)
	})
	if err := errors.Join(err, joiner.Finish()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func writeFile(t testing.TB, path string, rows *vec.Batch, groupRows int, options map[string]string) {
	t.Helper()
	if err := os.WriteFile(path, encode(t, rows, groupRows, options), 0o600); err != nil {
		t.Fatal(err)
	}
}

var (
	pointType = vec.StructOf(vec.Field{Name: "y", Type: vec.Int32Type}, vec.Field{Name: "x y", Type: vec.ArrayOf(vec.TextType)})
	allTypes  = []*vec.Type{
		vec.BoolType, vec.Int16Type, vec.Int32Type, vec.Int64Type, vec.Float32Type, vec.Float64Type,
		vec.DecimalOf(9, 2), vec.DecimalOf(18, 0), vec.DecimalOf(38, 10), vec.TextType, vec.ByteaType, vec.DateType, vec.TimeType,
		vec.TimestampType, vec.TimestampTZType, vec.UUIDType, vec.JSONType, pointType, vec.ArrayOf(pointType),
		vec.ArrayOf(vec.ArrayOf(vec.BoolType)), vec.MapOf(vec.TextType, vec.StructOf(vec.Field{Name: "p", Type: pointType})),
	}
)

func randomRows(r *rand.Rand, n int) *vec.Batch {
	rows := vec.NewBatch(allTypes)
	for _, column := range rows.Columns {
		nulls := []float64{0, 0.2, 0.9}[r.IntN(3)]
		for range n {
			appendRandom(r, column, nulls)
		}
	}
	rows.N = n
	return rows
}

func appendRandom(r *rand.Rand, v *vec.Vector, nulls float64) {
	number := r.Int64N(20_000) - 10_000
	switch t := v.Type; {
	case r.Float64() < nulls:
		v.AppendNull()
	case t.Kind == vec.Bool:
		v.AppendBool(number > 0)
	case t.IsFloat():
		v.AppendFloat([]float64{float64(number) / 4, float64(number), math.NaN(), math.Inf(-1), math.Copysign(0, -1), 0}[r.IntN(6)])
	case t.MayBeWide():
		v.AppendWide(vec.Mul64(number, r.Int64()>>r.IntN(64)))
	case t.Kind == vec.Time:
		v.AppendInt(r.Int64N(vec.MicrosPerDay))
	case t.Kind == vec.UUID:
		v.AppendText(fmt.Sprintf("%016x", r.Uint64()))
	case t.Kind == vec.JSON:
		v.AppendText(fmt.Sprintf("[%d]", number))
	case v.Layout == vec.StringLayout:
		v.AppendText(strings.Repeat(fmt.Sprint("é", number), r.IntN(4)*r.IntN(20)))
	case t.Kind == vec.Struct:
		for _, field := range v.Children {
			appendRandom(r, field, nulls)
		}
		v.AppendStruct()
	case v.Layout == vec.ListLayout:
		elements, start := v.Children[0], v.Children[0].N
		for i := range r.IntN(4) {
			if t.Kind == vec.Array {
				appendRandom(r, elements, nulls)
				continue
			}
			elements.Children[0].AppendText(fmt.Sprint(i))
			appendRandom(r, elements.Children[1], nulls)
			elements.AppendStruct()
		}
		v.AppendList(start)
	default:
		v.AppendInt(number)
	}
}
