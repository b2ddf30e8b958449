package reading

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"humangate/gate"
)

const (
	listWidth = 96 // names are wrapped at so many bytes
	keptLists = 8  // so many of the longest lists can be referred to with exceptions
)

// lister names sets of files, where it is shorter by how they differ from the files of an earlier fold.
type lister struct {
	most  int            // lines for one list, or 0
	same  map[string]int // the fold under which each set was written out
	bases []listed       // the longest of those
}

type listed struct {
	fold  int
	paths []gate.Path
}

// list names paths, and returns the fold that it refers to, if any. They are the files of the given fold, unless that is 0.
func (l *lister) list(paths []gate.Path, fold int) (lines []string, base int) {
	paths = slices.Sorted(slices.Values(paths))
	key := strings.Join(lo.Map(paths, func(p gate.Path, _ int) string { return string(p) }), "\x00")
	lines, whole := l.wrap("", paths)
	// A fold names its files if one line holds them, so that it can be read by itself.
	if fold == 0 || len(lines) > 1 {
		lines, base = l.shorten(lines, paths, key)
	}
	if fold > 0 && l.same[key] == 0 {
		l.same[key] = fold
	}
	if fold > 0 && base == 0 && whole {
		l.bases = append(l.bases, listed{fold, paths})
		slices.SortStableFunc(l.bases, func(a, b listed) int { return cmp.Compare(len(b.paths), len(a.paths)) })
		l.bases = l.bases[:min(keptLists, len(l.bases))]
	}
	return lines, base
}

// shorten returns the shortest way to name paths: as lines do, or by the files of the fold that it returns.
func (l *lister) shorten(lines []string, paths []gate.Path, key string) (shortest []string, base int) {
	size := func(lines []string) int { return lo.SumBy(lines, func(line string) int { return len(line) }) }
	try := func(fold int, but, and []gate.Path) {
		other := []string{"the files of fold " + strconv.Itoa(fold)}
		if len(but) > 0 {
			other, _ = l.wrap(other[0]+", without ", but)
		}
		with, _ := l.wrap("and also ", and)
		if other = append(other, with...); size(other) < size(lines) {
			lines, base = other, fold
		}
	}
	if fold := l.same[key]; fold > 0 {
		try(fold, nil, nil)
		return lines, base
	}
	for _, b := range l.bases {
		if len(b.paths) >= 2*len(paths) {
			continue
		}
		if but, and := lo.Difference(b.paths, paths); 2*(len(but)+len(and)) < len(paths) {
			try(b.fold, but, and)
		}
	}
	return lines, base
}

// wrap writes paths behind lead, those of one folder as "folder/{a, b}", and reports whether it named them all.
func (l *lister) wrap(lead string, paths []gate.Path) (lines []string, whole bool) {
	if len(paths) == 0 {
		return nil, true
	}
	folderAt := func(i int) string {
		if i < 0 || i == len(paths) || !plainName(paths[i]) {
			return ""
		}
		folder, _ := path.Split(string(paths[i]))
		return folder
	}
	line := lead
	for i, p := range paths {
		word, folder := string(p), folderAt(i)
		inside, goesOn := folder != "" && folder == folderAt(i-1), folder != "" && folder == folderAt(i+1)
		switch {
		case !plainName(p):
			word = gate.Visible(strconv.Quote(word))
		case inside:
			word = word[len(folder):] + lo.Ternary(goesOn, "", "}")
		case goesOn:
			word = folder + "{" + word[len(folder):]
		}
		if i > 0 && len(line)+len(word) > listWidth {
			lines, line = append(lines, strings.TrimSuffix(line, " ")), ""
			if len(lines) == l.most {
				return append(lines, lo.Ternary(inside, "…} ", "")+"and "+count(len(paths)-i, "more file")), false
			}
		}
		line += word + ", "
	}
	return append(lines, strings.TrimSuffix(line, ", ")), true
}

// plainName reports whether p can stand in a list without quotes, and not be taken for two names or for words of ours.
func plainName(p gate.Path) bool {
	return !strings.ContainsAny(string(p), ` ,{}"…`) && p.String() == string(p)
}
