// Package storage lists files, tells their versions apart, and reads one version's bytes or none.
package storage

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/rddsql/rddsql/internal/sqlerr"
)

// ErrChanged is wrapped by every error that says a file is no longer the version that was listed.
// The remedy is a new listing.
var ErrChanged = errors.New("changed while it was being read")

// Changed returns the error for a file that is no longer the version that was listed.
func Changed(path string) error {
	return sqlerr.New(sqlerr.SerializationFailure, "file %q %w", path, ErrChanged).
		WithHint("Run the statement again.")
}

// Version is what a listing says of a file's contents. An object store sets Size, Modified and ETag.
type Version struct {
	Size  int64
	Inode uint64
	// Modified and Changed are mtime and ctime, in nanoseconds.
	Modified, Changed int64
	ETag              string
}

// File is one version of a file.
type File struct {
	// Path is absolute, or a URL.
	Path string
	// Folders are the directories between the listed location and the file, joined by slashes.
	// For a glob they start after the last directory that has no wildcard.
	Folders string
	Version
	// Unsettled marks a file written so recently that another write might leave Version as it is.
	// Only a Digest tells such versions apart.
	Unsettled bool
	// Digest is nil until Fingerprint has read the file.
	Digest Digest
}

// Enter says whether a listing goes into a folder, which it names as File.Folders would. It is asked
// only about the children of folders that it has accepted, from any goroutine. Nil accepts all.
type Enter func(folder string) bool

// Store is a place that holds files. It enforces the allowed paths in both of its methods.
type Store interface {
	// List returns, sorted by path, the files at an absolute location: a file, a directory and all
	// below it, or a glob. It leaves out what Hidden names and what enter refuses. It is an error if
	// the location does not exist or the glob is seen to match nothing, but a directory may be empty.
	List(ctx context.Context, location string, enter Enter) ([]File, error)
	// Open prepares to read a listed file, for as long as ctx lasts.
	Open(ctx context.Context, file File) (Handle, error)
}

// Handle reads ranges of an open file, from any number of goroutines. If the file is no longer the
// version that was opened, ReadAt fails with ErrChanged. It may return the present bytes along
// with that error, so that Reader can check them against a Digest.
type Handle interface {
	io.ReaderAt
	io.Closer
}

// Hidden reports whether listings skip a file or directory of this name, as Hadoop does.
func Hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// Scheme returns "s3" for "s3://bucket/key", and "" for a local path.
func Scheme(location string) string {
	scheme, _, found := strings.Cut(location, "://")
	if !found || strings.ContainsAny(scheme, `/\`) {
		return ""
	}
	return scheme
}

// Absolute returns a location in the form that tables store and stores take.
func Absolute(location string) (string, error) {
	location = strings.TrimPrefix(location, "file://")
	switch {
	case location == "":
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "the location is empty")
	case location == "-":
		return standardInput, nil
	case Scheme(location) != "":
		return location, nil
	}
	return filepath.Abs(location)
}

// Router is the Store that hands each location to the store of its Scheme.
type Router map[string]Store

func (r Router) storeOf(location string) (Store, error) {
	store, ok := r[Scheme(location)]
	if !ok {
		return nil, sqlerr.Unsupported("cannot reach %q: %s:// locations are not supported", location, Scheme(location))
	}
	return store, nil
}

// List implements Store.
func (r Router) List(ctx context.Context, location string, enter Enter) ([]File, error) {
	store, err := r.storeOf(location)
	if err != nil {
		return nil, err
	}
	return store.List(ctx, location, enter)
}

// Open implements Store.
func (r Router) Open(ctx context.Context, file File) (Handle, error) {
	store, err := r.storeOf(file.Path)
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, file)
}
