package s3

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rddsql/rddsql/internal/storage"
)

// listingOf answers ListObjectsV2 for sorted keys, ten to a page, and counts the requests.
func listingOf(keys []string, requests *atomic.Int32) http.HandlerFunc {
	type entry struct{ Key, Prefix string }
	return func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		query := r.URL.Query()
		var page struct {
			XMLName                  xml.Name `xml:"ListBucketResult"`
			Contents, CommonPrefixes []entry
			IsTruncated              bool
			NextContinuationToken    string
		}
		last := query.Get("continuation-token")
		for _, key := range keys {
			rest, below := strings.CutPrefix(key, query.Get("prefix"))
			folder, _, nested := strings.Cut(rest, "/")
			if nested = nested && query.Has("delimiter"); nested {
				key = query.Get("prefix") + folder + "/"
			}
			switch {
			case !below || key <= last:
				continue
			case len(page.Contents)+len(page.CommonPrefixes) == 10:
				page.IsTruncated = true
				continue
			case nested:
				page.CommonPrefixes = append(page.CommonPrefixes, entry{Prefix: key})
			default:
				page.Contents = append(page.Contents, entry{Key: key})
			}
			last, page.NextContinuationToken = key, key
		}
		_ = xml.NewEncoder(w).Encode(page) // the client reports a broken connection
	}
}

func TestRefusedFoldersAreNotListed(t *testing.T) {
	keys := []string{"t/loose", "t/_temporary/y=1/m=1/f"}
	for i := range 5 * 4 * 30 {
		keys = append(keys, fmt.Sprintf("t/y=%d/m=%d/f%d", i%5, i/5%4, i/20))
	}
	for i := range 200 {
		keys = append(keys, fmt.Sprintf("small/d=%d/f", i))
	}
	slices.Sort(keys)
	var requests atomic.Int32
	store := mock(t, nil, listingOf(keys, &requests))
	for _, c := range []struct {
		location      string
		enter         storage.Enter
		files, atMost int
	}{
		{"t/", nil, 601, 61},
		{"t/", func(folder string) bool { return folder == "y=3" || folder == "y=3/m=1" }, 31, 7},
		{"t/", func(folder string) bool { return !strings.Contains(folder, "/") || strings.HasSuffix(folder, "m=2") }, 151, 27},
		{"t/y=*/m=[12]/f1*", func(folder string) bool { return strings.HasPrefix(folder, "y=0") }, 22, 10},
		{"t/y=*", func(string) bool { return false }, 0, 2},
		{"small/", func(folder string) bool { return folder != "d=7" }, 199, 40}, // not one for each folder
	} {
		requests.Store(0)
		files, err := store.List(t.Context(), "s3://bucket/"+c.location, c.enter)
		if err != nil || len(files) != c.files || int(requests.Load()) > c.atMost {
			t.Errorf("%s: %d files in %d requests, %v; want %d in at most %d", c.location, len(files), requests.Load(), err, c.files, c.atMost)
		}
	}
}
