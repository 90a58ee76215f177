package source

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/storage"
	"github.com/rddsql/rddsql/rdd"
)

// table is what is remembered for one Spec.
type table struct {
	files  *Files
	spec   Spec
	key    string
	naming *naming
	// turn is held while files are inspected, so that concurrent statements share the work.
	turn chan struct{}
	// latest is the last snapshot of all the files, and narrowed the last that left folders out.
	latest, narrowed atomic.Pointer[Snapshot]
	// learnt belongs to whoever holds turn. Remembered is the number of its files.
	learnt     *learnt
	remembered atomic.Int64
}

// file is one version of a file, inspected.
type file struct {
	listed storage.File
	layout format.File
	// damage is why layout is nil.
	damage error

	mu sync.Mutex
	// digest and hashes, one for each split, are filled when first needed.
	digest storage.Digest
	hashes []storage.Hash
}

// is reports whether a listing shows that the file is as it was.
func (f *file) is(listed storage.File) bool {
	return f.layout != nil && !f.listed.Unsettled && f.listed.Path == listed.Path && f.listed.Version == listed.Version
}

func (f *file) open(ctx context.Context, store storage.Store) (*storage.Reader, error) {
	version := f.listed
	f.mu.Lock()
	version.Digest = f.digest
	f.mu.Unlock()
	return storage.Open(ctx, store, version)
}

// snapshot lists the table, all of it if prune is nil.
func (t *table) snapshot(ctx context.Context, prune *pruner, growing bool) (*Snapshot, error) {
	listing, err := t.list(ctx, prune)
	if err != nil {
		return nil, err
	}
	pruned, kept := prune.result(), &t.latest
	if len(pruned.skipped) > 0 {
		kept = &t.narrowed
	}
	if last := kept.Load(); last != nil && slices.EqualFunc(last.files, listing, (*file).is) && slices.Equal(last.pruning.skipped, pruned.skipped) {
		return last, nil
	}
	if err := t.confirm(ctx, listing, prune, growing); err != nil {
		return nil, err
	}
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	s := &Snapshot{table: t, folders: readFolders(t.naming, listing, pruned.skipped), pruning: pruned}
	if err := s.chooseFormat(ctx, listing); err != nil {
		return nil, err
	}
	err = s.inspect(ctx, listing, growing)
	if t.learn(s); err != nil {
		return nil, err
	}
	if growing { // what was taken for growth may have been another file
		if err := t.confirm(ctx, listing, prune, growing); err != nil {
			return nil, err
		}
	}
	if err := s.describe(); err != nil {
		return nil, err
	}
	kept.Store(s)
	return s, nil
}

// learn remembers the files that s got through. Only a whole listing shows which others are gone.
func (t *table) learn(s *Snapshot) {
	known := s.learnt
	if len(s.pruning.skipped) == 0 || len(known.byPath) > maxRemembered {
		known.byPath = make(map[string]*file, len(s.files))
	}
	known.add(s.files)
	t.learnt = known
	t.remembered.Store(int64(len(known.byPath)))
}

func (t *table) list(ctx context.Context, prune *pruner) ([]storage.File, error) {
	var enter storage.Enter
	if prune != nil {
		enter = prune.enter
	}
	if len(t.spec.More) == 0 {
		return t.files.store.List(ctx, t.spec.Location, enter)
	}
	var all []storage.File
	seen := map[string]bool{}
	for _, location := range append([]string{t.spec.Location}, t.spec.More...) {
		files, err := t.files.store.List(ctx, location, enter)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			if !seen[f.Path] {
				all, seen[f.Path] = append(all, f), true
			}
		}
	}
	return all, nil
}

// confirm lists again. A listing takes time, and could pair one file's old version with another's
// new one; two that agree show a state that really existed between them. With growing set, files
// may have arrived or grown since.
func (t *table) confirm(ctx context.Context, listing []storage.File, prune *pruner, growing bool) error {
	if len(listing) == 1 && listing[0].Path == t.spec.Location && len(t.spec.More) == 0 {
		return nil
	}
	again, err := t.list(ctx, prune)
	if err != nil {
		return err
	}
	versions := make(map[string]storage.Version, len(again))
	for _, f := range again {
		versions[f.Path] = f.Version
	}
	for _, before := range listing {
		if now := versions[before.Path]; now != before.Version && (!growing || now.Inode != before.Inode || now.Size <= before.Size) {
			return storage.Changed(before.Path)
		}
	}
	if len(again) > len(listing) && !growing {
		return storage.Changed(t.spec.Location)
	}
	return nil
}

