// Package marks keeps, in the user's state folder, which files' changes a person has read.
//
// There is one file for each forge, person and repository, with one [reading.Mark] on each
// line, the oldest first. A write replaces the file whole, under the folder's lock, so neither
// a second terminal nor a crash loses a mark. A mark that is lost only shows a file again.
package marks

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/samber/lo"

	"humangate/internal/reading"
)

const (
	most     = 100_000              // marks in one file; the oldest make room
	maxBytes = 64 * most            // more than those take
	keptFor  = 365 * 24 * time.Hour // a file that is not written for so long is removed
	suffix   = ".marks"
)

var markForm = regexp.MustCompile(`^[\w-]{24}$`)

// ErrDamaged says that a file had something else than marks in it.
var ErrDamaged = errors.New("is damaged")

// Folder returns where the user's marks are kept.
func Folder() string { return filepath.Join(xdg.StateHome, "humangate", "read") }

// File is one person's marks in one repository.
type File struct{ path string }

// In returns the file for a key, which names the forge, the person and the repository.
func In(folder, key string) File {
	return File{filepath.Join(folder, fmt.Sprintf("%.16x%s", sha256.Sum256([]byte(key)), suffix))}
}

// Read returns the marks. With [ErrDamaged] it returns those that are whole.
func (f File) Read() ([]reading.Mark, error) {
	file, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxBytes))
	if err != nil {
		return nil, err
	}
	var marks []reading.Mark
	damaged := false
	for word := range strings.FieldsSeq(string(text)) {
		if markForm.MatchString(word) {
			marks = append(marks, reading.Mark(word))
		} else {
			damaged = true
		}
	}
	if damaged {
		err = fmt.Errorf("%s %w", f.path, ErrDamaged)
	}
	return marks, err
}

// Add keeps marks, as the newest.
func (f File) Add(marks []reading.Mark) error {
	return f.update(func(kept []reading.Mark) []reading.Mark { return append(lo.Without(kept, marks...), marks...) })
}

// Remove takes marks away.
func (f File) Remove(marks []reading.Mark) error {
	return f.update(func(kept []reading.Mark) []reading.Mark { return lo.Without(kept, marks...) })
}

// update also mends a damaged file.
func (f File) update(change func([]reading.Mark) []reading.Mark) error {
	folder := filepath.Dir(f.path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	lock, err := lockedfile.OpenFile(filepath.Join(folder, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	marks, err := f.Read()
	if err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	marks = change(marks)
	var text strings.Builder
	for _, mark := range marks[max(0, len(marks)-most):] {
		text.WriteString(string(mark) + "\n")
	}
	next := filepath.Join(folder, "next") // one name, so that crashes leave one file at most
	if err := writeToDisk(next, text.String()); err != nil {
		return err
	}
	if err := os.Rename(next, f.path); err != nil {
		return err
	}
	removeUnused(folder)
	return nil
}

func writeToDisk(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Sync(), file.Close())
}

// removeUnused ignores failures, since the next write tries again.
func removeUnused(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return filepath.Ext(e.Name()) != suffix }) {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}
