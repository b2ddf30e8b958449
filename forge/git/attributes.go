package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"humangate/forge/git/internal/attr"
	"humangate/gate"
	"humangate/internal/meaning/govendor"
)

const (
	attributesFile     = ".gitattributes"
	generatedAttribute = "linguist-generated"

	maxAttributeFiles = 10_000
	maxAttributeBytes = 4 << 20

	// Once parsed, a file can take 40 times its size. So git reads the files of a commit
	// that has more than maxParsedBytes, and only one within maxKeptBytes is kept by itself.
	maxParsedBytes = 128 << 10
	maxKeptBytes   = 4 << 10
)

// parsedFiles is for all stores together, by the text's hash.
var parsedFiles = newCache[*attr.File](64)

var errAttributeLimit = fmt.Errorf("%w: the default branch has more than %d .gitattributes files, or %d MiB of them; remove some",
	ErrTooLarge, maxAttributeFiles, maxAttributeBytes>>20)

// attributes is the .gitattributes files of one commit. They are held in memory
// because check-attr takes a blob that it can't find for an empty file.
type attributes struct {
	files     map[string][]byte           // by folder; none if no file mentions the attribute
	generated *attr.Attribute             // nil if they are too large to parse
	answers   batcher[map[gate.Path]bool] // git's, where generated has none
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
	a, err := r.known.attributes.get(ctx, commit+skipped, func() (*attributes, error) { return r.readAttributes(ctx, commit, skipped) })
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
	if a.generated != nil {
		if values, ok := a.generated.Of(paths); ok {
			return byPath(paths, values), nil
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
	files, err := r.find(ctx, commit, search{name: attributesFile + skipped, most: maxAttributeFiles, tooMany: errAttributeLimit, match: func(p gate.Path) bool {
		folder, name := path.Split(string(p))
		return name == attributesFile && (skipped == "" || !strings.HasPrefix(folder, skipped))
	}})
	if err != nil {
		return nil, err
	}
	return r.known.attributeSets.get(ctx, keyOf(files...), func() (*attributes, error) { return r.parseAttributes(ctx, files) })
}

func (r *Repo) parseAttributes(ctx context.Context, files []entry) (*attributes, error) {
	blobs, err := r.readBlobs(ctx, lo.Map(files, func(e entry, _ int) string { return e.id }), maxAttributeBytes)
	if errors.Is(err, ErrTooLarge) {
		return nil, errAttributeLimit
	} else if err != nil {
		return nil, err
	}
	a, size := &attributes{files: map[string][]byte{}}, 0
	if !slices.ContainsFunc(files, func(e entry) bool { return bytes.Contains(blobs[e.id], []byte(generatedAttribute)) }) {
		return a, nil
	}
	for _, e := range files {
		// git skips a BOM in a checkout, but not in an index.
		folder, text := strings.TrimSuffix(string(e.path), attributesFile), bytes.TrimPrefix(blobs[e.id], []byte("\ufeff"))
		a.files[folder], size = text, size+len(text)
	}
	if size <= maxParsedBytes {
		a.generated = attr.New(generatedAttribute, lo.MapValues(a.files, func(text []byte, _ string) *attr.File { return parseOnce(text) }))
	}
	return a, nil
}

func parseOnce(text []byte) *attr.File {
	sum := sha256.Sum256(text)
	file, ok := parsedFiles.Get(string(sum[:]))
	if !ok {
		if file = attr.Parse(string(text)); len(text) <= maxKeptBytes {
			parsedFiles.Add(string(sum[:]), file)
		}
	}
	return file
}

// byPath keeps those of the paths' values that say yes or no.
func byPath(paths, values []string) map[gate.Path]bool {
	answers := map[gate.Path]bool{}
	for i, value := range values {
		switch value {
		case attr.Set, "true":
			answers[gate.Path(paths[i])] = true
		case attr.Unset, "false":
			answers[gate.Path(paths[i])] = false
		}
	}
	return answers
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
	values := make([]string, len(paths))
	c := command{in: b, budget: treeBudget, stdin: strings.Join(paths, "\x00") + "\x00",
		args: []string{"check-attr", "--cached", "-z", "--stdin", generatedAttribute}}
	err := r.run(ctx, c, func(out *bufio.Reader) (err error) {
		for i := range paths {
			for range 3 { // path, attribute, value
				if values[i], err = field(out, 0); err != nil {
					return unexpected(err)
				}
			}
		}
		return nil
	})
	return byPath(paths, values), err
}
