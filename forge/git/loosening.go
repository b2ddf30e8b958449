package git

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"humangate/config"
	"humangate/gate"
	"humangate/internal/loosening"
	"humangate/internal/meaning"
)

// Why the policy after a merge is not known.
const (
	doubtConflict = "the default branch has changed the file too, and the two versions can't be merged; update the branch"
	doubtInvalid  = "merged with the default branch's version, the file is not valid; update the branch"
	doubtNoBase   = "the default branch has no valid version to compare it with"
)

// policyEdits says what merging c would loosen. A file that c breaks is left out, since that is a reason of its own.
func (r *Repo) policyEdits(ctx context.Context, q Query, c gate.Change) (edits []gate.PolicyEdit, err error) {
	for _, file := range []struct {
		path    gate.Path
		counts  bool
		compare func(q Query, before, after BaseFile) (loosens []string, doubt string)
	}{
		{gate.PolicyPath, c.BreaksPolicy == "", comparePolicies},
		{gate.BasePath, c.BreaksBase == "" && q.Policy.Base != nil && q.Policy.Base.Home, compareBases},
	} {
		if q.DefaultBranch == "" || !file.counts {
			continue
		}
		rows := rowsAt(c, file.path)
		if len(rows) == 0 {
			continue
		}
		edit := gate.PolicyEdit{Path: file.path}
		switch before, after, err := r.aroundMerge(ctx, q, rows); {
		case errors.Is(err, errUnmergeable), errors.Is(err, ErrTooLarge):
			edit.Doubt = doubtConflict
		case err != nil:
			return nil, err
		default:
			edit.Loosens, edit.Doubt = file.compare(q, before, after)
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

// rowsAt also finds the rows of a rename's old path.
func rowsAt(c gate.Change, path gate.Path) (rows []gate.Row) {
	for _, f := range c.Files {
		for _, row := range f.Rows {
			if row.Path == path {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

var errUnmergeable = errors.New("the file can't be merged")

// aroundMerge returns the file of rows as the target has it, and as the merge would leave it.
func (r *Repo) aroundMerge(ctx context.Context, q Query, rows []gate.Row) (before, after BaseFile, err error) {
	row := rows[0]
	target, err := r.entryAt(ctx, q.Target, row.Path)
	if err != nil {
		return before, after, err
	}
	target.mode = cmp.Or(target.mode, modeAbsent)
	if before, err = r.readRules(ctx, q.Target, row.Path); err != nil {
		return before, after, err
	}
	targetHas := func(mode, id string) bool { return id == target.id || mode == modeAbsent && target.mode == modeAbsent }
	switch {
	case targetHas(row.NewMode, row.NewID), !slices.ContainsFunc(rows, func(row gate.Row) bool { return !targetHas(row.OldMode, row.OldID) }):
		after, err = r.readRules(ctx, q.Head, row.Path)
		return before, after, err
	case len(rows) > 1, !isFile(row.OldMode), !isFile(row.NewMode), !isFile(target.mode):
		return before, after, errUnmergeable
	}
	after, err = r.mergeRules(ctx, meaning.Sides{Base: row.OldID, Target: target.id, Head: row.NewID})
	if err == nil && !after.Found {
		err = errUnmergeable
	}
	return before, after, err
}

// mergeRules merges two versions of a policy's file. After a conflict, none is found.
func (r *Repo) mergeRules(ctx context.Context, s meaning.Sides) (BaseFile, error) {
	return r.known.mergedRules.get(ctx, sidesKey(s), func() (BaseFile, error) {
		if err := r.needBlobs(ctx, []string{s.Base, s.Target, s.Head}, config.MaxPolicyBytes); err != nil {
			return BaseFile{}, err
		}
		ids, contents, err := r.mergeFiles(ctx, []meaning.Sides{s})
		return BaseFile{Found: ids[0] != "", Text: contents[ids[0]]}, err
	})
}

func comparePolicies(q Query, before, after BaseFile) (loosens []string, doubt string) {
	resolve := func(raw BaseFile) config.EffectivePolicy {
		file := config.PolicyFile{Found: raw.Found, Problem: raw.Problem}
		if raw.Found && raw.Problem == "" {
			file = config.NewPolicyFile(raw.Text)
		}
		return config.ResolvePolicy(config.PolicySources{File: file, Server: q.Server})
	}
	was, now := resolve(before), resolve(after)
	if now.Problem != "" {
		return nil, doubtInvalid
	}
	if was.Problem != "" {
		was.Policy = q.Policy // the last valid one
	}
	was.Policy.Base = q.Policy.Base
	return loosening.Policy(was.Policy, now.Policy, q.DefaultBranch), ""
}

func compareBases(_ Query, before, after BaseFile) (loosens []string, doubt string) {
	parse := func(raw BaseFile) (b loosening.Base, valid bool) {
		file, err := config.ParseBase(raw.Text)
		b.Policy, b.Repositories, b.RuleRepositories = file.Whole()
		return b, err == nil && raw.Fault() == ""
	}
	was, wasValid := parse(before)
	now, nowValid := parse(after)
	switch {
	case !nowValid:
		return nil, doubtInvalid
	case !wasValid:
		return nil, doubtNoBase
	}
	return loosening.BasePolicy(was, now), ""
}
