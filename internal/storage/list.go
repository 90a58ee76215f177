package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rddsql/rddsql/internal/sqlerr"
)

// entriesPerTask is how many names of a directory one goroutine looks up.
const entriesPerTask = 256

// List implements Store.
func (l *Local) List(ctx context.Context, location string, enter Enter) ([]File, error) {
	if location == standardInput {
		return l.spool(location)
	}
	glob, err := localGlob(location)
	if err != nil {
		return nil, err
	}
	resolved := resolve(glob.Base)
	if !l.guard.allows(resolved, true) {
		return nil, NotAllowed(location)
	}
	w := &walk{guard: l.guard, glob: glob, enter: enter, started: time.Now()}
	info, err := os.Stat(glob.Base)
	switch {
	case err != nil:
		return nil, fileError(location, err)
	case info.IsDir():
	case glob.Base != location:
		return nil, NoMatch(location)
	case info.Mode().IsRegular():
		return []File{w.file(location, "", info)}, nil
	default:
		return l.spool(location)
	}
	w.group, w.ctx = errgroup.WithContext(ctx)
	w.group.SetLimit(2 * runtime.GOMAXPROCS(0))
	w.group.Go(func() error { return w.read(&directory{path: glob.Base, resolved: resolved}) })
	if err := w.group.Wait(); err != nil {
		return nil, err
	}
	if len(w.files) == 0 && glob.Base != location && !w.skipped.Load() {
		return nil, NoMatch(location)
	}
	slices.SortFunc(w.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return w.files, nil
}

// NoMatch returns the error for a glob that selects nothing.
func NoMatch(location string) error {
	return sqlerr.New(sqlerr.UndefinedFile, "no file matches %q", location)
}

// walk lists a tree in parallel.
type walk struct {
	ctx     context.Context
	group   *errgroup.Group
	guard   *guard
	glob    Glob
	enter   Enter
	started time.Time
	skipped atomic.Bool

	mu    sync.Mutex
	files []File
}

type directory struct {
	parent         *directory
	path, resolved string
	names          []string
}

func (w *walk) file(path, folders string, info fs.FileInfo) File {
	version := versionOf(info)
	return File{Path: path, Folders: folders, Version: version, Unsettled: unsettled(version, w.started)}
}

// fork runs task on another goroutine if one is free, and otherwise on this one.
func (w *walk) fork(task func() error) error {
	if w.group.TryGo(task) {
		return nil
	}
	return task()
}

func (w *walk) read(dir *directory) error {
	for above := dir.parent; above != nil; above = above.parent {
		if above.resolved == dir.resolved {
			return nil // a link back up the tree: its files are listed already
		}
	}
	f, err := w.guard.open(dir.path, true)
	if errors.Is(err, fs.ErrNotExist) {
		return Changed(dir.path)
	}
	if err != nil {
		return fileError(dir.path, err)
	}
	names, err := f.Readdirnames(0)
	if err := errors.Join(err, f.Close()); err != nil {
		return fileError(dir.path, err)
	}
	for part := range slices.Chunk(names, entriesPerTask) {
		if err := w.fork(func() error { return w.visit(dir, part) }); err != nil {
			return err
		}
	}
	return w.ctx.Err()
}

func (w *walk) visit(dir *directory, entries []string) error {
	files := make([]File, 0, len(entries))
	folders := strings.Join(dir.names, "/")
	names := append(slices.Clone(dir.names), "")
	for _, name := range entries {
		if names[len(names)-1] = name; !w.glob.Reaches(names) {
			continue
		}
		path := filepath.Join(dir.path, name)
		resolved, info, err := w.follow(path, filepath.Join(dir.resolved, name))
		switch {
		case err != nil:
			return err
		case info.IsDir() && w.enter != nil && !w.enter(strings.Join(names, "/")):
			w.skipped.Store(true)
		case info.IsDir():
			child := &directory{parent: dir, path: path, resolved: resolved, names: slices.Clone(names)}
			if err := w.fork(func() error { return w.read(child) }); err != nil {
				return err
			}
		case !info.Mode().IsRegular() || !w.glob.Selects(names):
		case !w.guard.allows(resolved, false):
			return NotAllowed(path)
		default:
			files = append(files, w.file(path, folders, info))
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files = append(w.files, files...)
	return w.ctx.Err()
}

// follow looks up a directory's entry, through a symbolic link if it is one.
func (w *walk) follow(path, resolved string) (string, fs.FileInfo, error) {
	info, err := os.Lstat(resolved)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil, Changed(path) // it may have been renamed to a name that we did not see
	}
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if resolved = resolve(resolved); !w.guard.allows(resolved, true) {
			return "", nil, NotAllowed(path)
		}
		info, err = os.Stat(resolved)
	}
	if err != nil {
		return "", nil, fileError(path, err)
	}
	return resolved, info, nil
}
