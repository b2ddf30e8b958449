package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
)

const (
	// Every fetch leaves a pack, and every pack slows every git process. A busy
	// mirror can't wait for Maintain, so it has a limit of its own.
	maxIdlePacks = 12
	maxBusyPacks = 32

	keepUnused   = 30 * 24 * time.Hour
	keepInMemory = time.Hour
	keepOpen     = 5 * time.Minute // a mirror's files, and its list of packs
	keepScratch  = 2 * maxFetchTime
)

// Maintain repacks the mirrors that have many packs, removes those that were not
// used for 30 days, and clears away what a killed process left. It passes over
// mirrors that are in use. Call it every minute or so.
func (m *Mirrors) Maintain(ctx context.Context) error {
	entries, err := os.ReadDir(m.dir)
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	errs := []error{err}
	for _, e := range entries {
		switch name := e.Name(); {
		case ctx.Err() != nil:
			return ctx.Err()
		case strings.HasSuffix(name, trashSuffix):
			errs = append(errs, os.RemoveAll(filepath.Join(m.dir, name)))
		case strings.HasSuffix(name, mirrorSuffix):
			if err := m.maintain(ctx, name); err != nil {
				errs = append(errs, fmt.Errorf("mirror %s: %w", name, err))
			}
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.mirrorDirs, func(_ string, d *mirrorDir) bool { return d.users == 0 && time.Since(d.used) > keepInMemory })
	errs, m.failures = append(errs, m.failures), nil
	return errors.Join(errs...)
}

func (m *Mirrors) maintain(ctx context.Context, name string) error {
	d, release := m.hold(name, time.Time{})
	defer release()
	idle, err := m.tidy(ctx, d)
	if idle == nil || err != nil {
		return err
	}
	if packs, err := idle.packs(); err != nil || len(packs) <= maxIdlePacks || idle.repacking.Swap(true) {
		return err
	}
	defer idle.repacking.Store(false)
	return idle.repack(ctx)
}

// tidy removes the mirror in d if it is damaged or long unused, and else its old
// temporary files. It returns the mirror if that stays and no job uses it.
func (m *Mirrors) tidy(ctx context.Context, d *mirrorDir) (*mirror, error) {
	if err := d.lock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer d.lock.Release(1)
	m.mu.Lock()
	inUse, quiet := d.users > 1, time.Since(d.used) > keepOpen
	m.mu.Unlock()
	if inUse {
		return nil, nil
	}
	if olderThan(d.path, keepUnused) || d.mirror != nil && d.mirror.failed.Load() {
		return nil, d.remove()
	}
	if d.mirror == nil {
		d.mirror = newMirror(d.path)
	}
	if quiet {
		d.mirror.objects.Forget()
	}
	var errs []error
	for folder, prefix := range map[string]string{scratchFolder: "", packFolder: "tmp_"} {
		entries, err := os.ReadDir(filepath.Join(d.path, folder))
		if err != nil {
			return nil, d.remove()
		}
		for _, e := range entries {
			if path := filepath.Join(d.path, folder, e.Name()); strings.HasPrefix(e.Name(), prefix) && olderThan(path, keepScratch) {
				errs = append(errs, os.RemoveAll(path))
			}
		}
	}
	return d.mirror, errors.Join(errs...)
}

func olderThan(path string, age time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) > age
}

// repackSoon repacks a busy mirror in the background, if it needs that.
func (m *Mirrors) repackSoon(busy *mirror) {
	if busy.objects.Packs() <= maxBusyPacks {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closing.Err() != nil || busy.repacking.Swap(true) {
		return
	}
	m.repacks.Go(func() {
		defer busy.repacking.Store(false)
		if err := busy.repack(m.closing); err != nil {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.failures = fmt.Errorf("mirror %s: %w", filepath.Base(busy.dir), err)
		}
	})
}

// packs returns the names of the packs, without an extension.
func (m *mirror) packs() ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(m.dir, packFolder))
	return lo.FilterMap(entries, func(e os.DirEntry, _ int) (string, bool) {
		name, ok := strings.CutSuffix(e.Name(), ".idx")
		return name, ok && strings.HasPrefix(name, "pack-")
	}), err
}

// smallPacks leaves out the packs that are each bigger than all smaller ones together.
// A repack leaves those alone, so a long history isn't copied again and again.
func (m *mirror) smallPacks() ([]string, error) {
	names, err := m.packs()
	if err != nil {
		return nil, err
	}
	sizes, rest := map[string]int64{}, int64(0)
	for _, name := range names {
		info, err := os.Stat(filepath.Join(m.dir, packFolder, name+".pack"))
		if err != nil {
			m.failed.Store(true)
			return nil, err
		}
		sizes[name] = info.Size()
		rest += info.Size()
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	n := 0
	for ; n < len(names) && 2*sizes[names[n]] > rest; n++ {
		rest -= sizes[names[n]]
	}
	return names[n:], nil
}

// repack merges the small packs into one. git repack would go by refs, and
// would delete packs under running processes.
func (m *mirror) repack(ctx context.Context) (err error) {
	small, err := m.smallPacks()
	if err != nil || len(small) == 0 {
		return err
	}
	dir, err := m.tempDir()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	// Given the packs' names, git would walk their trees, which more than doubles its time.
	ids, err := os.Create(filepath.Join(dir, "ids"))
	if err != nil {
		return err
	}
	defer ids.Close()
	if err := m.objects.WriteIDs(ids, small); declined(err) {
		m.failed.Store(true)
		return err
	} else if err != nil {
		return err
	}
	if _, err := ids.Seek(0, io.SeekStart); err != nil {
		return err
	}
	out, err := m.output(ctx, command{pipe: ids,
		args: []string{"pack-objects", "--quiet", "--window=0", "--delta-base-offset", filepath.Join(dir, "new")}})
	if err != nil {
		return err
	}
	merged := strings.TrimSpace(out)
	if err := m.install(filepath.Join(dir, "new-"+merged), merged); err != nil {
		return err
	}

	if err := m.slots.Acquire(ctx, maxProcesses); err != nil {
		return err
	}
	defer m.slots.Release(maxProcesses)
	return m.objects.Rearrange(func() (err error) {
		for _, name := range small {
			if base := filepath.Join(m.dir, packFolder, name); name != "pack-"+merged {
				err = errors.Join(err, os.RemoveAll(base+".idx"), os.RemoveAll(base+".pack"))
			}
		}
		return err
	})
}
