package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"humangate/gate"
	"humangate/internal/meaning/govendor"
)

const (
	generatedAttribute = "linguist-generated"

	maxAttributeFiles = 10_000
	maxAttributeBytes = 4 << 20
)

var errAttributeLimit = fmt.Errorf("%w: the default branch has more than %d .gitattributes files, or %d MiB of them; remove some",
	ErrTooLarge, maxAttributeFiles, maxAttributeBytes>>20)

// attributes is the .gitattributes files of one commit. They are held in memory
// because check-attr takes a blob that it can't find for an empty file.
type attributes struct {
	files   map[string][]byte // by folder; none if no file mentions the attribute
	answers batcher[map[gate.Path]bool]
}

// generated returns the linguist-generated attribute at a commit, as
// [gate.Classify] takes it under p, for the paths of rows and maybe others.
//
// Go's vendored files can land unread, and so could pass the limits. Their
// .gitattributes files are therefore read only for a path that they can exempt.
func (r *Repo) generated(ctx context.Context, commit string, rows []gate.Row, p gate.Policy) (map[gate.Path]bool, error) {
	skipped := govendor.Folder
	if !p.Allows(gate.RoutineGoVendor) && slices.ContainsFunc(rows, func(row gate.Row) bool { return strings.HasPrefix(string(row.Path), skipped) }) {
		skipped = ""
	}
	a, err := r.attributes.get(ctx, commit+skipped, func() (*attributes, error) { return r.readAttributes(ctx, commit, skipped) })
	if err != nil || len(a.files) == 0 || len(rows) == 0 {
		return nil, err
	}
	var paths []string
	for _, row := range rows {
		// check-attr would answer for the path that an odd one, such as a/../b, leads to.
		if name := string(row.Path); path.Clean("/"+name) == "/"+name {
			paths = append(paths, name)
		}
	}
	return a.answers.do(ctx, paths, time.Time{}, func(ctx context.Context, paths []string) (answers map[gate.Path]bool, err error) {
		err = r.inSandbox(formatOf(commit), func(b *sandbox) error {
			answers, err = r.checkAttr(ctx, b, a, paths)
			return err
		})
		return answers, err
	})
}

// readAttributes leaves out the files in the folder skipped, unless that is empty.
func (r *Repo) readAttributes(ctx context.Context, commit, skipped string) (*attributes, error) {
	var folders, ids []string
	err := r.listTree(ctx, func(e entry) error {
		if folder, name := path.Split(string(e.path)); name == ".gitattributes" && isFile(e.mode) && (skipped == "" || !strings.HasPrefix(folder, skipped)) {
			folders, ids = append(folders, folder), append(ids, e.id)
		}
		if len(ids) > maxAttributeFiles {
			return errAttributeLimit
		}
		return nil
	}, "-r", commit)
	if err != nil {
		return nil, err
	}
	blobs, err := r.readBlobs(ctx, ids, maxAttributeBytes)
	if errors.Is(err, ErrTooLarge) {
		return nil, errAttributeLimit
	} else if err != nil {
		return nil, err
	}
	a := &attributes{files: map[string][]byte{}}
	if slices.ContainsFunc(ids, func(id string) bool { return bytes.Contains(blobs[id], []byte(generatedAttribute)) }) {
		for i, folder := range folders {
			// git skips a BOM in a checkout, but not in an index.
			a.files[folder] = bytes.TrimPrefix(blobs[ids[i]], []byte("\ufeff"))
		}
	}
	return a, nil
}

// above returns the folders that have a .gitattributes file and hold any of paths, at any depth.
func (a *attributes) above(paths []string) []string {
	// Looking up every folder of a deep path would take time quadratic in its depth.
	lengths := map[int]bool{}
	for folder := range a.files {
		lengths[len(folder)] = true
	}
	var folders []string
	for _, p := range paths {
		for end := range len(p) {
			if (end == 0 || p[end-1] == '/') && lengths[end] {
				if _, ok := a.files[p[:end]]; ok {
					folders = append(folders, p[:end])
				}
			}
		}
	}
	return distinct(folders)
}

func (r *Repo) checkAttr(ctx context.Context, b *sandbox, a *attributes, paths []string) (map[gate.Path]bool, error) {
	var index strings.Builder
	for _, folder := range a.above(paths) {
		id, err := b.put(kindBlob, a.files[folder])
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&index, "%s %s\t%s.gitattributes\x00", modeFile, id, folder)
	}
	if index.Len() == 0 {
		return nil, nil
	}
	// git skips paths that no checkout could hold, such as those under .git.
	if _, err := r.output(ctx, command{in: b, args: []string{"update-index", "-z", "--index-info"}, stdin: index.String()}); err != nil {
		return nil, err
	}
	answers := map[gate.Path]bool{}
	c := command{in: b, budget: treeBudget, stdin: strings.Join(paths, "\x00") + "\x00",
		args: []string{"check-attr", "--cached", "-z", "--stdin", generatedAttribute}}
	return answers, r.run(ctx, c, func(out *bufio.Reader) (err error) {
		for _, p := range paths {
			var value string
			for range 3 { // path, attribute, value
				if value, err = field(out, 0); err != nil {
					return unexpected(err)
				}
			}
			switch value {
			case "set", "true":
				answers[gate.Path(p)] = true
			case "unset", "false":
				answers[gate.Path(p)] = false
			}
		}
		return nil
	})
}
