package git

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"humangate/forge/git/internal/objects"
)

// The limits on the blobs that are read for one purpose, such as one patch.
const (
	maxBlobBytes = 64 << 20
	maxBlobs     = 50_000
)

var errBlobLimit = fmt.Errorf("%w: the files have more than %d MiB or %d versions", ErrTooLarge, maxBlobBytes>>20, maxBlobs)

const (
	kindCommit = "commit"
	kindBlob   = "blob"

	modeAbsent    = "000000"
	modeFile      = "100644"
	modeSubmodule = "160000"
)

func isFile(mode string) bool { return strings.HasPrefix(mode, "100") }

// object describes an object. The zero value is one that the store lacks.
type object struct {
	kind string
	size int64
}

// stat describes objects. Its answer may hold others too.
func (s *store) stat(ctx context.Context, ids []string) (map[string]object, error) {
	if err := checkIDs(ids...); err != nil || len(ids) == 0 {
		return nil, err
	}
	found := make(map[string]object, len(ids))
	err := s.objects.Stat(ctx, ids, func(id, kind string, size int64) { found[id] = object{kind, size} })
	if !declined(err) {
		return found, err
	}
	return s.stats.do(ctx, ids, time.Now(), func(ctx context.Context, ids []string) (map[string]object, error) {
		found := make(map[string]object, len(ids))
		c := command{args: []string{"cat-file", "--batch-check", "--buffer"}, stdin: lines(ids)}
		return found, s.run(ctx, c, func(out *bufio.Reader) (err error) {
			for _, id := range ids {
				if found[id], err = readObject(out, id); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func lines(items []string) string { return strings.Join(items, "\n") + "\n" }

// readObject reads the line with which cat-file describes id.
func readObject(out *bufio.Reader, id string) (object, error) {
	line, err := field(out, '\n')
	if err != nil || line == id+" missing" {
		return object{}, unexpected(err)
	}
	kind, size, _ := strings.Cut(strings.TrimPrefix(line, id+" "), " ")
	n, err := strconv.ParseInt(size, 10, 64)
	if err != nil {
		return object{}, fmt.Errorf("git cat-file printed %q", line)
	}
	return object{kind, n}, nil
}

func lacking(found map[string]object, ids []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return found[id].kind != "" })
}

// statAfterFetch describes blobs, once a mirror or a partial clone has fetched those that it lacks.
func (r *Repo) statAfterFetch(ctx context.Context, ids []string) (map[string]object, error) {
	found, err := r.stat(ctx, ids)
	missing := lacking(found, ids)
	if err != nil || len(missing) == 0 || r.getBlobs == nil {
		return found, err
	}
	if err := r.getBlobs(ctx, distinct(missing)); err != nil {
		return nil, err
	}
	return r.stat(ctx, ids)
}

// needBlobs makes sure that the store has the blobs, or fails with ErrTooLarge
// if together they have more than most bytes. That answer doesn't depend on
// which of them were there already, so that every mirror and checkout agrees.
// A blob counts each time that it is named, since each time it will be read.
func (r *Repo) needBlobs(ctx context.Context, ids []string, most int64) error {
	if len(ids) > maxBlobs {
		return errBlobLimit
	}
	found, err := r.statAfterFetch(ctx, ids)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if found[id].kind != kindBlob {
			return fmt.Errorf("the repository has no blob %s", id)
		}
		if most -= found[id].size; most < 0 {
			return errBlobLimit
		}
	}
	return nil
}

// readBlobs returns the contents of blobs by id, within the limit of needBlobs.
func (r *Repo) readBlobs(ctx context.Context, ids []string, most int64) (map[string][]byte, error) {
	if err := r.needBlobs(ctx, ids, most); err != nil || len(ids) == 0 {
		return nil, err
	}
	blobs := make(map[string][]byte, len(ids))
	return blobs, r.eachBlob(ctx, ids, most, func(id string, size int64, content io.Reader) error {
		blobs[id] = make([]byte, size)
		_, err := io.ReadFull(content, blobs[id])
		return unexpected(err)
	})
}

// eachBlob visits each of the blobs once. The store must have them, and none
// may have more than most bytes. visit need not read all of a blob.
func (r *Repo) eachBlob(ctx context.Context, ids []string, most int64, visit func(id string, size int64, content io.Reader) error) error {
	var quick quickBlobs
	for ids = distinct(ids); len(ids) > 0; ids = ids[1:] {
		content, err := quick.read(ctx, r.store, ids[0])
		if declined(err) || int64(len(content)) > most {
			break
		}
		if err == nil {
			err = visit(ids[0], int64(len(content)), bytes.NewReader(content))
		}
		if err != nil {
			return err
		}
	}
	if len(ids) == 0 {
		return nil
	}
	c := command{args: []string{"cat-file", "--batch", "--buffer"}, stdin: lines(ids), budget: blobBudget}
	return r.run(ctx, c, func(out *bufio.Reader) error {
		for _, id := range ids {
			o, err := readObject(out, id)
			if err != nil {
				return err
			}
			if o.kind != kindBlob || o.size > most {
				return r.damaged(id)
			}
			content := &io.LimitedReader{R: out, N: o.size}
			if err := visit(id, o.size, content); err != nil {
				return err
			}
			if _, err := out.Discard(int(content.N) + len("\n")); err != nil {
				return unexpected(err)
			}
		}
		return nil
	})
}

// quickBlobs reads blobs in process, until together they have taken too long.
// Even a tiny one can lie at the end of a long chain of large deltas.
type quickBlobs struct{ spent time.Duration }

// read is [objects.Store.Blob].
func (q *quickBlobs) read(ctx context.Context, s *store, id string) ([]byte, error) {
	if q.spent > objects.MaxTime {
		return nil, objects.ErrDeclined
	}
	defer func(began time.Time) { q.spent += time.Since(began) }(time.Now())
	return s.objects.Blob(ctx, id)
}

// damaged is the error for a blob that the store had a moment ago.
func (s *store) damaged(id string) error {
	s.failed.Store(true)
	return fmt.Errorf("blob %s is damaged or gone", id)
}
