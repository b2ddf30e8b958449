package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"humangate/gate"
)

// pair is two versions of a file.
type pair struct {
	file          int // its index in the change
	before, after entry
}

// pairsOf returns a pair for each version of f at a merge base.
func pairsOf(index int, f gate.File) []pair {
	var pairs []pair
	for _, row := range f.Rows {
		p := pair{index, entry{row.OldMode, row.OldID, row.Path}, entry{row.NewMode, row.NewID, row.Path}}
		if f.From != "" && len(f.Rows) > 1 {
			if row.Path != f.From {
				continue
			}
			p.after = entry{f.Rows[0].NewMode, f.Rows[0].NewID, f.Path}
		}
		pairs = append(pairs, p)
	}
	return pairs
}

// same reports whether both versions have the same content, so that no blob needs to be read.
func (p pair) same() bool {
	return p.before.id == p.after.id && (p.before.mode == modeSubmodule) == (p.after.mode == modeSubmodule)
}

// ids returns the ids of the versions that must be read, and those of them that are blobs.
func (p pair) ids() (all, blobs []string) {
	for _, e := range []entry{p.before, p.after} {
		if e.mode == modeAbsent || p.same() {
			continue
		}
		if all = append(all, e.id); e.mode != modeSubmodule {
			blobs = append(blobs, e.id)
		}
	}
	return all, blobs
}

// diff is how the contents of a pair differ.
type diff struct {
	lines gate.Lines
	hunks []byte // valid until the next diff is read
	cut   bool   // the hunks didn't fit

	unscanned []byte // the end of what has been read of a long line
}

// diffWithGit is diffPairs for pairs of any kind whose versions differ.
func (r *Repo) diffWithGit(ctx context.Context, pairs []pair, room func() int, visit func(int, diff)) error {
	var ids, blobs []string
	for _, p := range pairs {
		all, some := p.ids()
		ids, blobs = append(ids, all...), append(blobs, some...)
	}
	if len(ids) == 0 {
		return nil
	}
	return r.inSandbox(formatOf(ids[0]), func(b *sandbox) error {
		found, err := r.survey(ctx, b, blobs)
		if err != nil {
			return err
		}
		before, after, err := b.putPairs(pairs, found)
		if err != nil {
			return err
		}
		c := command{in: b, budget: blobBudget, args: []string{"diff-tree", "-p", "--text", "--no-renames", "--full-index", before, after}}
		return r.run(ctx, c, func(out *bufio.Reader) error {
			var d diff
			for n, p := range pairs {
				if err := d.read(out, n, room()); err != nil {
					return err
				}
				found.describe(p, &d.lines)
				visit(n, d)
			}
			return nil
		})
	})
}

// pairName is what git knows the nth pair by. Numbers keep our order, and keep
// the author's paths out of what is parsed.
func pairName(n int) string { return fmt.Sprintf("%08d", n) }

// putPairs writes a tree with each side of the pairs that have text to compare, all as plain files.
func (b *sandbox) putPairs(pairs []pair, found contents) (before, after string, err error) {
	var sides [2][]entry
	for n, p := range pairs {
		for side, e := range []entry{p.before, p.after} {
			if e.mode == modeAbsent || !found.haveText(p) {
				continue
			}
			if e.id = cmp.Or(found[e.id].decoded, e.id); e.mode == modeSubmodule {
				if e.id, err = b.put(kindBlob, []byte(submoduleText(e.id))); err != nil {
					return "", "", err
				}
			}
			sides[side] = append(sides[side], entry{modeFile, e.id, gate.Path(pairName(n))})
		}
	}
	if before, err = b.putTree(sides[0]); err == nil {
		after, err = b.putTree(sides[1])
	}
	return before, after, err
}

func submoduleText(commit string) string { return "Subproject commit " + commit + "\n" }

// read takes in the nth pair's part of a patch.
func (d *diff) read(out *bufio.Reader, n, room int) error {
	*d = diff{hunks: d.hunks[:0]}
	first := "diff --git a/" + pairName(n) + " "
	if next, _ := out.Peek(len(first)); string(next) != first {
		return nil // git prints nothing for a pair that it wasn't given, or whose text is the same
	}
	inHunks := false
	for start := true; ; start = false {
		next, err := out.Peek(len("diff"))
		switch {
		case len(next) == 0 && errors.Is(err, io.EOF), !start && string(next) == "diff":
			return nil
		case len(next) == 0:
			return err
		case next[0] == '@':
			inHunks = true
		case inHunks && next[0] == '+':
			d.lines.Added++
		case inHunks && next[0] == '-':
			d.lines.Removed++
		}
		for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
			var part []byte
			part, err = out.ReadSlice('\n')
			if !inHunks {
				continue
			}
			d.scan(part, err == nil)
			if d.cut = d.cut || len(d.hunks)+len(part) > room; !d.cut {
				d.hunks = append(d.hunks, part...)
			}
		}
		if err != nil {
			return unexpected(err)
		}
	}
}

// scan notes what is odd about the next part of a line. Unless the line ends
// there, its last character waits for the next part, since it may be cut in two
// or be the CR of a CRLF.
func (d *diff) scan(part []byte, ends bool) {
	text := append(d.unscanned, part...)
	n := len(bytes.TrimSuffix(text, []byte("\r\n")))
	if !ends {
		for n = len(text) - 1; n > len(text)-utf8.UTFMax && !utf8.RuneStart(text[n]); {
			n--
		}
	}
	d.mark(string(text[:n]))
	if d.unscanned = text[:0]; !ends {
		d.unscanned = append(d.unscanned, text[n:]...)
	}
}

// mark notes what is odd about a part of the hunks that has whole characters and no CRLF.
func (d *diff) mark(text string) {
	d.lines.Hidden = d.lines.Hidden || gate.HasHidden(text)
	d.lines.RightToLeft = d.lines.RightToLeft || gate.HasRightToLeft(text)
}

// header is what git would print above the pair's hunks, without the index line.
func (p pair) header(d diff) string {
	var h strings.Builder
	from, to := quote("a/"+p.before.path), quote("b/"+p.after.path)
	fmt.Fprintf(&h, "diff --git %s %s\n", from, to)
	switch {
	case p.before.mode == modeAbsent:
		from = "/dev/null"
		fmt.Fprintf(&h, "new file mode %s\n", p.after.mode)
	case p.after.mode == modeAbsent:
		to = "/dev/null"
		fmt.Fprintf(&h, "deleted file mode %s\n", p.before.mode)
	case p.before.mode != p.after.mode:
		fmt.Fprintf(&h, "old mode %s\nnew mode %s\n", p.before.mode, p.after.mode)
	}
	if p.before.path != p.after.path {
		fmt.Fprintf(&h, "rename from %s\nrename to %s\n", quote(p.before.path), quote(p.after.path))
	}
	if len(d.hunks) > 0 {
		fmt.Fprintf(&h, "--- %s\n+++ %s\n", from, to)
	} else if d.lines.Binary {
		fmt.Fprintf(&h, "Binary files %s and %s differ\n", from, to)
	}
	return h.String()
}

// quote writes a path that would not show plainly as git does, in quotes with
// octal escapes.
func quote(p gate.Path) string {
	if p.String() == string(p) && !strings.ContainsAny(string(p), `"\`) {
		return string(p)
	}
	quoted := []byte{'"'}
	for _, c := range []byte(p) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}
