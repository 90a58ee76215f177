package source

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rddsql/rddsql/internal/format"
)

// Shared describes a Snapshot to Spark, which is to read the same files by itself.
type Shared struct {
	Paths []string
	// Version differs whenever a file may.
	Version string
	format.SparkReading
	// Folders names the columns that come from the key=value folders below Base.
	Folders []string
	Base    string
	// Bad counts the records that are dropped or kept as corrupt, in the column that Corrupt names.
	Bad     int64
	Corrupt string
	// Fault is what a scan would fail with, if anything.
	Fault error
}

// Shared returns the snapshot's description, or says why Spark would find other rows in its files.
func (s *Snapshot) Shared() (*Shared, error) {
	shared := &Shared{Folders: s.folders.names, Fault: s.fault(s.partitions)}
	shared.Corrupt = format.NewOptions(s.table.spec.Options).String("columnNameOfCorruptRecord", "_corrupt_record")
	var version strings.Builder
	for _, f := range s.files {
		fmt.Fprintf(&version, "%q %v", f.listed.Path, f.listed.Version)
		if f.listed.Unsettled {
			fmt.Fprint(&version, f.listed.Digest)
		}
		if f.layout == nil {
			shared.Fault = f.damage
			continue
		}
		if len(f.layout.Splits()) == 0 {
			continue
		}
		for key := range new(naming).keysOf(f.listed.Folders) {
			if column := s.table.naming.columnOf(key); column != key {
				return nil, fmt.Errorf("folders spell column %q as %q", column, key)
			}
		}
		if err := shared.add(f); err != nil {
			return nil, err
		}
	}
	shared.Version = version.String()
	return shared, nil
}

func (s *Shared) add(f *file) error {
	for _, split := range f.layout.Splits() {
		s.Bad += split.Bad
	}
	s.Paths, s.Base = append(s.Paths, f.listed.Path), strings.TrimSuffix(path.Dir(f.listed.Path), f.listed.Folders)
	written, ok := f.layout.(format.Shareable)
	if !ok {
		return nil
	}
	reading, err := written.ForSpark()
	if err != nil {
		return fmt.Errorf("%w, in file %q", err, f.listed.Path)
	}
	if len(s.Paths) > 1 && len(reading.Names) > 0 && reading.Options["multiLine"] != s.Options["multiLine"] {
		s.Options["multiLine"], reading.Options["multiLine"] = "true", "true" // which suits every CSV file
	}
	if len(s.Paths) > 1 && (!maps.Equal(reading.Options, s.Options) || !slices.Equal(reading.Names, s.Names)) {
		return fmt.Errorf("file %q has other columns than %q, or is written in another way", f.listed.Path, s.Paths[0])
	}
	s.SparkReading = reading
	return nil
}

// CheckOptions returns the error that a table with these options would have.
func CheckOptions(formatName string, options map[string]string) error {
	_, err := newFormat(formatName, options, nil)
	return err
}
