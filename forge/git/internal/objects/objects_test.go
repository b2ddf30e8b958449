package objects

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantDeclined(t testing.TB, err error) {
	t.Helper()
	if !errors.Is(err, ErrDeclined) || errors.Is(err, errPanic) {
		t.Fatalf("got %v, want it left to git", err)
	}
}

// builder makes a pack, valid or not.
type builder struct {
	format  Format
	body    []byte
	offsets []int
	zlib    *zlib.Writer
}

// raw adds an entry that claims size bytes, with extra after its header.
func (b *builder) raw(k kind, size int, extra, content []byte) {
	b.offsets = append(b.offsets, packHeaderBytes+len(b.body))
	head := []byte{byte(k)<<4 | byte(size&15)}
	if size > 15 {
		head[0] |= 0x80
		head = binary.AppendUvarint(head, uint64(size>>4))
	}
	out := bytes.NewBuffer(append(append(b.body, head...), extra...))
	if b.zlib == nil {
		b.zlib, _ = zlib.NewWriterLevel(nil, zlib.BestSpeed)
	}
	b.zlib.Reset(out)
	_, _ = b.zlib.Write(content) // a Buffer never fails
	_ = b.zlib.Close()
	b.body = out.Bytes()
}

func (b *builder) idOf(k kind, content string) string {
	id := object{kind: k, data: []byte(content)}.id(b.format.newHash())
	return hex.EncodeToString(id[:b.format])
}

func (b *builder) add(k kind, content string) (id string) {
	b.raw(k, len(content), nil, []byte(content))
	return b.idOf(k, content)
}

// delta adds one on the entry before.
func (b *builder) delta(baseSize, size int, instructions string) {
	back := packHeaderBytes + len(b.body) - b.offsets[len(b.offsets)-1]
	distance := []byte{byte(back & 0x7f)}
	for back >>= 7; back > 0; back >>= 7 {
		back--
		distance = append([]byte{0x80 | byte(back&0x7f)}, distance...)
	}
	content := append(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(baseSize)), uint64(size)), instructions...)
	b.raw(kindOffsetDelta, len(content), distance, content)
}

func (b *builder) commit(tree string, parents ...string) string {
	text := "tree " + tree + "\n"
	for _, parent := range parents {
		text += "parent " + parent + "\n"
	}
	return b.add(kindCommit, text+"author a <a@example.com> 1 +0000\ncommitter a <a@example.com> 1 +0000\n\n")
}

func treeLine(mode, name, id string) string {
	raw, _ := hex.DecodeString(id)
	return mode + " " + name + "\x00" + string(raw)
}

func (b *builder) pack() []byte { return b.format.seal(len(b.offsets), b.body) }

func (f Format) seal(count int, body []byte) []byte {
	data := append(binary.BigEndian.AppendUint32([]byte(packSignature), uint32(count)), body...)
	h := f.newHash()
	h.Write(data)
	return h.Sum(data)
}

// sample is a small pack with a delta, and two commits.
type sample struct {
	builder
	blob, first, second string
}

func newSample(f Format) *sample {
	s := &sample{builder: builder{format: f}}
	old := s.add(kindBlob, "one\ntwo\n")
	s.delta(8, 10, "\x90\x04\x06three\n")
	s.blob = s.idOf(kindBlob, "one\nthree\n")
	folder := s.add(kindTree, treeLine("100644", "a", old))
	s.first = s.commit(folder)
	s.second = s.commit(s.add(kindTree, treeLine("100755", "a", s.blob)+treeLine("40000", "b", folder)), s.first)
	return s
}

// ask puts every kind of question to a store that has the sample, and returns the answers and the first error.
func (s *sample) ask(ctx context.Context, store *Store) (string, error) {
	var out strings.Builder
	blob, blobErr := store.Blob(ctx, s.blob)
	found, basesErr := store.MergeBases(ctx, s.first, s.second)
	at, lookupErr := store.Lookup(ctx, s.second, "b/a")
	diffErr := store.Diff(ctx, s.first, s.second, nil, func(path string, before, after Version) error {
		fmt.Fprintln(&out, path, before, after)
		return nil
	})
	fmt.Fprintln(&out, string(blob), found, at)
	return out.String(), errors.Join(blobErr, basesErr, lookupErr, diffErr)
}

func take(t testing.TB, s *Store, data []byte) error {
	in, err := s.Begin()
	noError(t, err)
	defer in.Close()
	s.Packs()
	return in.Take(t.Context(), data)
}

func newStore(t testing.TB, f Format) *Store {
	s := Open(t.TempDir(), f)
	t.Cleanup(s.Forget)
	return s
}

// indexByGit has git index a pack in dir, and returns the index.
func indexByGit(t testing.TB, dir string, f Format, data []byte, flags ...string) []byte {
	path := filepath.Join(dir, "pack-git")
	noError(t, os.WriteFile(path+packExt, data, 0o600))
	cmd := exec.Command("git", slices.Concat([]string{"index-pack", fmt.Sprint("--object-format=", map[Format]string{SHA1: "sha1", SHA256: "sha256"}[f])}, flags, []string{path + packExt})...)
	cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=" + filepath.Join(dir, "none")}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git index-pack: %v: %s", err, out)
	}
	index, err := os.ReadFile(path + indexExt)
	noError(t, err)
	return index
}

