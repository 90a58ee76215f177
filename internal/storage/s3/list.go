package s3

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	api "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/storage"
)

// List implements storage.Store. A location is an object if one has that very key, and otherwise
// the folder of the keys that continue it with a slash.
func (s *Store) List(ctx context.Context, location string, enter storage.Enter) ([]storage.File, error) {
	named, err := parse(location)
	if err != nil {
		return nil, err
	}
	glob, err := storage.ParseGlob(location)
	if err != nil {
		return nil, err
	}
	if !s.allows(glob.Base, true) {
		return nil, storage.NotAllowed(location)
	}
	if glob.IsLiteral() && named.key != asFolder(named.key) && s.allows(location, false) {
		// Without the right to list, a missing key is forbidden. Listing will say so more clearly.
		if file, err := s.head(ctx, named); err == nil {
			return []storage.File{file}, nil
		} else if status := statusOf(err); status != http.StatusNotFound && status != http.StatusForbidden {
			return nil, explain(err, "read", location)
		}
	}
	return s.listFolder(ctx, location, glob, enter)
}

func (s *Store) head(ctx context.Context, o object) (storage.File, error) {
	head, err := call(ctx, s, o.bucket, (*api.Client).HeadObject, &api.HeadObjectInput{Bucket: &o.bucket, Key: &o.key})
	if err != nil {
		return storage.File{}, err
	}
	return fileOf(o, types.Object{Size: head.ContentLength, LastModified: head.LastModified, ETag: head.ETag}), nil
}

// fileOf keeps whole seconds, since that is all that HEAD tells.
func fileOf(o object, listed types.Object) storage.File {
	return storage.File{Path: o.String(), Version: storage.Version{
		Size: aws.ToInt64(listed.Size), Modified: aws.ToTime(listed.LastModified).Truncate(time.Second).UnixNano(), ETag: aws.ToString(listed.ETag),
	}}
}

func (s *Store) listFolder(ctx context.Context, location string, glob storage.Glob, enter storage.Enter) ([]storage.File, error) {
	base, err := parse(glob.Base)
	if err != nil {
		return nil, err
	}
	base.key = asFolder(base.key)
	w := &walk{store: s, location: location, base: base, glob: glob, enter: enter, exists: base.key == "", next: []string{base.key}}
	if wildcard := strings.IndexAny(location, `*?[{\`); !glob.IsLiteral() && wildcard > len(glob.Base) {
		w.next[0] += location[len(glob.Base):wildcard]
	}
	for err == nil && len(w.next) > 0 {
		level := w.next
		w.next = nil
		err = inParallel(ctx, level, w.list)
	}
	switch {
	case err != nil:
		return nil, explain(err, "list", location)
	case len(w.files) == 0 && !glob.IsLiteral() && !w.skipped:
		return nil, storage.NoMatch(location)
	case !w.exists:
		return nil, sqlerr.New(sqlerr.UndefinedFile, "could not read %q: no such object or prefix", location)
	}
	slices.SortFunc(w.files, func(a, b storage.File) int { return strings.Compare(a.Path, b.Path) })
	return w.files, nil
}

// eachObject visits every object whose key starts with that of below.
func (s *Store) eachObject(ctx context.Context, below object, visit func(key string) error) error {
	for page, err := range s.pages(ctx, below, "") {
		for i := 0; err == nil && i < len(page.Contents); i++ {
			err = visit(aws.ToString(page.Contents[i].Key))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pages lists the keys that start with that of below. With a delimiter, those that go on past it
// come as common prefixes. An error ends the sequence.
func (s *Store) pages(ctx context.Context, below object, delimiter string) iter.Seq2[*api.ListObjectsV2Output, error] {
	return func(yield func(*api.ListObjectsV2Output, error) bool) {
		input := &api.ListObjectsV2Input{Bucket: &below.bucket, Prefix: &below.key}
		if delimiter != "" {
			input.Delimiter = &delimiter
		}
		for {
			page, err := call(ctx, s, below.bucket, (*api.Client).ListObjectsV2, input)
			if !yield(page, err) || err != nil || !aws.ToBool(page.IsTruncated) {
				return
			}
			if input.ContinuationToken = page.NextContinuationToken; aws.ToString(input.ContinuationToken) == "" {
				yield(nil, errors.New("the server cut the listing short, and did not say how to go on"))
				return
			}
		}
	}
}
