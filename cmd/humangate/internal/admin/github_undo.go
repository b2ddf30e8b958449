package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// unprotect returns the steps that take the bot's checks out of all rulesets,
// and out of the classic protection of the branches.
func (g *github) unprotect(ctx context.Context, branches, others []string) ([]Step, error) {
	ours := append(g.ourContexts(branches), others...)
	sets, err := g.rulesets(ctx)
	if err != nil {
		return nil, err
	}
	var steps []Step
	for _, set := range sets {
		drop := ours
		if branch, own := strings.CutPrefix(set.Name, rulesetName("")); own {
			drop = append(slices.Clip(ours), g.context(branch)) // the branch may be gone
		}
		step, err := g.unrequire(ctx, set.ID, drop)
		if err != nil {
			return nil, err
		} else if step.Do != nil {
			steps = append(steps, step)
		}
	}
	protected, err := g.protected(ctx)
	if err != nil {
		return nil, err
	}
	for _, branch := range protected {
		old, err := get[classic](ctx, g.api, g.classicPath(branch.Name))
		if unlessGone(err) != nil {
			return nil, err
		}
		var gone []string
		for _, check := range old.Required.Checks {
			if amongContexts(ours, check.Context) {
				gone = append(gone, check.Context)
			}
		}
		if gone != nil {
			steps = append(steps, Step{
				Plan: fmt.Sprintf("take the check %s out of the classic protection of %s", strings.Join(gone, ", "), branch.Name),
				Do:   g.dropClassic(branch.Name, gone...),
			})
		}
	}
	return steps, nil
}

// dropClassic returns a step's function that takes checks out of a branch's classic protection.
func (g *github) dropClassic(branch string, contexts ...string) func(context.Context) error {
	return g.api.send(http.MethodDelete, g.classicPath(branch)+"/required_status_checks/contexts", struct {
		Contexts []string `json:"contexts"`
	}{contexts})
}

// drop takes the check out of its place for all branches, since leaving one out of a
// ruleset would lift its other rules too. Those that need it first get their own.
func (g *github) drop(ctx context.Context, l leftover) error {
	for _, branch := range l.sharers {
		step, err := g.ownRuleset(ctx, branch)
		if err == nil {
			err = step.Do(ctx)
		}
		if err != nil {
			return err
		}
	}
	// An earlier step may have taken it out, for another branch in the same place.
	if l.place.ruleset == 0 {
		return unlessGone(g.dropClassic(l.branch, l.name)(ctx))
	}
	step, err := g.unrequire(ctx, l.place.ruleset, []string{l.name})
	if err != nil || step.Do == nil {
		return unlessGone(err)
	}
	return step.Do(ctx)
}

// unrequire returns the step that takes the bot's checks out of a ruleset, or none.
func (g *github) unrequire(ctx context.Context, id int64, ours []string) (Step, error) {
	set, err := g.ruleset(ctx, id)
	if err != nil {
		return Step{}, err
	}
	has := slices.ContainsFunc(set.Value.Rules, func(r githubRule) bool {
		return slices.ContainsFunc(r.checks(), func(c requiredCheck) bool { return amongContexts(ours, c.Context) })
	})
	switch {
	case !has, set.Value.SourceType != "Repository" && set.Value.Enforcement != "active":
		return Step{}, nil
	case set.Value.SourceType != "Repository":
		return Step{}, fmt.Errorf("the ruleset %q is not the repository's own, and requires the check; have its owner take this repository out of it first", set.Value.Name)
	}
	var edit rulesetEdit
	err = json.Unmarshal(set.JSON, &edit)
	left, editErr := withChecks(edit.Rules, ours, nil)
	step := Step{Plan: fmt.Sprintf("delete the ruleset %q", set.Value.Name), Do: g.api.remove(g.path("/rulesets/%d", id))}
	if !set.Value.madeBySetup() || slices.ContainsFunc(left, func(r rawRule) bool { return r.Type != "non_fast_forward" && r.Type != "deletion" }) {
		step = Step{Plan: fmt.Sprintf("take the check out of the ruleset %q; its other rules stay", set.Value.Name),
			Do: g.api.send(http.MethodPut, g.path("/rulesets/%d", id), rulesetEdit{Rules: left})}
	}
	return step, errors.Join(err, editErr)
}
