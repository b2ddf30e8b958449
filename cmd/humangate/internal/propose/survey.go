package propose

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/calibrate"
	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
)

// tree is the files of a branch.
type tree struct {
	files  []gate.Path
	marked map[gate.Path]bool // the attribute linguist-generated, where it is specified
}

// treeOf reads the branch's tip, or the working tree of a repository without commits.
func treeOf(ctx context.Context, r calibrate.Replayer) (t tree, err error) {
	if r.Branch.Commit == "" {
		t.files, err = r.Checkout.WorkingFiles(ctx)
		return t, err
	}
	if err := r.Checkout.NeedHistory(ctx, r.Branch.Commit, 0); err != nil {
		return t, err
	}
	if t.files, err = r.Checkout.Files(ctx, r.Branch.Commit); err != nil {
		return t, err
	}
	t.marked, err = r.Checkout.Generated(ctx, r.Branch.Commit, t.files)
	return t, err
}

// survey holds what evidence is drawn from.
type survey struct {
	tree
	history  calibrate.History // under the policy that applies so far
	vendored []string          // the folders of other people's code
	own      []gate.Path       // the files outside those that count by default
}

func newSurvey(t tree, h calibrate.History) survey {
	s, defaults := survey{tree: t, history: h, vendored: vendoredFolders(t.files)}, gate.DefaultPolicy()
	isVendored := inAny(s.vendored)
	s.own = matching(t.files, func(p gate.Path) bool {
		exempt := t.marked[p] || h.Policy.Scratch.Match(p) || defaults.Generated.Match(p)
		return !isVendored(p) && (!exempt || defaults.Protected.Match(p))
	})
	return s
}

// isYoung reports whether the history is too short to show what the repository will be like.
func (s survey) isYoung() bool { return len(s.history.Commits) < fewCommits }

// seen gives the size of a group of files, and how often the history has changed such files.
func (s survey) seen(files int, match func(gate.Path) bool) string {
	if len(s.history.Commits) == 0 {
		return cli.Count(files, "file")
	}
	return cli.Count(files, "file") + "; changed in " + commitsWith(s.history, func(f gate.File) bool { return match(f.Path) })
}

// commitsWith counts, in words, the commits that have such a file.
func commitsWith(h calibrate.History, is func(gate.File) bool) string {
	return cli.Count(lo.CountBy(h.Commits, func(c calibrate.Commit) bool { return slices.ContainsFunc(c.Change.Files, is) }), "commit")
}

func matching(files []gate.Path, match func(gate.Path) bool) []gate.Path {
	return lo.Filter(files, func(p gate.Path, _ int) bool { return match(p) })
}

// foldersOf returns the folders that hold a path, from the top down, as in "a" and "a/b".
func foldersOf(p gate.Path) (folders []string) {
	for end := range len(p) {
		if p[end] == '/' {
			folders = append(folders, string(p[:end]))
		}
	}
	return folders
}

// outermost returns, in order, the topmost folder of each file for which is holds.
func outermost(files []gate.Path, is func(folder string) bool) []string {
	folders := lo.Uniq(lo.FilterMap(files, func(p gate.Path, _ int) (string, bool) { return lo.Find(foldersOf(p), is) }))
	slices.Sort(folders)
	return folders
}

// inAny returns a test of whether a path is in one of the folders.
func inAny(folders []string) func(gate.Path) bool {
	set := lo.Keyify(folders)
	return func(p gate.Path) bool {
		return slices.ContainsFunc(foldersOf(p), func(folder string) bool { return lo.HasKey(set, folder) })
	}
}

func in(folder string) func(gate.Path) bool {
	prefix := folder + "/"
	return func(p gate.Path) bool { return strings.HasPrefix(string(p), prefix) }
}

// words is a set of names in lower case.
type words map[string]struct{}

func wordsOf(text string) words { return lo.Keyify(strings.Fields(text)) }

// names reports whether the last part of a folder's path is one of the words.
func (w words) names(folder string) bool { return lo.HasKey(w, strings.ToLower(path.Base(folder))) }

// ends reports whether a path's extension is one of the words.
func (w words) ends(p gate.Path) bool { return lo.HasKey(w, strings.ToLower(extension(p))) }

// extension is without its dot.
func extension(p gate.Path) string { return strings.TrimPrefix(path.Ext(string(p)), ".") }

var globSigns = strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `\`, `\\`, `{`, `\{`)

// folderPattern returns the pattern for one folder, whatever its name has in it.
func folderPattern(folder string) string { return "/" + globSigns.Replace(folder) + "/" }

// matcher returns the test that a policy's list with those lines makes, if it could have them.
func matcher(lines ...string) (match func(gate.Path) bool, ok bool) {
	patterns := make(gate.Patterns, len(lines))
	for i, line := range lines {
		if patterns[i].UnmarshalText([]byte(line)) != nil || strings.Count(line, "<") > maxAngles {
			return nil, false
		}
	}
	return patterns.Match, true
}

// exception returns the entry that takes a folder out of a list. If no pattern
// can name the folder, it takes out the nearest one above that can be named.
func exception(folder, why string) entry {
	for ; folder != "."; folder = path.Dir(folder) {
		if _, ok := matcher(folderPattern(folder)); ok {
			return entry{"!" + folderPattern(folder), why}
		}
	}
	return entry{"!/*/", why}
}
