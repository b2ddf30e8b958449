package objects

import (
	"bytes"
	"encoding/hex"
	"errors"
	"os"
	"testing"
)

func formatFor(wide bool) Format {
	if wide {
		return SHA256
	}
	return SHA1
}

// FuzzTake seals the entries with the right checksum, which would else stop nearly all of them.
// What is taken, git takes too, and gives the same index.
func FuzzTake(f *testing.F) {
	for _, wide := range []bool{false, true} {
		s := newSample(formatFor(wide))
		f.Add(wide, uint8(len(s.offsets)), s.body)
		f.Add(wide, uint8(len(s.offsets)), s.body[:len(s.body)-1])
		f.Add(wide, uint8(2), s.body[:s.offsets[2]-packHeaderBytes])
	}
	f.Fuzz(func(t *testing.T, wide bool, count uint8, body []byte) {
		format := formatFor(wide)
		data := format.seal(int(count), body)
		if err := within(t.Context(), func(b *budget) error {
			_, err := format.unpackAll(data, b)
			return declineFor(err)
		}); err != nil || count == 0 {
			wantNoBug(t, err)
			return
		}
		s := newStore(t, format)
		if err := take(t, s, data); err != nil {
			wantDeclined(t, err)
		} else if _, index := onlyFile(t, s, indexExt); !bytes.Equal(index, indexByGit(t, t.TempDir(), format, data)) {
			t.Error("git's index differs")
		}
	})
}

func wantNoBug(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		wantDeclined(t, err)
	}
}

// FuzzDelta goes past the compression, whose checksum hides a delta from FuzzTake.
func FuzzDelta(f *testing.F) {
	f.Add([]byte("one\ntwo\n"), []byte("\x08\x0a\x90\x04\x06three\n"))
	f.Add([]byte("a"), []byte("\x01\xff\xff\xff\xff\x0f\xff\xff\xff\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, base, delta []byte) {
		wantNoBug(t, within(t.Context(), func(b *budget) error {
			out, err := applyDelta(base, delta, b)
			if _, size, _, _ := deltaSizes(delta); err == nil && (int64(len(out)) != size || size > maxObjectBytes) {
				t.Errorf("got %d bytes, want %d", len(out), size)
			}
			return declineFor(err)
		}))
	})
}

// FuzzTreesAndCommits puts the bytes where a tree and a commit are expected.
func FuzzTreesAndCommits(f *testing.F) {
	sample := newSample(SHA1)
	s := newStore(f, SHA1)
	noError(f, take(f, s, sample.pack()))
	treeID, commitID := oid{1}, oid{2}
	name := hex.EncodeToString(commitID[:SHA1])
	commit := "tree " + hex.EncodeToString(treeID[:SHA1]) + "\nparent " + sample.first + "\nauthor a\ncommitter a <a> 1 +0000\n\n"
	f.Add([]byte(treeLine("100664", "a", sample.blob)+treeLine("160000", "b", sample.blob)), []byte(commit))
	f.Add([]byte(treeLine("40000", "a", hex.EncodeToString(treeID[:SHA1]))), []byte(commit))
	f.Add([]byte("100644 \x00"), []byte(commit))
	f.Fuzz(func(t *testing.T, tree, commit []byte) {
		c, ok := SHA1.parseCommit(commit)
		if !ok {
			return
		}
		v, err := s.current()
		noError(t, err)
		c.keep(objectKey{v.space, commitID})
		SHA1.keep(objectKey{v.space, treeID}, object{kind: kindTree, data: tree})
		_, err = s.MergeBases(t.Context(), name, sample.second)
		wantNoBug(t, err)
		_, err = s.Lookup(t.Context(), name, "a/b")
		wantNoBug(t, err)
		last := ""
		wantNoBug(t, s.Diff(t.Context(), sample.second, name, nil, func(path string, before, after Version) error {
			if path <= last || before == after {
				t.Errorf("%q follows %q, with %v and %v", path, last, before, after)
			}
			last = path
			return nil
		}))
	})
}

// FuzzDamage overwrites part of a pack or its index on disk. An answer is then right, or left to git.
func FuzzDamage(f *testing.F) {
	sample := newSample(SHA1)
	s := newStore(f, SHA1)
	noError(f, take(f, s, sample.pack()))
	want, err := sample.ask(f.Context(), s)
	noError(f, err)
	for at := uint16(0); at < 1300; at += 13 {
		f.Add(at > 400, at, []byte{byte(at), 0xff})
	}
	f.Fuzz(func(t *testing.T, inIndex bool, at uint16, damage []byte) {
		path, whole := onlyFile(t, s, map[bool]string{false: packExt, true: indexExt}[inIndex])
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		noError(t, err)
		_, err = file.WriteAt(damage, int64(at)%int64(len(whole)))
		noError(t, err)
		defer func() {
			_, err := file.WriteAt(whole, 0)
			noError(t, errors.Join(err, file.Truncate(int64(len(whole))), file.Close()))
		}()
		s.Forget()
		wantNoBug(t, s.Stat(t.Context(), []string{sample.blob, sample.second}, func(string, string, int64) {}))
		got, err := sample.ask(t.Context(), s)
		if wantNoBug(t, err); err == nil && got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
