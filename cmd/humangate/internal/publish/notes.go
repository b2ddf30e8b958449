package publish

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/checkout"
	"humangate/gate"
)

// newFiles returns the paths that the push adds to the branch, counted or not,
// and those that git did not track, such as a file after "git rm --cached".
func (p *publication) newFiles(ctx context.Context, change gate.Change) ([]gate.Path, error) {
	untracked, err := p.Untracked(ctx, p.snapshot)
	isUntracked := lo.Keyify(untracked)
	return lo.FilterMap(change.Files, func(f gate.File, _ int) (gate.Path, bool) {
		return f.Path, f.Op == gate.Added || f.Op == gate.Renamed || lo.HasKey(isUntracked, f.Path)
	}), err
}

// noteLeftOut names the work that the user could take for published, though it isn't.
func (p *publication) noteLeftOut(ctx context.Context) error {
	p.relay(p.snapshot.Warnings)
	staged, err := p.OnlyStaged(ctx, p.snapshot, p.uncommitted)
	if err != nil {
		return err
	}
	for _, v := range staged {
		p.term.Notef("Left out: a version of %s that was staged, but is not in the working tree. `git show %.12s` prints it.", v.Path, v.ID)
	}
	removed, err := p.StagedRemovals(ctx, p.snapshot)
	if err != nil {
		return err
	}
	for _, path := range removed {
		p.term.Notef("Left out: the staged removal of %s, which is still in the working tree. Delete it, or have git ignore it.", path)
	}
	edited, err := p.HiddenEdits(ctx)
	if err != nil {
		return err
	}
	for _, path := range edited {
		p.term.Notef("Left out: the edits to %s, which is marked assume-unchanged or skip-worktree.", path)
	}
	return p.noteSubmodules(ctx)
}

func (p *publication) noteSubmodules(ctx context.Context) error {
	for _, v := range p.ignored {
		p.term.Notef("Left out: the submodule %s is not at %.7s, which git status is set to ignore. Stage it to publish that.", v.Path, v.ID)
	}
	dirty, err := p.DirtySubmodules(ctx)
	for _, v := range dirty {
		if !slices.ContainsFunc(p.ignored, func(other checkout.Version) bool { return other.Path == v.Path }) {
			p.term.Notef("Left out: the uncommitted changes in %s, which is a repository of its own. Publish them from there.", v.Path)
		}
	}
	return err
}
