package marks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"humangate/gate"
	"humangate/internal/reading"
)

func some(from, to int) (marks []reading.Mark) {
	for i := from; i < to; i++ {
		marks = append(marks, reading.MarkOf(gate.File{Rows: []gate.Row{{Path: gate.Path(fmt.Sprint(i))}}}))
	}
	return marks
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, f File, want []reading.Mark) {
	t.Helper()
	if got, err := f.Read(); err != nil || !slices.Equal(got, want) {
		t.Errorf("there are %d marks, not the %d that were kept, and the error is %v", len(got), len(want), err)
	}
}

func TestMarksArePrivateAndKeptApart(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "read")
	mine, other := In(folder, "mine"), In(folder, "../other")
	check(t, mine.Add(some(0, 3)), mine.Add(some(2, 5)), mine.Remove(some(0, 1)))
	holds(t, mine, some(1, 5))
	holds(t, other, nil)
	for _, path := range []string{folder, mine.path} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is %v, %v", path, info, err)
		}
	}
}

func TestWritersAtOnceLoseNoMark(t *testing.T) {
	folder := t.TempDir()
	var writers sync.WaitGroup
	for i := range 16 {
		writers.Go(func() {
			if err := In(folder, fmt.Sprint(i%2)).Add(some(i, i+1)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	for _, key := range []string{"0", "1"} {
		if got, err := In(folder, key).Read(); len(got) != 8 || err != nil {
			t.Errorf("%s has %v, %v", key, got, err)
		}
	}
}

func TestTheOldestMarksAndUnusedFilesGo(t *testing.T) {
	folder := t.TempDir()
	f, unused := In(folder, "used"), In(folder, "unused")
	check(t, unused.Add(some(0, 1)), os.Chtimes(unused.path, time.Time{}, time.Now().Add(-keptFor-time.Hour)))
	check(t, f.Add(some(0, most)), f.Add(some(most, most+2)))
	holds(t, f, some(2, most+2))
	holds(t, unused, nil)
}

func TestDamageCostsOnlyTheMarksThatItHit(t *testing.T) {
	folder := t.TempDir()
	f, marks := In(folder, "key"), some(0, 3)
	check(t, os.WriteFile(f.path, []byte(marks[0]+"\r\n\x00\xff{\n"+marks[1][:9]), 0o600),
		os.WriteFile(filepath.Join(folder, "next"), []byte("left by a crash"), 0o600))
	if got, err := f.Read(); !errors.Is(err, ErrDamaged) || !slices.Equal(got, marks[:1]) {
		t.Errorf("got %v, %v", got, err)
	}
	check(t, f.Add(marks[1:]))
	holds(t, f, marks)
}
