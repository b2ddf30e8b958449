package git

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// format is a repository's kind of object id, by git's name for it.
type format string

const (
	formatSHA1   format = "sha1"
	formatSHA256 format = "sha256"
)

func formatOf(id string) format {
	if len(id) == 2*sha256.Size {
		return formatSHA256
	}
	return formatSHA1
}

// config is the whole configuration of a mirror or a sandbox. It names no
// remote, so git has nowhere to fetch a missing blob from.
func (f format) config() string {
	return `[core]
	repositoryformatversion = 1
	bare = true
	fsync = none
	deltaBaseCacheLimit = 32m
	bigFileThreshold = 64m
[fastimport]
	unpackLimit = 0
[pack]
	threads = 1
	writeReverseIndex = false
[extensions]
	objectformat = ` + string(f) + "\n"
}

// initBare makes dir an empty bare repository. git init would cost a process.
func initBare(dir string, f format, folders ...string) error {
	for _, folder := range append(folders, "refs") {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			return err
		}
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte(f.config()), 0o600))
}

// sandbox is a throwaway bare repository that borrows a store's objects. What
// is made in it never reaches the store, and no attribute or setting of the
// author or the user reaches it.
type sandbox struct {
	dir    string
	format format
}

// inSandbox calls use with a new sandbox, and removes that afterwards.
func (s *store) inSandbox(f format, use func(*sandbox) error) (err error) {
	dir, err := s.tempDir()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := initBare(dir, f, "objects/info"); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "objects/info/alternates"), []byte(filepath.Join(s.dir, "objects")+"\n"), 0o600); err != nil {
		return err
	}
	return use(&sandbox{dir, f})
}

func (s *store) tempDir() (string, error) {
	dir, err := os.MkdirTemp(s.scratch, "humangate-")
	if err != nil {
		s.failed.Store(true)
		return "", err
	}
	return filepath.Abs(dir)
}

// Each compressor holds about a megabyte, so there is one.
var (
	compressing sync.Mutex
	compressor  = sync.OnceValue(func() *zlib.Writer { return zlib.NewWriter(nil) })
)

// put writes a loose object and returns its id. Asking git to would triple the
// processes that a patch costs.
func (b *sandbox) put(kind string, content []byte) (string, error) {
	whole := append(fmt.Appendf(nil, "%s %d\x00", kind, len(content)), content...)
	h := sha1.New()
	if b.format == formatSHA256 {
		h = sha256.New()
	}
	h.Write(whole)
	id := hex.EncodeToString(h.Sum(nil))

	var packed bytes.Buffer
	compressing.Lock()
	z := compressor()
	z.Reset(&packed)
	_, err := z.Write(whole)
	err = errors.Join(err, z.Close())
	compressing.Unlock()

	folder := filepath.Join(b.dir, "objects", id[:2])
	return id, errors.Join(err, os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, id[2:]), packed.Bytes(), 0o600))
}

// putTree writes a tree of files that are in order of their names.
func (b *sandbox) putTree(files []entry) (string, error) {
	var content []byte
	for _, f := range files {
		var err error
		content = fmt.Appendf(content, "%s %s\x00", f.mode, string(f.path))
		if content, err = hex.AppendDecode(content, []byte(f.id)); err != nil {
			return "", err
		}
	}
	return b.put("tree", content)
}
