package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"humangate/forge/git/internal/objects"
)

var errNoPack = errors.New("no pack is needed")

// addPack calls download to write a pack, and moves that into the mirror once it is checked.
// The pack may leave out what download finds in the mirror: it can't end up in a later mirror that lacks it.
func (l link) addPack(ctx context.Context, download func(*incoming) error) (err error) {
	intake, err := l.objects.Begin()
	if err != nil {
		l.failed.Store(true)
		return err
	}
	pack := &incoming{mirror: l.mirror, intake: intake}
	defer func() { err = errors.Join(err, pack.close()) }()
	if err := download(pack); errors.Is(err, errNoPack) {
		return nil
	} else if err != nil {
		return err
	}
	if err := pack.keep(ctx); err != nil {
		return err
	}
	l.owner.repackSoon(l.mirror)
	return nil
}

// incoming is a pack on its way into a mirror. It stays in memory while it is
// small enough to be checked in process, and then moves to a temporary folder.
type incoming struct {
	mirror *mirror
	intake *objects.Intake

	held []byte
	file *os.File // nil while the pack is held
}

func (p *incoming) Write(part []byte) (int, error) {
	if p.file == nil && len(p.held)+len(part) <= objects.MaxPackBytes {
		p.held = append(p.held, part...)
		return len(part), nil
	}
	if err := p.spill(); err != nil {
		return 0, err
	}
	return p.file.Write(part)
}

// spill moves the pack to a file, unless it is in one.
func (p *incoming) spill() error {
	if p.file != nil {
		return nil
	}
	// The folder is inside the mirror's, and so goes with it from now on.
	dir, err := p.mirror.tempDir()
	if err != nil {
		return err
	}
	if !p.intake.Current() {
		p.mirror.failed.Store(true)
		return errors.Join(errors.New("the mirror was removed during a fetch"), os.Remove(dir))
	}
	if p.file, err = os.Create(filepath.Join(dir, "new.pack")); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	_, err = p.file.Write(p.held)
	p.held = nil
	return err
}

// discard drops what has been written.
func (p *incoming) discard() error {
	file := p.file
	if p.held, p.file = p.held[:0], nil; file == nil {
		return nil
	}
	return errors.Join(file.Close(), os.RemoveAll(filepath.Dir(file.Name())))
}

func (p *incoming) close() error { return errors.Join(p.discard(), p.intake.Close()) }

// keep checks the pack and adds it. git does that for a mirror's first, and for any that is large or odd.
func (p *incoming) keep(ctx context.Context) error {
	m := p.mirror
	if p.file == nil && m.objects.Packs() > 0 {
		if err := p.intake.Take(ctx, p.held); !declined(err) {
			if errors.Is(err, os.ErrNotExist) {
				m.failed.Store(true)
			}
			return err
		}
	}
	if err := p.spill(); err != nil {
		return err
	}
	name, err := m.output(ctx, command{args: []string{"index-pack", p.file.Name()}, budget: packBudget})
	if err != nil {
		return err
	}
	return m.install(strings.TrimSuffix(p.file.Name(), ".pack"), strings.TrimSpace(name))
}

// install moves in a pack that git has indexed. git looks for the index, so that comes last.
func (m *mirror) install(base, name string) error {
	return m.objects.Rearrange(func() error {
		for _, ext := range []string{".pack", ".idx"} {
			if err := os.Rename(base+ext, filepath.Join(m.dir, packFolder, "pack-"+name+ext)); err != nil {
				m.failed.Store(true)
				return err
			}
		}
		return nil
	})
}
