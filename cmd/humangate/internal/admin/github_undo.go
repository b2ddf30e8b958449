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
func (g *github) unprotect(ctx context.Context, branches []string) ([]Step, error) {
	ours := g.ourContexts(branches)
	sets, err := g.rulesets(ctx)
	if err != nil {
		return nil, err
	}
	var steps []Step
	for _, set := range sets {
		step, err := g.unrequire(ctx, set.ID, ours)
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
		var gone struct {
			Contexts []string `json:"contexts"`
		}
		for _, check := range old.Required.Checks {
			if amongContexts(ours, check.Context) {
				gone.Contexts = append(gone.Contexts, check.Context)
			}
		}
		if gone.Contexts != nil {
			steps = append(steps, Step{
				Plan: fmt.Sprintf("take the check %s out of the classic protection of %s", strings.Join(gone.Contexts, ", "), branch.Name),
				Do:   g.api.send(http.MethodDelete, g.classicPath(branch.Name)+"/required_status_checks/contexts", gone),
			})
		}
	}
	return steps, nil
}

// unrequire returns the step that takes the bot's checks out of a ruleset, or none.
func (g *github) unrequire(ctx context.Context, id int64, ours []string) (Step, error) {
	set, err := g.ruleset(ctx, id)
	if err != nil {
		return Step{}, err
	}
	branch, own := strings.CutPrefix(set.Value.Name, rulesetName(""))
	if own {
		ours = append(slices.Clip(ours), g.context(branch)) // the branch may be gone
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
	if !own || slices.ContainsFunc(left, func(r rawRule) bool { return r.Type != "non_fast_forward" && r.Type != "deletion" }) {
		step = Step{Plan: fmt.Sprintf("take the check out of the ruleset %q; its other rules stay", set.Value.Name),
			Do: g.api.send(http.MethodPut, g.path("/rulesets/%d", id), rulesetEdit{Rules: left})}
	}
	return step, errors.Join(err, editErr)
}
