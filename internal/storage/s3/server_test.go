package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	api "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/storage"
)

// newBucket makes a bucket on the real server that RDDSQL_S3 names, and returns its location.
func newBucket(t *testing.T) (*Store, string) {
	t.Helper()
	endpoint := os.Getenv("RDDSQL_S3")
	if endpoint == "" {
		t.Skip("RDDSQL_S3 is not set")
	}
	store, bucket := storeAt(t, endpoint, nil), fmt.Sprint("test-", time.Now().UnixNano())
	if _, err := call(t.Context(), store, bucket, (*api.Client).CreateBucket, &api.CreateBucketInput{Bucket: &bucket}); err != nil {
		t.Fatal(err)
	}
	return store, prefix + bucket
}

// stageFiles stages contents by their paths below the target. A single file has the empty path.
func stageFiles(t *testing.T, store *Store, target storage.Target, files map[string]string) (storage.Stage, error) {
	staged, err := store.Stage(t.Context(), target)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = staged.Close() })
	for name, contents := range files {
		path := filepath.Join(staged.Path(), name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(contents), 0o600))
	}
	return staged, err
}

func put(t *testing.T, store *Store, target storage.Target, files map[string]string) {
	t.Helper()
	staged, err := stageFiles(t, store, target, files)
	if err == nil {
		err = staged.Commit(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func list(t *testing.T, store *Store, location string) []storage.File {
	t.Helper()
	files, err := store.List(t.Context(), location, nil)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestServerObject(t *testing.T) {
	store, bucket := newBucket(t)
	target, data := storage.Target{Location: bucket + "/a b+é%.bin"}, noise(minPartBytes+12345)
	rival, err := stageFiles(t, store, target, map[string]string{"": "late"})
	if err != nil {
		t.Fatal(err)
	}
	put(t, store, target, map[string]string{"": string(data)})
	wantCode(t, "the later writer", rival.Commit(t.Context()), sqlerr.DuplicateFile)
	file := list(t, store, target.Location)[0]
	if listed := list(t, store, bucket)[0]; listed.Version != file.Version || listed.Path != file.Path {
		t.Errorf("HEAD says %v, and the listing %v", file, listed)
	}
	if got, err := readAll(t, store, file); err != nil || !bytes.Equal(got, data) {
		t.Errorf("the bytes differ: %v", err)
	}
	target.Overwrite = true
	put(t, store, target, map[string]string{"": "new"})
	if _, err := readAll(t, store, file); !errors.Is(err, storage.ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}
}

func TestServerDirectory(t *testing.T) {
	store, bucket := newBucket(t)
	target := storage.Target{Location: bucket + "/out", Directory: true}
	put(t, store, target, map[string]string{storage.Marker: "", "k=1/a.csv": "1", "k=2/a.csv": "2", "k=2/b.txt": "3"})
	put(t, store, storage.Target{Location: bucket + "/out2/a.csv"}, map[string]string{"": "4"})
	for location, want := range map[string]string{"/out": "k=1 k=2 k=2", "/out/": "k=1 k=2 k=2", "/out/k=*/*.csv": "k=1 k=2", "/out*/a.csv": "out2"} {
		var folders []string
		for _, file := range list(t, store, bucket+location) {
			folders = append(folders, file.Folders)
		}
		if got := strings.Join(folders, " "); got != want {
			t.Errorf("%s: folders %q, want %q", location, got, want)
		}
	}
	_, err := store.Stage(t.Context(), target)
	wantCode(t, "writing twice", err, sqlerr.DuplicateFile)
	_, err = store.Stage(t.Context(), storage.Target{Location: bucket + "/out2", Directory: true, Overwrite: true})
	wantCode(t, "overwriting what is no output", err, sqlerr.DuplicateFile)
	target.Overwrite = true
	put(t, store, target, map[string]string{storage.Marker: "", "k=3/a.csv": "5"})
	if files := list(t, store, target.Location); len(files) != 1 || files[0].Folders != "k=3" {
		t.Errorf("after overwriting: %v", files)
	}
}

func TestServerListsInPages(t *testing.T) {
	store, bucket := newBucket(t)
	name, keys := strings.TrimPrefix(bucket, prefix), make([]string, 1100)
	for i := range keys {
		keys[i] = fmt.Sprintf("many/k=%d/%04d", i%11, i)
	}
	err := inParallel(t.Context(), keys, func(ctx context.Context, key string) error {
		_, err := call(ctx, store, name, (*api.Client).PutObject, &api.PutObjectInput{Bucket: &name, Key: &key, Body: strings.NewReader(key)})
		return err
	})
	if files := list(t, store, bucket+"/many"); err != nil || len(files) != len(keys) {
		t.Errorf("%d files, %v", len(files), err)
	}
	files, err := store.List(t.Context(), bucket+"/many", func(folder string) bool { return folder == "k=1" || folder == "k=9" })
	if err != nil || len(files) != 200 || files[0].Folders != "k=1" || files[199].Folders != "k=9" {
		t.Errorf("%d files in two folders, %v", len(files), err)
	}
}

func TestServerErrors(t *testing.T) {
	store, bucket := newBucket(t)
	for _, location := range []string{bucket + "/absent", bucket + "/*.csv", bucket + "-absent/key"} {
		_, err := store.List(t.Context(), location, nil)
		wantCode(t, location, err, sqlerr.UndefinedFile)
	}
	stranger := storeAt(t, os.Getenv("RDDSQL_S3"), nil)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	_, err := stranger.List(t.Context(), bucket+"/key", nil)
	wantCode(t, "a wrong key", err, sqlerr.InsufficientPrivilege)
}
