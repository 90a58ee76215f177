package source

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/storage"
)

// What is known of a table's files is saved only to spare a restart from reading them. So a saved
// file that is missing, damaged or cannot be written costs time, and is not an error.
const (
	// savedVersion is part of the file's name, so that other versions' files are left alone.
	savedVersion = 1
	maxSaved     = 256
)

type savedFile struct {
	Listed storage.File
	// Layout is empty if inspecting the file again is cheap.
	Layout []byte
}

func (s *Snapshot) savedPath() string {
	return filepath.Join(s.table.files.dir, fmt.Sprintf("%x.v%d", xxh3.HashString128(s.table.key+s.Format).Bytes(), savedVersion))
}

func (s *Snapshot) save() {
	if s.table.files.dir == "" {
		return
	}
	if data, err := s.encode(); err == nil && writeWhole(s.savedPath(), data) == nil {
		removeOldest(s.table.files.dir)
	}
}

func (s *Snapshot) encode() (data []byte, err error) {
	var saved []savedFile
	for _, f := range s.files {
		if f.layout == nil {
			continue
		}
		entry := savedFile{Listed: f.listed}
		f.mu.Lock()
		entry.Listed.Digest = f.digest
		f.mu.Unlock()
		if surveyor, ok := s.learnt.inferring.(format.Surveyor); ok {
			if entry.Layout, err = surveyor.EncodeFile(f.layout); err != nil {
				return nil, err
			}
		}
		saved = append(saved, entry)
	}
	var buffer bytes.Buffer
	err = gob.NewEncoder(&buffer).Encode(saved)
	return binary.LittleEndian.AppendUint64(buffer.Bytes(), xxh3.Hash(buffer.Bytes())), err
}

func writeWhole(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), fmt.Sprintf("partial-*.v%d", savedVersion))
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

func removeOldest(dir string) {
	entries, _ := os.ReadDir(dir)
	if len(entries) <= maxSaved {
		return
	}
	written := map[string]time.Time{}
	var names []string
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == fmt.Sprintf(".v%d", savedVersion) {
			names, written[entry.Name()] = append(names, entry.Name()), info.ModTime()
		}
	}
	slices.SortFunc(names, func(a, b string) int { return written[b].Compare(written[a]) })
	for _, name := range names[min(maxSaved, len(names)):] {
		_ = os.Remove(filepath.Join(dir, name))
	}
}

// recall returns the files as they were last saved, if they were.
func (s *Snapshot) recall() (files []*file) {
	if s.table.files.dir == "" {
		return nil
	}
	data, _ := os.ReadFile(s.savedPath())
	end := len(data) - 8
	var saved []savedFile
	if end < 0 || xxh3.Hash(data[:end]) != binary.LittleEndian.Uint64(data[end:]) ||
		gob.NewDecoder(bytes.NewReader(data[:end])).Decode(&saved) != nil {
		return nil
	}
	for _, entry := range saved {
		f := &file{listed: entry.Listed, digest: entry.Listed.Digest}
		reader, err := s.learnt.readerIn(f.listed.Folders)
		if err != nil {
			return nil
		}
		if surveyor, ok := reader.(format.Surveyor); ok {
			if f.layout, err = surveyor.DecodeFile(entry.Layout); err != nil {
				return nil
			}
		}
		files = append(files, f)
	}
	return files
}