func onlyFile(t testing.TB, s *Store, ext string) (path string, content []byte) {
	paths, _ := filepath.Glob(filepath.Join(s.dir, "*"+ext))
	if len(paths) != 1 {
		t.Fatalf("the files are %q", paths)
	}
	content, err := os.ReadFile(paths[0])
	noError(t, err)
	return paths[0], content
}

func TestBadAndLargePacksAreDeclinedAndLeaveNothing(t *testing.T) {
	zeros := string(make([]byte, 1<<16))
	onBlob := func(baseSize, size int, instructions string) func(*builder) {
		return func(b *builder) {
			b.add(kindBlob, "base")
			b.delta(baseSize, size, instructions)
		}
	}
	packs := map[string][]byte{"empty": nil}
	for name, build := range map[string]func(*builder){
		"longer than it says":  func(b *builder) { b.raw(kindBlob, 3, nil, []byte(zeros)) },
		"shorter than it says": func(b *builder) { b.raw(kindBlob, 3, nil, nil) },
		"a terabyte, it says":  func(b *builder) { b.raw(kindBlob, 1<<40, nil, nil) },
		"no such kind":         func(b *builder) { b.raw(5, 0, nil, nil) },
		"needs a dictionary": func(b *builder) {
			b.offsets, b.body = []int{0}, []byte("\x30\x78\x20\x00\x00\x00\x01\x03\x00\x00\x00\x00\x01")
		},
		"an object twice":      func(b *builder) { b.add(kindBlob, "a"); b.add(kindBlob, "a") },
		"bytes at the end":     func(b *builder) { b.add(kindBlob, "a"); b.body = append(b.body, 0) },
		"an entry too few":     func(b *builder) { b.add(kindBlob, "a"); b.offsets = append(b.offsets, 0) },
		"thin":                 func(b *builder) { b.raw(kindIDDelta, 4, make([]byte, SHA1), []byte("\x00\x01\x01a")) },
		"its own base":         func(b *builder) { b.raw(kindOffsetDelta, 4, []byte{0}, []byte("\x00\x01\x01a")) },
		"the wrong base":       onBlob(5, 1, "\x01a"),
		"a copy past the end":  onBlob(4, 4, "\x91\x01\x04"),
		"a short result":       onBlob(4, 9, "\x90\x04"),
		"a long result":        onBlob(4, 1, "\x90\x04"),
		"instruction zero":     onBlob(4, 1, "\x00\x01a"),
		"a delta that unfolds": func(b *builder) { b.add(kindBlob, zeros); b.delta(1<<16, 1<<28, strings.Repeat("\x80", 1<<12)) },
		"large together": func(b *builder) {
			for i := range 3 {
				b.add(kindBlob, strings.Repeat(zeros, 60+i))
			}
		},
		"many objects": func(b *builder) {
			for i := range maxPackObjects + 1 {
				b.add(kindBlob, fmt.Sprint(i))
			}
		},
		"a long chain": func(b *builder) {
			b.add(kindBlob, "base")
			for i := range maxDeltaDepth + 1 {
				b.delta(4, 4, fmt.Sprintf("\x04%04d", i))
			}
		},
	} {
		b := &builder{format: SHA1}
		build(b)
		packs[name] = b.pack()
	}
	packs["the wrong checksum"] = newSample(SHA1).pack()
	packs["the wrong checksum"][len(packs["the wrong checksum"])-1]++
	for name, data := range packs {
		t.Run(name, func(t *testing.T) {
			s := newStore(t, SHA1)
			wantDeclined(t, take(t, s, data))
			if left, _ := os.ReadDir(s.dir); len(left) > 0 {
				t.Errorf("%v is left", left)
			}
		})
	}
}

func TestPacksThatOnlyGitTakesAreRead(t *testing.T) {
	b := &builder{format: SHA1}
	want := map[string]string{}
	for i := range 30_000 { // so many that the index is searched on disk, in steps
		want[b.add(kindBlob, fmt.Sprint(i))] = fmt.Sprint(i)
	}
	base, _ := hex.DecodeString(b.idOf(kindBlob, "12345"))
	b.raw(kindIDDelta, 6, base, []byte("\x05\x06\x90\x05\x01!"))
	b.delta(6, 127*100, strings.Repeat("\x7f"+strings.Repeat("x", 127), 100))
	for _, content := range []string{"12345!", strings.Repeat("x", 127*100)} {
		want[b.idOf(kindBlob, content)] = content
	}
	s := newStore(t, SHA1)
	indexByGit(t, s.dir, SHA1, b.pack(), "--index-version=2,100000") // with 64-bit offsets past that one
	for id, content := range want {
		noError(t, s.Stat(t.Context(), []string{id, id[:30] + "0000000000"}, func(asked, kind string, size int64) {
			if asked == id && (kind != "blob" || size != int64(len(content))) || asked != id && kind != "" {
				t.Fatalf("%s is a %q of %d bytes", asked, kind, size)
			}
		}))
		if got, err := s.Blob(t.Context(), id); err != nil || string(got) != content {
			t.Fatalf("got %q and %v, want %q", got, err, content)
		}
	}
}

