package s3

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/storage"
)

// storeAt returns a store that has static keys, and can reach nothing but the endpoint.
func storeAt(t *testing.T, endpoint string, allowed []string) *Store {
	t.Helper()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test-secret", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	store, err := New(allowed)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func mock(t *testing.T, allowed []string, handler http.HandlerFunc) *Store {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return storeAt(t, server.URL, allowed)
}

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return data
}

func readAll(t *testing.T, store *Store, file storage.File) ([]byte, error) {
	t.Helper()
	r, err := storage.Open(t.Context(), store, file)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := make([]byte, file.Size)
	_, err = r.ReadAt(data, 0)
	return data, err
}

func wantCode(t *testing.T, what string, err error, code sqlerr.Code) {
	t.Helper()
	if err == nil || sqlerr.From(err).Code != code {
		t.Errorf("%s: got %v, want SQLSTATE %s", what, err, code)
	}
}

// cutOff breaks the connection after part of a body.
type cutOff struct{ http.ResponseWriter }

func (c cutOff) Write(p []byte) (int, error) {
	_, _ = c.ResponseWriter.Write(p[:len(p)/2])
	_ = http.NewResponseController(c.ResponseWriter).Flush()
	panic(http.ErrAbortHandler)
}

func TestTransientFailuresAreRetried(t *testing.T) {
	data := noise(rangeBytes + 100_000)
	var requests atomic.Int32
	store := mock(t, nil, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"one"`)
		switch requests.Add(1) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		case 2, 3:
			w = cutOff{w}
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	})
	file := storage.File{Path: "s3://bucket/key", Version: storage.Version{Size: int64(len(data)), ETag: `"one"`}}
	if got, err := readAll(t, store, file); err != nil || !bytes.Equal(got, data) {
		t.Errorf("the bytes differ: %v", err)
	}
	file.ETag = `"older"`
	if _, err := readAll(t, store, file); !errors.Is(err, storage.ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}
}

func TestBucketInAnotherRegion(t *testing.T) {
	store := mock(t, nil, func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			w.WriteHeader(http.StatusMovedPermanently)
		}
	})
	if files, err := store.List(t.Context(), "s3://bucket/key", nil); err != nil || len(files) != 1 {
		t.Errorf("got %v, %v", files, err)
	}
}

func TestAllowedPrefixes(t *testing.T) {
	store := mock(t, []string{"/local", "s3://bucket/logs", "s3://bucket/in/*.csv"}, func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("a request was sent for %s", r.URL)
	})
	for location, code := range map[string]sqlerr.Code{
		"s3://bucket": sqlerr.InsufficientPrivilege, "s3://bucket/logs2": sqlerr.InsufficientPrivilege,
		"s3://bucket/logs*": sqlerr.InsufficientPrivilege, "s3://bucket2/logs": sqlerr.InsufficientPrivilege,
		"s3://bucket/in/a.json": sqlerr.InsufficientPrivilege, "s3://bucket/logs/../other": sqlerr.InvalidParameterValue,
		"s3://*/logs": sqlerr.InvalidParameterValue,
	} {
		_, err := store.List(t.Context(), location, nil)
		wantCode(t, "listing "+location, err, code)
		_, err = store.Open(t.Context(), storage.File{Path: location})
		wantCode(t, "opening "+location, err, code)
		_, err = store.Stage(t.Context(), storage.Target{Location: location})
		wantCode(t, "writing "+location, err, code)
	}
	for _, location := range []string{"s3://bucket/logs", "s3://bucket/logs/a/b", "s3://bucket/in/a.csv"} {
		if _, err := store.Open(t.Context(), storage.File{Path: location}); err != nil {
			t.Error(err)
		}
	}
}
