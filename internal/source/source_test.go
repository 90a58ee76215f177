package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/storage"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/rdd"
)

func TestDirectories(t *testing.T) {
	files := newFiles(t, 2)
	for name, c := range map[string]struct {
		contents map[string]string
		want     string
	}{
		"reordered headers": {map[string]string{"a.csv": "id,n\n1,2\n", "b.csv": "n;new;id\n2,5;x;3\n", "c.csv": ""},
			"id bigint, n double precision, new text\n1|2|∅\n3|2.5|x"},
		"conflicts": {map[string]string{"a.json": `{"a":1,"s":{"x":1}}`, "b.json": `{"a":"x","s":{"y":2}}`},
			"a json, s struct<x: bigint, y: bigint>\n1|{\"x\":1,\"y\":null}\n\"x\"|{\"x\":null,\"y\":2}"},
		"headers in doubt": {map[string]string{"a.csv": "x,y\nz,w\n", "b.csv": "p,q\nr,s\n"}, `ERROR 22P04 file "t/b.csv"…"header"…`},
		"folders": {map[string]string{
			"m=01/city=a%2Fb 5%/d=2024-01-31/zip=007/f.log": "x", "m=12/city=__HIVE_DEFAULT_PARTITION__/f.log": "y", "_temporary/m=3/f.log": "z",
		}, "value text, m bigint, city text, d date, zip text\nx|1|a/b 5%|2024-01-31|007\ny|12|∅|∅|∅"},
		"compressed, no extension": {map[string]string{"part-0": compressed(gzip.NewWriter, "a,b\n1,x\n")}, "a bigint, b text\n1|x"},
		"folder and column":        {map[string]string{"k=1/f.json": `{"k":2}`}, "k bigint\n1\nNOTICE column \"k\" is both…"},
		"no extensions":            {map[string]string{"part-0": "", "part-1": `{"a":1}`}, "a bigint\n1"},
	} {
		dir := filepath.Join(t.TempDir(), "t")
		for name, content := range c.contents {
			write(t, dir, name, content)
		}
		if got := dump(files, Spec{Location: dir}); !matches(got, c.want) {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func TestGuessedFormatFollowsFiles(t *testing.T) {
	files, dir := newFiles(t, 1), t.TempDir()
	for _, e := range []example{
		{name: "a.csv", content: "n\n1\n", want: "n bigint\n1"},
		{name: "a.json", content: `{"n":2}`, want: "n bigint\n2"},
		{name: "a", content: ",price ($)\n0,3\n", want: "_c0 bigint, price ($) bigint\n0|3"},
		{name: "a", content: "sep=;\r\nn;m\r\n4;5\r\n", want: "n bigint, m bigint\n4|5"},
	} {
		path := write(t, dir, e.name, e.content)
		if got := dump(files, Spec{Location: dir}); got != e.want {
			t.Errorf("%s: got %q, want %q", e.name, got, e.want)
		}
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
	}
}

func TestColumnsSpeltInTwoCasesAreNoted(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a.csv", "id,total\n1,5\n")
	write(t, dir, "b.csv", "id,Total\n2,6\n")
	if got, want := dump(newFiles(t, 1), Spec{Location: dir}), "…\n1|5|∅\n2|∅|6\nNOTICE columns \"total\" and \"Total\"…"; !matches(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSeveralLocations(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a.log", "a")
	if got := dump(newFiles(t, 1), Spec{Location: write(t, dir, "b.log", "b"), More: []string{dir}}); got != "value text\nb\na" {
		t.Errorf("got %q", got)
	}
}

func TestBoundsPruneFolders(t *testing.T) {
	dir := t.TempDir()
	path := write(t, dir, "year=2023/f.csv", "\n7\n")
	write(t, dir, "year=2024/f.csv.gz", "\x1f\x8b")
	s := mustSnapshot(t, newFiles(t, 1), Spec{Location: dir, Columns: []vec.Field{field("year", vec.Int32Type), field("n", vec.Int32Type)}})
	fields := fieldsOf(s, "n", LineColumn, "year", FileColumn)
	rows, err := rowsOf(s, fields, format.Bound{Column: "year", Op: format.Less, Value: vec.IntOf(vec.Int32Type, 2024)})
	if want := []string{"7|2|2023|" + path}; err != nil || !slices.Equal(rows, want) {
		t.Errorf("got %q, %v; want %q", rows, err, want)
	}
	if _, err := rowsOf(s, fields); err == nil || !strings.Contains(err.Error(), "f.csv.gz") {
		t.Errorf("reading the damaged folder too gave %v", err)
	}
}

func originsOf(t *testing.T, s *Snapshot) []rdd.Origin {
	origins, err := s.Scan(fieldsOf(s), nil).Origins()
	if err != nil {
		t.Fatal(err)
	}
	return origins
}

// added counts the origins that are new.
func added(before, after []rdd.Origin) int {
	return len(slices.DeleteFunc(slices.Clone(after), func(o rdd.Origin) bool { return slices.Contains(before, o) }))
}

func appendTo(t testing.TB, path, text string) {
	f, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	if err == nil {
		_, err = f.WriteString(text)
		f.Close()
	}
	if err != nil {
		t.Error(err)
	}
}

func TestKeysFollowContents(t *testing.T) {
	files, dir, text := newFiles(t, 2), t.TempDir(), repeat(100, `{"a":1%03d}`+"\n")
	path := write(t, dir, "b.jsonl", text)
	spec := Spec{Location: dir, Options: options("splitSize=200")}
	last := originsOf(t, mustSnapshot(t, files, spec))
	for _, step := range []struct {
		name   string
		change func()
		want   int
	}{
		{"the same bytes again", func() { write(t, dir, "b.jsonl", text) }, 0},
		{"one digit", func() { write(t, dir, "b.jsonl", strings.Replace(text, "1050", "2050", 1)) }, 1},
		{"an append", func() { appendTo(t, path, `{"a":5}`) }, 1},
		{"a new file", func() { write(t, dir, "a.jsonl", `{"a":6}`) }, 1},
		{"a new column", func() { write(t, dir, "a.jsonl", `{"b":6}`) }, 7},
	} {
		step.change()
		now := originsOf(t, mustSnapshot(t, files, spec))
		if got := added(last, now); got != step.want {
			t.Errorf("%s changed %d of %d keys, want %d", step.name, got, len(now), step.want)
		}
		last = now
	}
}

func TestScanNeverMixesVersions(t *testing.T) {
	dir := t.TempDir()
	path := write(t, dir, "f.log", "a\nb\n")
	s := mustSnapshot(t, newFiles(t, 1), Spec{Location: path})
	appendTo(t, path, "c\n")
	if rows, err := rowsOf(s, fieldsOf(s)); err != nil || !slices.Equal(rows, []string{"a", "b"}) {
		t.Errorf("after an append, got %q, %v", rows, err)
	}
	write(t, dir, "f.log", "x\nb\n")
	if rows, err := rowsOf(s, fieldsOf(s)); !errors.Is(err, storage.ErrChanged) {
		t.Errorf("after a rewrite, got %q, %v", rows, err)
	}
}

func TestBusyLogCanBeRead(t *testing.T) {
	files, path := newFiles(t, 2), write(t, t.TempDir(), "f.log", strings.Repeat("line\n", 200_000))
	var stop atomic.Bool
	done := make(chan struct{})
	go func() {
		for !stop.Load() {
			appendTo(t, path, "line\n")
		}
		close(done)
	}()
	for range 5 {
		s, err := files.Snapshot(t.Context(), Spec{Location: path})
		if err == nil {
			err = rdd.Fill(t.Context(), s.Scan(fieldsOf(s), nil))
		}
		if err != nil {
			t.Error(err)
		}
	}
	stop.Store(true)
	<-done
}

func TestSmallFilesArePacked(t *testing.T) {
	files, dir := newFiles(t, 2), t.TempDir()
	var want []string
	for i := range 1500 {
		want = append(want, fmt.Sprint(i))
		write(t, dir, fmt.Sprintf("%04d.log", i), want[i])
	}
	s := mustSnapshot(t, files, Spec{Location: dir})
	before := originsOf(t, s)
	if rows, err := rowsOf(s, fieldsOf(s)); err != nil || !slices.Equal(rows, want) || len(before) > 15 {
		t.Errorf("got %d rows in %d partitions, %v", len(rows), len(before), err)
	}
	write(t, dir, "0700a.log", "new")
	if n := added(before, originsOf(t, mustSnapshot(t, files, Spec{Location: dir}))); n < 1 || n > 2 {
		t.Errorf("a new file changed %d packs", n)
	}
}

// countingStore counts the bytes that are read through it.
type countingStore struct {
	storage.Store
	read *atomic.Int64
}

type countingHandle struct {
	storage.Handle
	read *atomic.Int64
}

func (s countingStore) Open(ctx context.Context, file storage.File) (storage.Handle, error) {
	handle, err := s.Store.Open(ctx, file)
	return countingHandle{handle, s.read}, err
}

func (h countingHandle) ReadAt(p []byte, offset int64) (int, error) {
	h.read.Add(int64(len(p)))
	return h.Handle.ReadAt(p, offset)
}

func TestWhatIsLearntIsRemembered(t *testing.T) {
	const settle = 100 * time.Millisecond
	store, saved := countingStore{storage.NewLocal(), new(atomic.Int64)}, t.TempDir()
	text := "day;n\n" + strings.Repeat("31/01/2024;1,5\n", 300_000)
	spec := Spec{Location: write(t, t.TempDir(), "f.csv", text), Options: options("splitSize=1000000")}
	time.Sleep(settle)
	files := New(newFiles(t, 2).context, store, saved)
	first := mustSnapshot(t, files, spec)
	if first.files[0].listed.Unsettled {
		t.Skip("this file system's clock is coarse")
	}
	before := originsOf(t, first)

	store.read.Store(0)
	restarted := New(files.context, store, saved)
	if mustSnapshot(t, files, spec) != first || !slices.Equal(originsOf(t, mustSnapshot(t, restarted, spec)), before) || store.read.Load() != 0 {
		t.Errorf("an unchanged file cost %d bytes, or changed its keys", store.read.Load())
	}

	appendTo(t, spec.Location, "01/02/2024;2\n")
	time.Sleep(settle)
	s := mustSnapshot(t, restarted, spec)
	if read := store.read.Load(); read > int64(len(text))*3/2 {
		t.Errorf("an append cost %d bytes, where hashing takes %d", read, len(text))
	}
	if rows, err := rowsOf(s, fieldsOf(s)); err != nil || rows[0] != "2024-01-31|1.5" || rows[len(rows)-1] != "2024-02-01|2" {
		t.Errorf("after a restart, got %d rows, %v", len(rows), err)
	}
}

func TestSparkIsNotGivenFoldersInAnotherCase(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "Year=2024/f.json", `{"n": 1}`)
	for name, refused := range map[string]bool{"Year": false, "year": true} {
		columns := []vec.Field{{Name: "n", Type: vec.Int64Type}, {Name: name, Type: vec.Int64Type}}
		if _, err := mustSnapshot(t, newFiles(t, 1), Spec{Location: dir, Columns: columns}).Shared(); (err != nil) != refused {
			t.Errorf("column %q: %v", name, err)
		}
	}
}