func TestTreesThatUnfoldAreDeclined(t *testing.T) {
	for name, shape := range map[string]struct{ width, depth int }{"wide": {10, 30}, "deep": {1, maxTreeDepth + 2}} {
		t.Run(name, func(t *testing.T) {
			// With no file in them, no limit of the caller's would end the walk.
			b := &builder{format: SHA1}
			tree := b.add(kindTree, "")
			for range shape.depth {
				var lines string
				for i := range shape.width {
					lines += treeLine("40000", fmt.Sprint(i), tree)
				}
				tree = b.add(kindTree, lines)
			}
			s, commit := newStore(t, SHA1), b.commit(tree)
			noError(t, take(t, s, b.pack()))
			wantDeclined(t, s.List(t.Context(), commit, nil))
		})
	}
}

func TestAPanicIsARefusalAndACancelledCallIsNot(t *testing.T) {
	s, sample := newStore(t, SHA1), newSample(SHA1)
	noError(t, take(t, s, sample.pack()))
	if err := s.List(t.Context(), sample.first, func(string, Version) error { panic("x") }); !errors.Is(err, ErrDeclined) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sample.ask(ctx, s); !errors.Is(err, context.Canceled) || errors.Is(err, ErrDeclined) {
		t.Errorf("got %v", err)
	}
}

func TestAStoreVouchesOnlyForItsOwnDisk(t *testing.T) {
	s, sample := newStore(t, SHA1), newSample(SHA1)
	noError(t, take(t, s, sample.pack()))
	_, err := newStore(t, SHA1).Blob(t.Context(), sample.blob)
	wantDeclined(t, err)

	in, err := s.Begin()
	noError(t, err)
	defer in.Close()
	noError(t, errors.Join(os.RemoveAll(s.dir), os.Mkdir(s.dir, 0o700)))
	if err := in.Take(t.Context(), sample.pack()); err == nil || in.Current() {
		t.Errorf("a pack for the old folder got %v", err)
	}
	s.Refresh()
	_, err = s.Blob(t.Context(), sample.blob)
	wantDeclined(t, err)
}

func TestFilesMayShrinkUnderAReader(t *testing.T) {
	sample := newSample(SHA1)
	s := newStore(t, SHA1)
	noError(t, take(t, s, sample.pack()))
	s.Forget()
	_, err := s.Blob(t.Context(), sample.blob)
	noError(t, err)
	path, _ := onlyFile(t, s, packExt)
	noError(t, os.Truncate(path, 0))
	_, err = sample.ask(t.Context(), s)
	wantDeclined(t, err)
}

func TestReadersOutliveRepacks(t *testing.T) {
	sample := newSample(SHA1)
	s := newStore(t, SHA1)
	noError(t, take(t, s, sample.pack()))
	want, err := sample.ask(t.Context(), s)
	noError(t, err)
	path, _ := onlyFile(t, s, packExt)
	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for ctx.Err() == nil {
				s.Forget()
				// Two repacks within one read are too many, and leave it to git.
				if got, err := sample.ask(t.Context(), s); err == nil && got != want || err != nil && !errors.Is(err, os.ErrNotExist) {
					t.Errorf("got %q and %v", got, err)
				}
			}
		})
	}
	for i, from := 0, strings.TrimSuffix(path, packExt); i < 200; i++ {
		to := filepath.Join(s.dir, fmt.Sprint("pack-", i))
		noError(t, s.Rearrange(func() error {
			return errors.Join(os.Rename(from+packExt, to+packExt), os.Rename(from+indexExt, to+indexExt))
		}))
		from = to
	}
	stop()
	readers.Wait()
}

func TestAllStoresShareTheirLimits(t *testing.T) {
	sample := newSample(SHA1)
	first := newStore(t, SHA1)
	noError(t, take(t, first, sample.pack()))
	open := func() int {
		entries, err := os.ReadDir("/dev/fd")
		noError(t, err)
		return len(entries)
	}
	before := open()
	for range 4000 {
		_, err := sample.ask(t.Context(), Open(first.dir, SHA1))
		noError(t, err)
	}
	if more := open() - before; more > files.most {
		t.Errorf("%d more files are open", more)
	}
	for _, c := range [][2]int{{contents.weight, contents.most}, {commits.weight, commits.most}, {indexes.weight, indexes.most}, {bases.weight, bases.most}} {
		if c[0] > c[1] || c[0] < c[1]/2 {
			t.Errorf("a cache of %d bytes holds %d", c[1], c[0])
		}
	}
}
