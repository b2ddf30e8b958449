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
	if len(lines) == 1 {
		return lines, 0
	}
	if base = l.same[key]; base > 0 {
		return []string{"the files of fold " + strconv.Itoa(base)}, base
	}
	for _, b := range l.bases {
		if len(b.paths) >= 2*len(paths) {
			continue
		}
		but, and := lo.Difference(b.paths, paths)
		if 2*(len(but)+len(and)) >= len(paths) {
			continue
		}
		without, _ := l.wrap("without ", but)
		with, _ := l.wrap("and also ", and)
		if shorter := slices.Concat([]string{"the files of fold " + strconv.Itoa(b.fold)}, without, with); len(shorter) < len(lines) {
			lines, base = shorter, b.fold
		}
	}
	if fold > 0 {
		l.same[key] = fold
	}
	if fold > 0 && base == 0 && whole {
		l.bases = append(l.bases, listed{fold, paths})
		slices.SortStableFunc(l.bases, func(a, b listed) int { return cmp.Compare(len(b.paths), len(a.paths)) })
		l.bases = l.bases[:min(keptLists, len(l.bases))]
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
