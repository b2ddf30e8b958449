package checkout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"humangate/gate"
)

// KeepIgnoredSubmodules takes out of the latest snapshot, s, each move of a
// submodule that "git status" hides, as it does under ignore = all. Such a
// submodule is often behind, and nobody sees that a commit would wind it back.
// It returns the new snapshot, and those submodules.
func (c *Checkout) KeepIgnoredSubmodules(ctx context.Context, s Snapshot) (_ Snapshot, kept []Version, err error) {
	staged, err := versions(ctx, c.quiet, true, "diff-index", "--cached", "--ignore-submodules=none", s.Tree)
	if err != nil || len(staged) == 0 {
		return s, nil, err
	}
	status, err := c.quiet.output(ctx, "status", "--porcelain", "-z", "--untracked-files=no", "--no-renames")
	if err != nil {
		return s, nil, err
	}
	var shown []gate.Path
	for entry := range strings.SplitSeq(status, "\x00") {
		if len(entry) > 3 && entry[1] != ' ' { // the second column is the working tree's
			shown = append(shown, gate.Path(entry[3:]))
		}
	}
	if kept = lo.WithoutBy(staged, func(v Version) gate.Path { return v.Path }, shown...); len(kept) == 0 {
		return s, nil, nil
	}
	var entries strings.Builder
	for _, v := range kept {
		fmt.Fprintf(&entries, "%s %s\t%s\x00", SubmoduleMode, v.ID, string(v.Path))
	}
	if _, err := c.onSnapshot().reading(strings.NewReader(entries.String())).output(ctx, "update-index", "-z", "--index-info"); err != nil {
		return s, nil, err
	}
	s, err = c.seal(ctx, s)
	return s, kept, err
}

// HiddenEdits returns the files that differ from the latest snapshot because
// they are marked assume-unchanged or skip-worktree.
func (c *Checkout) HiddenEdits(ctx context.Context) ([]gate.Path, error) {
	list, err := c.onSnapshot().output(ctx, "ls-files", "-v", "--stage", "--sparse", "-z")
	var marked strings.Builder
	for line := range strings.SplitSeq(list, "\x00") {
		tag, entry, _ := strings.Cut(line, " ")
		_, name, _ := strings.Cut(entry, "\t")
		if tag != "h" && tag != "s" && tag != "S" {
			continue
		}
		if info, err := os.Lstat(filepath.Join(c.Root, name)); err == nil && !info.IsDir() { // a sparse checkout lacks most
			marked.WriteString(entry + "\x00")
		}
	}
	if err != nil || marked.Len() == 0 {
		return nil, err
	}
	// In an index of their own they have no marks, so git compares them.
	git := c.quiet.withEnv("GIT_INDEX_FILE="+filepath.Join(c.scratch, "unmarked.index")).
		withConfig("core.ignoreStat", "false").withConfig("core.sparseCheckout", "false").withConfig("core.fsmonitor", "false")
	if _, err := git.reading(strings.NewReader(marked.String())).output(ctx, "update-index", "-z", "--index-info"); err != nil {
		return nil, err
	}
	return paths(ctx, git, "ls-files", "--modified", "-z")
}
