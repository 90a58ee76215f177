package rdd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rddsql/rddsql/internal/block"
)

// Level says where the partitions of a cache are kept.
type Level uint8

// The storage levels.
const (
	MemoryAndDisk Level = iota // as values; what does not fit goes to disk
	MemoryOnly                 // as values; what does not fit is recomputed
	MemoryOnlySer              // as bytes, decoded at each read; what does not fit is recomputed
	DiskOnly
)

// String returns Spark's name for the level.
func (l Level) String() string {
	return [...]string{"MEMORY_AND_DISK", "MEMORY_ONLY", "MEMORY_ONLY_SER", "DISK_ONLY"}[l]
}

// CacheOptions describe a cache.
type CacheOptions struct {
	Name  string
	Level Level
	// Priority orders eviction: the lowest goes first, and never displaces a higher one.
	Priority int
	// Dir, if set, is a directory of the cache's own. At the levels that use the
	// disk, blocks are written there in the background and found after a restart.
	Dir string
}

// Cache holds blocks by key, longer than any one dataset. When keys name the
// content of partitions, a dataset over changed input finds the blocks that did
// not change. It is safe for concurrent use.
type Cache struct {
	options CacheOptions
	blocks  *block.Set
}

// OpenCache returns a cache. It fails only if Dir cannot be read or holds a newer format.
func (c *Context) OpenCache(options CacheOptions) (*Cache, error) {
	if options.Dir == "" || !options.storage().Disk {
		return c.newCache(options), nil
	}
	blocks, err := c.store.OpenSet(options.storage(), options.Dir)
	if err != nil {
		return nil, err
	}
	return &Cache{options, blocks}, nil
}

func (c *Context) newCache(options CacheOptions) *Cache {
	return &Cache{options, c.store.NewSet(options.storage())}
}

func (o CacheOptions) storage() block.Options {
	return block.Options{
		Name:       o.Name,
		Level:      o.Level.String(),
		Priority:   o.Priority,
		Memory:     o.Level != DiskOnly,
		Serialized: o.Level == MemoryOnlySer,
		Disk:       o.Level == MemoryAndDisk || o.Level == DiskOnly,
	}
}

// BlockInfo describes one block of a cache. It is missing if neither in memory nor on disk.
type BlockInfo struct {
	InMemory, OnDisk       bool
	MemoryBytes, DiskBytes int64
	// Rows is the count when the block was last stored.
	Rows int64
	// Computed and Hits count since the cache was opened.
	Computed int
	Hits     int64
}

// Present reports whether the block can be read without computing it.
func (i BlockInfo) Present() bool { return i.InMemory || i.OnDisk }

// Info describes the block at key.
func (c *Cache) Info(key string) BlockInfo {
	i := c.blocks.Info(key)
	return BlockInfo{i.InMemory, i.OnDisk, i.MemoryBytes, i.DiskBytes, i.Rows, i.Computed, i.Hits}
}

// Status describes the whole cache, for the SQL engine. Its type is internal, and may change.
func (c *Cache) Status() block.Status { return c.blocks.Status() }

// Rename changes the name by which the cache is shown.
func (c *Cache) Rename(name string) { c.blocks.Rename(name) }

// Drop loses the block at key, and reports whether there was one.
func (c *Cache) Drop(key string) bool { return c.blocks.Drop(key) }

// Retain removes the blocks, files and counts of every key that keep rejects.
// Keep must not call the cache.
func (c *Cache) Retain(keep func(key string) bool) { c.blocks.Retain(keep) }

// Remove deletes every block and file. Jobs that still use the cache compute
// what they need. A cache that should outlive the process is not removed.
func (c *Cache) Remove() { c.blocks.Close() }

// CacheSpec says how a dataset is kept in a cache.
type CacheSpec[T any] struct {
	Codec Codec[T]
	// Keys has one key per partition; equal keys promise equal content. If nil,
	// the partitions' numbers in decimal are the keys.
	Keys []string
	// Sources, if set, names the input of each partition for people.
	Sources []string
	// Shared says that the cache holds other datasets too. Otherwise the history takes this one
	// for the cache's new version, and a block that is new for one whose input changed.
	Shared bool
}

