package storage

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rddsql/rddsql/internal/sqlerr"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func makeTree(t *testing.T, names ...string) string {
	dir := t.TempDir()
	for _, name := range names {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600))
	}
	return dir
}

// listed returns the names below dir that a location gives, or its error's code.
func listed(t *testing.T, store Store, dir, location string) string {
	absolute, err := Absolute(dir + "/" + location)
	must(t, err)
	files, err := store.List(t.Context(), absolute, nil)
	if err != nil {
		return string(sqlerr.From(err).Code)
	}
	var names []string
	for _, f := range files {
		names = append(names, strings.TrimPrefix(f.Path, dir+"/"))
	}
	return strings.Join(names, " ")
}

func TestLocalListing(t *testing.T) {
	dir := makeTree(t, "a.csv", "b.json", "x[1].csv", "_SUCCESS", ".swp", "d/c.csv", "d/_tmp/e.csv", "d/_k=1/f.csv")
	must(t, os.Symlink(dir+"/d", dir+"/d/loop"))
	for location, want := range map[string]string{
		"": "a.csv b.json d/_k=1/f.csv d/c.csv x[1].csv", "*.csv": "a.csv x[1].csv", "x[1].csv": "x[1].csv",
		"**/[!x].csv": "a.csv d/_k=1/f.csv d/c.csv", "{a,b}.*": "a.csv b.json", "?": "d/_k=1/f.csv d/c.csv",
		"_SUCCESS": "_SUCCESS", "d/_t*": "d/_tmp/e.csv", "*.txt": "58P01", "none": "58P01", "[": "22023",
	} {
		if got := listed(t, NewLocal(), dir, location); got != want {
			t.Errorf("%q: got %q, want %q", location, got, want)
		}
	}
}

func TestLocalConfinement(t *testing.T) {
	dir := makeTree(t, "in/a", "in/sub/b", "inner/c", "out/secret", "one/file", "one/other", "glob/a.csv", "glob/b.txt")
	must(t, os.Symlink(dir+"/out/secret", dir+"/in/sub/link"))
	must(t, os.Symlink(dir+"/out", dir+"/in/_door"))
	must(t, os.Symlink(dir+"/in/a", dir+"/in/alias"))
	store, err := NewConfined([]string{dir + "/in", dir + "/one/file", dir + "/glob/*.csv"})
	must(t, err)
	const denied = "42501"
	for location, want := range map[string]string{
		"in/a*": "in/a in/alias", "one/file": "one/file", "glob/*.csv": "glob/a.csv", "in/none": "58P01",
		"in/../out/secret": denied, "in/sub": denied, "in/sub/link": denied, "in/_door/*": denied, "in/_door/none": denied,
		"inner": denied, "one/other": denied, "glob/b.txt": denied, "glob": denied, "*/a": denied, "out/none": denied,
	} {
		if got := listed(t, store, dir, location); got != want {
			t.Errorf("%q: got %q, want %q", location, got, want)
		}
	}

	files, err := store.List(t.Context(), dir+"/in/a", nil)
	must(t, err)
	must(t, os.Remove(dir+"/in/a"))
	must(t, os.Symlink(dir+"/out/secret", dir+"/in/a"))
	if _, err := store.Open(t.Context(), files[0]); err == nil || sqlerr.From(err).Code != denied {
		t.Errorf("opening a file that became a link gave %v", err)
	}
}

func TestReaderKeepsToItsVersion(t *testing.T) {
	path, store := filepath.Join(t.TempDir(), "f"), NewLocal()
	text := strings.Repeat("0123456789", digestBlock/4)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	time.Sleep(fineTick)
	files, err := store.List(t.Context(), path, nil)
	must(t, err)
	hashed, err := Fingerprint(t.Context(), store, files[0], false)
	must(t, err)
	read := func(file File, offset int) error {
		r, err := Open(t.Context(), store, file)
		must(t, err)
		defer r.Close()
		p := make([]byte, 10)
		if _, err = r.ReadAt(p, int64(offset)); err == nil && string(p) != text[offset:offset+10] {
			t.Errorf("read %q at %d", p, offset)
		}
		return err
	}

	must(t, os.WriteFile(path, []byte(text+"more"), 0o600))
	must(t, read(hashed, len(text)-10))
	must(t, read(hashed, digestBlock-3))
	if err := read(files[0], 0); !errors.Is(err, ErrChanged) {
		t.Errorf("without a digest, an append gave %v", err)
	}
	if _, err := Fingerprint(t.Context(), store, files[0], false); !errors.Is(err, ErrChanged) {
		t.Errorf("hashing a grown file gave %v", err)
	}
	for _, more := range []int{4, digestBlock / 2, 2 * digestBlock} {
		must(t, os.WriteFile(path, []byte(strings.Repeat("x", more)+text), 0o600))
		longer, err := Fingerprint(t.Context(), store, files[0], true)
		if must(t, err); longer.Size != int64(more+len(text)) {
			t.Errorf("a file rewritten with %d bytes was cut to %d", more+len(text), longer.Size)
		}
		r, err := Open(t.Context(), store, longer)
		must(t, err)
		_, err = r.ReadAt(make([]byte, longer.Size), 0)
		must(t, errors.Join(err, r.Close()))
	}

	must(t, os.WriteFile(path, []byte("X"+text[1:]), 0o600))
	must(t, os.Chtimes(path, time.Time{}, time.Unix(0, hashed.Modified)))
	if err := read(hashed, 0); !errors.Is(err, ErrChanged) {
		t.Errorf("a rewrite to the same size and time gave %v", err)
	}
	must(t, os.Remove(path))
	if _, err := Open(t.Context(), store, hashed); !errors.Is(err, ErrChanged) {
		t.Errorf("a deletion gave %v", err)
	}
}
