package s3

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/storage"
)

const (
	minPartBytes = 16 << 20
	maxParts     = 10_000
	// settleTimeout bounds the steps that go on after a statement is cancelled, so as not to stop half-way.
	settleTimeout = 10 * time.Minute
)

// stage is output in a local temporary directory. S3 cannot rename, but a multipart upload stays
// invisible until it is completed, so Commit sends every byte first and only then reveals the objects.
type stage struct {
	storage.Target
	store *Store
	object
	folder string
}

// upload is an object on its way.
type upload struct {
	path, key string
	id        *string
	parts     []types.CompletedPart
	completed bool
}

// Stage implements storage.Stager.
func (s *Store) Stage(ctx context.Context, target storage.Target) (storage.Stage, error) {
	o, err := parse(target.Location)
	if err != nil {
		return nil, err
	}
	if !s.allows(target.Location, false) {
		return nil, storage.NotAllowed(target.Location)
	}
	if target.Directory {
		o.key = asFolder(o.key)
	} else if o.key == "" {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%q is a bucket: name an object in it", target.Location)
	}
	staged := &stage{Target: target, store: s, object: o}
	if _, err := staged.replaced(ctx); err != nil {
		return nil, explain(err, "write", target.Location)
	}
	staged.folder, err = os.MkdirTemp("", "rddsql-stage-")
	return staged, storage.WriteError(target.Location, err)
}

func (s *stage) Path() string { return filepath.Join(s.folder, "output") }

func (s *stage) Close() error { return os.RemoveAll(s.folder) }

// replaced returns the keys that the target has now, or an error if they must stay.
func (s *stage) replaced(ctx context.Context) (keys []string, err error) {
	if s.Directory {
		err = s.store.eachObject(ctx, s.object, func(key string) error {
			if !strings.HasSuffix(key, "/") {
				keys = append(keys, key)
			}
			return nil
		})
	} else if _, err = s.store.head(ctx, s.object); err == nil {
		keys = []string{s.key}
	} else if statusOf(err) == http.StatusNotFound {
		err = nil
	}
	switch {
	case err != nil || len(keys) == 0:
		return nil, err
	case s.Directory && !slices.Contains(keys, s.key+storage.Marker):
		return nil, storage.NotOutput(s.Location)
	case !s.Overwrite:
		return nil, storage.Exists(s.Location)
	}
	return keys, nil
}

func (s *stage) Commit(ctx context.Context) error {
	var uploads []*upload
	err := filepath.WalkDir(s.Path(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			below := strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(path, s.Path())), "/")
			uploads = append(uploads, &upload{path: path, key: s.key + below})
		}
		return err
	})
	if err == nil {
		err = cmp.Or(inParallel(ctx, uploads, s.send), ctx.Err())
	}
	settling, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	if err == nil {
		err = s.reveal(settling, uploads)
	}
	if err != nil {
		_ = inParallel(settling, uploads, s.withdraw) // the first failure is the one to report
	}
	if statusOf(err) == http.StatusPreconditionFailed {
		return storage.Exists(s.Location)
	}
	return explain(err, "write", s.Location)
}

// inParallel lets the calls under way finish after one fails, so that their effects are known.
func inParallel[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(parallelRequests)
	for _, item := range items {
		if failed.Err() == nil {
			group.Go(func() error { return do(ctx, item) })
		}
	}
	return group.Wait()
}

func (s *stage) send(ctx context.Context, u *upload) error {
	file, err := os.Open(u.path)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	created, err := call(ctx, s.store, s.bucket, (*api.Client).CreateMultipartUpload, &api.CreateMultipartUploadInput{Bucket: &s.bucket, Key: &u.key})
	if err != nil {
		return err
	}
	partBytes := max(minPartBytes, size/maxParts+1)
	u.id, u.parts = created.UploadId, make([]types.CompletedPart, max(1, (size+partBytes-1)/partBytes))
	numbers := make([]int32, len(u.parts))
	for i := range numbers {
		numbers[i] = int32(i + 1)
	}
	return inParallel(ctx, numbers, func(ctx context.Context, number int32) error {
		start := int64(number-1) * partBytes
		sent, err := call(ctx, s.store, s.bucket, (*api.Client).UploadPart, &api.UploadPartInput{
			Bucket: &s.bucket, Key: &u.key, UploadId: u.id, PartNumber: &number, Body: io.NewSectionReader(file, start, min(partBytes, size-start)),
		})
		if err == nil {
			u.parts[number-1] = types.CompletedPart{PartNumber: &number, ETag: sent.ETag}
		}
		return err
	})
}

// reveal completes the uploads and deletes what they replace. A directory has no marker meanwhile.
func (s *stage) reveal(ctx context.Context, uploads []*upload) error {
	stale, err := s.replaced(ctx)
	if err != nil {
		return err
	}
	if !s.Directory {
		return s.complete(ctx, uploads[0])
	}
	marker, fresh := s.key+storage.Marker, make(map[string]*upload, len(uploads))
	for _, u := range uploads {
		fresh[u.key] = u
	}
	if len(stale) > 0 {
		if err := s.delete(ctx, marker); err != nil {
			return err
		}
	}
	data := slices.DeleteFunc(slices.Clone(uploads), func(u *upload) bool { return u.key == marker })
	if err := inParallel(ctx, data, s.complete); err != nil {
		return err
	}
	if err := inParallel(ctx, slices.DeleteFunc(stale, func(key string) bool { return fresh[key] != nil }), s.delete); err != nil {
		return err
	}
	return s.complete(ctx, fresh[marker])
}

func (s *stage) complete(ctx context.Context, u *upload) error {
	input := &api.CompleteMultipartUploadInput{
		Bucket: &s.bucket, Key: &u.key, UploadId: u.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: u.parts},
	}
	if !s.Overwrite {
		input.IfNoneMatch = new("*")
	}
	_, err := call(ctx, s.store, s.bucket, (*api.Client).CompleteMultipartUpload, input)
	u.completed = err == nil
	return err
}

func (s *stage) delete(ctx context.Context, key string) error {
	_, err := call(ctx, s.store, s.bucket, (*api.Client).DeleteObject, &api.DeleteObjectInput{Bucket: &s.bucket, Key: &key})
	return err
}

// withdraw undoes an upload. An object that may have replaced another stays: it is the only copy.
func (s *stage) withdraw(ctx context.Context, u *upload) (err error) {
	switch {
	case u.completed && !s.Overwrite:
		err = s.delete(ctx, u.key)
	case !u.completed && u.id != nil:
		_, err = call(ctx, s.store, s.bucket, (*api.Client).AbortMultipartUpload,
			&api.AbortMultipartUploadInput{Bucket: &s.bucket, Key: &u.key, UploadId: u.id})
	}
	return err
}
