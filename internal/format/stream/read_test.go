package stream_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/format/csv"
	"github.com/rddsql/rddsql/internal/format/json"
	"github.com/rddsql/rddsql/internal/format/text"
	"github.com/rddsql/rddsql/internal/storage"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/vectest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, contents []byte) *storage.Reader {
	t.Helper()
	path, store := filepath.Join(t.TempDir(), "records"), storage.NewLocal()
	if err := os.WriteFile(path, contents, 0o600); err != nil {
		t.Fatal(err)
	}
	r := must(storage.Open(t.Context(), store, must(store.List(t.Context(), must(storage.Absolute(path)), nil))[0]))
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func readAll(t *testing.T, file format.File, r *storage.Reader, fields []vec.Field) (rows []string) {
	t.Helper()
	for split := range file.Splits() {
		err := file.Read(t.Context(), r, split, &format.Request{Fields: fields, Lines: true}, func(b *vec.Batch) error {
			rows = append(rows, vectest.Rows(b)...)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return rows
}

func TestCleanSplitsAgreeWithScreenedOnes(t *testing.T) {
	const records = 300
	inTurn := func(n int, do func(context.Context, int) error) (err error) {
		for i := 0; i < n && err == nil; i++ {
			err = do(t.Context(), i)
		}
		return err
	}
	for _, c := range []struct {
		newFormat      format.Constructor
		header, record string
	}{
		{csv.New, "id,note,price\n", "%d,\"é, \"\"%[1]d\"\"\nmore\",%[1]d.5\r\n"},
		{json.New, "", `{"id": %d, "note": {"tags": ["\u00e9\"", null]}, "price": %[1]d.5}` + "\n"},
		{text.New, "", "line %d, é\n"},
	} {
		contents := []byte(c.header)
		for i := range records {
			contents = fmt.Appendf(contents, c.record, i)
		}
		r, f := open(t, contents), must(c.newFormat(format.NewOptions(map[string]string{"splitSize": "1000"}), nil))
		file := must(f.Inspect(t.Context(), r, nil, inTurn))
		fields := must(f.Schema([]format.File{file}))
		read := func() []string {
			return slices.Concat(readAll(t, file, r, fields), readAll(t, file, r, fields[len(fields)-1:]))
		}
		checkers := file.(interface{ CountCheckers() *int }).CountCheckers()
		got := read()
		screened := *checkers
		file.(interface{ Distrust() }).Distrust()
		if want := read(); len(got) != 2*records || !slices.Equal(got, want) {
			t.Errorf("%q: %d trusted rows differ from %d screened ones", c.record, len(got), len(want))
		}
		if screened != 0 || *checkers != 2*len(file.Splits()) {
			t.Errorf("%q: %d reads were screened when clean, and %d when distrusted", c.record, screened, *checkers)
		}
	}
}
