package s3

import (
	"context"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/rddsql/rddsql/internal/storage"
)

// walk lists the objects below a base. A flat listing gives a thousand for each request, whatever
// their folders, but cannot pass over a folder. Asking for each folder can, at a request for each.
// So a walk that may refuse folders chooses, at every level, the way that takes less time.
type walk struct {
	store    *Store
	location string
	base     object
	glob     storage.Glob
	enter    storage.Enter

	mu              sync.Mutex
	files           []storage.File
	exists, skipped bool
	// next holds the prefixes that are yet to be listed.
	next []string
}

func (w *walk) list(ctx context.Context, prefix string) error {
	first := true
	for page, err := range w.store.pages(ctx, object{w.base.bucket, prefix}, "") {
		if err != nil {
			return err
		}
		if first && w.enter != nil && aws.ToBool(page.IsTruncated) {
			if divided, err := w.divide(ctx, prefix, countFolders(prefix, page.Contents)); divided || err != nil {
				return err
			}
		}
		first = false
		if err := w.take(page.Contents); err != nil {
			return err
		}
	}
	return nil
}

// countFolders counts the folders directly below prefix that these objects are in.
func countFolders(prefix string, objects []types.Object) int {
	folders := map[string]bool{}
	for _, listed := range objects {
		if folder, _, nested := strings.Cut(strings.TrimPrefix(aws.ToString(listed.Key), prefix), "/"); nested {
			folders[folder] = true
		}
	}
	return len(folders)
}

// divide leaves the accepted folders below prefix to the next level, unless a flat listing, which
// gets through perPage of them with each request, would end sooner.
func (w *walk) divide(ctx context.Context, prefix string, perPage int) (divided bool, err error) {
	if perPage == 0 {
		return false, nil
	}
	var loose []types.Object
	var accepted []string
	folders := 0
	for page, err := range w.store.pages(ctx, object{w.base.bucket, prefix}, "/") {
		if err != nil {
			return false, err
		}
		loose, folders = append(loose, page.Contents...), folders+len(page.CommonPrefixes)
		for _, common := range page.CommonPrefixes {
			child := aws.ToString(common.Prefix)
			if names := w.namesOf(strings.TrimSuffix(child, "/")); w.glob.Reaches(names) && w.enters(names) {
				accepted = append(accepted, child)
			}
		}
	}
	if len(accepted)/parallelRequests > folders/perPage {
		return false, nil
	}
	w.mu.Lock()
	w.next, w.exists = append(w.next, accepted...), true
	w.mu.Unlock()
	return true, w.take(loose)
}

func (w *walk) namesOf(key string) []string {
	return strings.Split(strings.TrimPrefix(key, w.base.key), "/")
}

// enters reports whether the folder at these names below the base is accepted, with all above it.
func (w *walk) enters(names []string) bool {
	for depth := 1; w.enter != nil && depth <= len(names); depth++ {
		if !w.enter(strings.Join(names[:depth], "/")) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.skipped = true
			return false
		}
	}
	return true
}

// take adds those of the objects that the listing selects.
func (w *walk) take(objects []types.Object) error {
	var files []storage.File
	for _, listed := range objects {
		key := aws.ToString(listed.Key)
		names := w.namesOf(key)
		folders := names[:len(names)-1]
		// Some tools mark a folder with an empty object.
		if strings.HasSuffix(key, "/") || strings.HasSuffix(key, "_$folder$") || !w.glob.Selects(names) || !w.enters(folders) {
			continue
		}
		file := fileOf(object{w.base.bucket, key}, listed)
		if !w.store.allows(file.Path, false) {
			return storage.NotAllowed(w.location)
		}
		file.Folders = strings.Join(folders, "/")
		files = append(files, file)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files, w.exists = append(w.files, files...), w.exists || len(objects) > 0
	return nil
}
