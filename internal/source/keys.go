package source

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/rddsql/rddsql/internal/storage"
	"github.com/rddsql/rddsql/rdd"
)

// origins keys each partition by what decides its rows: the bytes, and how they are read.
func (s *scan) origins() ([]rdd.Origin, error) {
	if s.failure != nil {
		return nil, s.failure
	}
	common := fmt.Appendf(nil, "%q %q %q %s", s.Format, fieldsKey(s.table.spec.Columns), s.table.spec.Options, fieldsKey(s.fields))
	for _, b := range s.bounds {
		common = fmt.Appendf(common, "%q %d %d", b.Column, b.Op, b.Value.N)
		for i := range b.Value.N {
			common = b.Value.AppendKey(common, i)
		}
	}
	prefix, lines := xxh3.Hash128(common).Bytes(), slices.Contains(s.roles, fromLine)
	origins := make([]rdd.Origin, len(s.kept))
	var text []byte
	for i, p := range s.kept {
		text = append(text[:0], prefix[:]...)
		for _, piece := range p {
			hashes, err := piece.file.splitHashes(context.Background(), s.table.files.store)
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "%s\x00%s\x00%s", piece.file.listed.Path, piece.file.listed.Folders, hashes[piece.split][:])
			if lines {
				text = fmt.Append(text, piece.describe().LinesBefore)
			}
		}
		key := xxh3.Hash128(text).Bytes()
		origins[i] = rdd.Origin{Key: hex.EncodeToString(key[:]), Source: p.source()}
	}
	s.saving.Do(s.save)
	return origins, nil
}

// splitHashes identifies the contents of each split. Only caches ask, so a plain scan of a Parquet
// file never reads the columns that it does not need.
func (f *file) splitHashes(ctx context.Context, store storage.Store) ([]storage.Hash, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.hashes != nil {
		return f.hashes, nil
	}
	var r *storage.Reader
	var hashes []storage.Hash
	for _, split := range f.layout.Splits() {
		hash := split.Hash
		if hash == (storage.Hash{}) {
			var err error
			if r == nil {
				if r, err = openWithDigest(ctx, store, f.listed); err != nil {
					return nil, err
				}
				defer r.Close()
				f.digest = r.Digest
			}
			if hash, err = r.Hash(split.Start, split.End); err != nil {
				return nil, err
			}
		}
		hashes = append(hashes, xxh3.Hash128(append(hash[:], split.Context...)).Bytes())
	}
	f.hashes = hashes
	return hashes, nil
}

func openWithDigest(ctx context.Context, store storage.Store, listed storage.File) (*storage.Reader, error) {
	version, err := storage.Fingerprint(ctx, store, listed, false)
	if err != nil {
		return nil, err
	}
	return storage.Open(ctx, store, version)
}