// PersistIn returns parent, read from cache where its blocks are present.
// A missing block is computed whole, by one task however many want it.
func PersistIn[T any](parent *RDD[T], cache *Cache, spec CacheSpec[T]) *RDD[T] {
	if spec.Keys != nil && len(spec.Keys) != parent.Partitions() {
		panic(fmt.Sprintf("rdd: %d keys for %d partitions", len(spec.Keys), parent.Partitions()))
	}
	n := parent.Context().newNode(Cached, "Cache", parent.Partitions(), []Dependency{parent})
	n.blocks, n.cache, n.partitioner = cache.blocks, cache, parent.Partitioner()
	n.layout, n.record.notes.Sources = block.Layout{Partitions: n.partitions, Keys: spec.Keys, Sources: spec.Sources}, spec.Sources
	n.record.notes.Estimate = parent.Notes().Estimate
	refreshes := !spec.Shared && cache.blocks.Hold(n.layout)
	n.detail = func() string { return strings.TrimSpace(cache.blocks.Name() + " " + cache.options.Level.String()) }
	var source atomic.Pointer[RDD[T]]
	source.Store(parent)
	n.cut = func() {
		source.Store(nil)
		n.described().Cut()
		n.edges.Store(new([]edge))
	}
	input := func(t *Task, p int, emit func(T) error) error {
		if parent := source.Load(); parent != nil {
			return parent.Iterate(t, p, emit)
		}
		return errCheckpointLost
	}
	n.drain = func(t *Task, p int) error { return input(t, p, discard) }
	return &RDD[T]{node: n, compute: func(t *Task, p int, emit func(T) error) error {
		t.tempt(n, n.blocks, p)
		return readBlock(t, func() (*block.Pin, error) {
			pin, claim, err := t.acquire(n.blocks, n.key(p))
			if claim == nil {
				if pin != nil {
					t.frame.meter.Hit(p, pin.InMemory())
				}
				return pin, err
			}
			defer claim.Abandon()
			if refreshes && claim.Cause == block.FirstUse {
				claim.Cause = block.InputChanged
			}
			t.frame.meter.Miss(p, claim.Cause)
			start := time.Now()
			pin, err = spec.fill(t, claim, func(each func(T) error) error { return input(t, p, each) }, emit)
			if pin != nil {
				n.filled(time.Since(start))
			}
			return pin, err
		}, spec.Codec, 0, emit)
	}}
}

// fill stores input and returns it pinned. If it turns out not to fit and may
// not go to disk, fill passes it all to overflow instead and returns no pin.
func (spec CacheSpec[T]) fill(t *Task, claim *block.Claim, input Input[T], overflow func(T) error) (*block.Pin, error) {
	w := block.NewWriter(claim, spec.Codec, 1)
	defer w.Close()
	fits, batches := true, isBatch[T]()
	err := input(func(value T) error {
		if !fits {
			return overflow(value)
		}
		if batches {
			w.Rows += rowsOf(value)
		} else {
			w.Rows++
		}
		if !w.Encodes() {
			value = spec.Codec.Clone(value)
		}
		err := w.Append(0, value)
		if errors.Is(err, block.ErrNoRoom) {
			fits = false
			claim.Decline()
			return w.Replay(t.Check, overflow)
		}
		return err
	})
	if err != nil || !fits {
		return nil, err
	}
	return w.Commit()
}

// Fill computes the partitions of a persisted dataset that are missing, and
// reads none that is present. Any other dataset is computed and discarded.
func Fill[T any](ctx context.Context, r *RDD[T]) error {
	var missing []int
	for p := range r.Partitions() {
		if r.node.kind != Cached || !r.node.blocks.Has(r.node.key(p)) {
			missing = append(missing, p)
		}
	}
	return runJob(ctx, r.node, missing, func(t *Task, i int) error {
		return r.Iterate(t, missing[i], discard)
	})
}