// chooseFormat keeps the last snapshot's Format if it can, and with it what is known of the files.
func (s *Snapshot) chooseFormat(ctx context.Context, listing []storage.File) (err error) {
	spec, last := s.table.spec, s.table.latest.Load()
	switch s.Format = spec.Format; {
	case spec.Format != "":
	case last != nil && !slices.ContainsFunc(listing, func(f storage.File) bool { return f.Size > 0 }):
		s.Format = last.Format
	default:
		if s.Format, err = guess(ctx, s.table.files.store, spec.Location, listing); err != nil {
			return err
		}
	}
	if s.learnt = s.table.learnt; s.learnt != nil && s.learnt.format == s.Format {
		return nil
	}
	if s.learnt, err = newLearnt(s.table, s.Format); err != nil {
		return err
	}
	s.learnt.add(s.recall())
	return nil
}

// inspect sets s.files to those of the listing, in one job over the ones that are new or changed.
func (s *Snapshot) inspect(ctx context.Context, listing []storage.File, growing bool) error {
	known := s.learnt.byPath
	s.files = make([]*file, len(listing))
	var pending []int
	for i, listed := range listing {
		if s.files[i] = known[listed.Path]; s.files[i] == nil || !s.files[i].is(listed) {
			pending = append(pending, i)
		}
	}
	return s.table.files.forEach(ctx, "Inspect files", len(pending), func(t *rdd.Task, n int) error {
		listed := listing[pending[n]]
		f, err := s.inspectFile(t, listed, known[listed.Path], growing)
		if err != nil && listed.Folders != "" && len(s.folders.names) > 0 && t.Context().Err() == nil && !errors.Is(err, storage.ErrChanged) {
			f, err = &file{listed: listed, damage: err}, nil // a query may rule its folder out
		}
		if err == nil {
			s.files[pending[n]] = f
		}
		return err
	})
}

func (s *Snapshot) inspectFile(t *rdd.Task, listed storage.File, before *file, growing bool) (*file, error) {
	ctx, store := t.Context(), s.table.files.store
	var previous format.File
	if before != nil {
		previous = before.layout
	}
	if before != nil && !before.listed.Unsettled && before.listed.Version == listed.Version {
		listed.Digest = before.listed.Digest
	}
	reader, err := s.learnt.readerIn(listed.Folders)
	if err != nil {
		return nil, sqlerr.From(err).WithDetail("File %q would have to hold each declared column that its folders do not give.", listed.Path)
	}
	if _, surveys := reader.(format.Surveyor); surveys || listed.Unsettled {
		if listed, err = storage.Fingerprint(ctx, store, listed, growing); err != nil {
			return nil, err
		}
	}
	r, err := storage.Open(ctx, store, listed)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	layout, err := reader.Inspect(ctx, r, previous, func(n int, do func(context.Context, int) error) error {
		return t.Parallel(n, func(t *rdd.Task, i int) error {
			if err := t.Check(); err != nil {
				return err
			}
			return do(t.Context(), i)
		})
	})
	return &file{listed: listed, layout: layout, digest: listed.Digest}, err
}

// forEach runs do for each i below n as one job. Of several failures it reports the first in that
// order, whichever came first in time.
func (f *Files) forEach(ctx context.Context, name string, n int, do func(t *rdd.Task, i int) error) error {
	if n == 0 {
		return nil
	}
	var mu sync.Mutex
	var failure error
	failed := n
	tasks := min(n, 64*f.context.Threads())
	err := rdd.Fill(ctx, rdd.New(f.context, rdd.Spec[struct{}]{
		Name: name, Partitions: tasks,
		Compute: func(t *rdd.Task, task int, _ func(struct{}) error) error {
			for i := task * n / tasks; i < (task+1)*n/tasks; i++ {
				mu.Lock()
				late := i > failed
				mu.Unlock()
				if err := t.Check(); err != nil || late {
					return err
				}
				err := do(t, i)
				if _, lasting := errors.AsType[*sqlerr.Error](err); err != nil && !lasting {
					return err // the scheduler tries again
				}
				mu.Lock()
				if err != nil && i < failed {
					failed, failure = i, err
				}
				mu.Unlock()
			}
			return nil
		},
	}))
	if err != nil {
		return err
	}
	return failure
}
