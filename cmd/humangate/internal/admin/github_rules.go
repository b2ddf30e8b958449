package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/internal/rest"
)

const statusRule = "required_status_checks"

// ruleset is a GitHub ruleset. All that match a branch apply, and its classic
// protection too, so setup adds one of its own and edits nobody else's.
type ruleset struct {
	ID          int64        `json:"id,omitempty"`
	Name        string       `json:"name"`
	SourceType  string       `json:"source_type,omitempty"`
	Target      string       `json:"target"`
	Enforcement string       `json:"enforcement"`
	Bypass      []actor      `json:"bypass_actors"` // nil if the reader may not see them
	Rules       []githubRule `json:"rules"`
	Conditions  struct {
		RefName struct {
			Include []string `json:"include"`
			Exclude []string `json:"exclude"`
		} `json:"ref_name"`
	} `json:"conditions"`
}

type actor struct {
	ID   int64  `json:"actor_id"`
	Type string `json:"actor_type"`
}

type githubRule struct {
	Type       string      `json:"type"`
	Ruleset    int64       `json:"ruleset_id,omitempty"`
	Parameters *checkTerms `json:"parameters,omitempty"`
}

type checkTerms struct {
	Checks []requiredCheck `json:"required_status_checks"`
	Strict bool            `json:"strict_required_status_checks_policy"`
}

type requiredCheck struct {
	Context string `json:"context"`
	App     int64  `json:"integration_id,omitempty"`
}

func (r githubRule) checks() []requiredCheck {
	if r.Type != statusRule || r.Parameters == nil {
		return nil
	}
	return r.Parameters.Checks
}

// classic is a branch's classic protection.
type classic struct {
	Required struct {
		Checks []struct {
			Context string
			App     int64 `json:"app_id"`
		}
	} `json:"required_status_checks"`
	Admins    struct{ Enabled bool } `json:"enforce_admins"`
	ForcePush struct{ Enabled bool } `json:"allow_force_pushes"`
}

// requirement is one place that requires the check.
type requirement struct {
	name   string // as a person finds it
	app    int64  // whose status counts; 0 is anyone's
	bypass []actor
}

// guard is what protects one branch.
type guard struct {
	checks   []string // all that are required, in lower case
	required []requirement
	noForce  bool
}

// rulesetName is the name of the ruleset that setup makes for a branch.
func rulesetName(branch string) string { return "humangate: " + branch }

func (g *github) classicPath(branch string) string {
	return g.path("/branches/%s/protection", escape(branch))
}

func (g *github) ruleset(ctx context.Context, id int64) (rest.Whole[ruleset], error) {
	return get[rest.Whole[ruleset]](ctx, g.api, g.path("/rulesets/%d", id))
}

func (g *github) rulesets(ctx context.Context) ([]ruleset, error) {
	all, err := pages[ruleset](ctx, g.api, g.path("/rulesets"), githubPage)
	return slices.DeleteFunc(all, func(r ruleset) bool { return r.Target != "branch" }), err
}

func (g *github) guard(ctx context.Context, branch string) (guard, error) {
	var found guard
	rules, err := pages[githubRule](ctx, g.api, g.path("/rules/branches/%s", escape(branch)), githubPage)
	if err != nil {
		return found, err
	}
	for _, rule := range rules {
		found.noForce = found.noForce || rule.Type == "non_fast_forward"
		for _, check := range rule.checks() {
			found.checks = append(found.checks, strings.ToLower(check.Context))
			if !strings.EqualFold(check.Context, g.context(branch)) {
				continue
			}
			set, err := g.ruleset(ctx, rule.Ruleset)
			if err != nil {
				return found, err
			}
			found.required = append(found.required, requirement{fmt.Sprintf("the ruleset %q", set.Value.Name), check.App, set.Value.Bypass})
		}
	}
	old, err := get[classic](ctx, g.api, g.classicPath(branch))
	found.noForce = found.noForce || err == nil && !old.ForcePush.Enabled
	for _, check := range old.Required.Checks {
		found.checks = append(found.checks, strings.ToLower(check.Context))
		if strings.EqualFold(check.Context, g.context(branch)) {
			r := requirement{name: "the classic protection", app: max(check.App, 0), bypass: []actor{}}
			if !old.Admins.Enabled {
				r.bypass = []actor{{roleAdmin, "RepositoryRole"}}
			}
			found.required = append(found.required, r)
		}
	}
	return found, unlessGone(err)
}

type githubBranch struct{ Name string }

func (g *github) protected(ctx context.Context) ([]githubBranch, error) {
	return pages[githubBranch](ctx, g.api, g.path("/branches"), githubPage+"&protected=true")
}

func (g *github) Required(ctx context.Context) (map[string][]string, error) {
	branches, err := g.protected(ctx)
	if err != nil {
		return nil, err
	}
	required := map[string][]string{}
	for _, branch := range branches {
		guard, err := g.guard(ctx, branch.Name)
		if err != nil {
			return nil, err
		}
		required[branch.Name] = guard.checks
	}
	return required, nil
}

func (g *github) Protection(ctx context.Context, branch string, _ bool) (Finding, error) {
	guard, err := g.guard(ctx, branch)
	if status(err) == http.StatusForbidden {
		return Finding{Text: err.Error(),
			Fix: "use a token that may administer the repository; a private repository also needs a plan that has rulesets"}, nil
	} else if err != nil {
		return Finding{}, err
	}
	context := g.context(branch)
	for _, r := range guard.required {
		if r.app != 0 && r.app != g.appID {
			return Finding{Text: fmt.Sprintf("%s takes the check %s only from the App %d, which is not the bot, so nothing can merge", branch, context, r.app),
				Fix: fmt.Sprintf("take the check out of %s, or run humangate setup --undo, and then run setup", r.name)}, nil
		}
	}
	found := Finding{Text: fmt.Sprintf("%s doesn't require the check %s", branch, context)}
	if len(guard.required) > 0 {
		found.Text, found.Minor = fmt.Sprintf("%s requires the check %s", branch, context), true
		if found.Ways, err = g.ways(ctx, branch, guard); err != nil {
			return found, err
		}
	}
	if slices.ContainsFunc(guard.required, func(r requirement) bool { return r.app == g.appID }) {
		if g.appID != 0 {
			found.Text += ", from the App alone"
		}
		return found, nil
	}
	if found.Minor {
		found.Text += ", but from anyone"
	}
	step, err := g.ownRuleset(ctx, branch)
	found.Steps = []Step{step}
	return found, err
}

// ownRuleset returns the step that makes the branch's ruleset, or puts it right.
func (g *github) ownRuleset(ctx context.Context, branch string) (Step, error) {
	// A green commit could otherwise be pushed over the branch's history.
	wanted := ruleset{Name: rulesetName(branch), Target: "branch", Enforcement: "active", Bypass: []actor{}, Rules: []githubRule{
		{Type: statusRule, Parameters: &checkTerms{Checks: []requiredCheck{{g.context(branch), g.appID}}}},
		{Type: "non_fast_forward"}, {Type: "deletion"},
	}}
	wanted.Conditions.RefName.Include, wanted.Conditions.RefName.Exclude = []string{"refs/heads/" + branch}, []string{}
	what := fmt.Sprintf("%s requires the check %s", branch, g.context(branch))
	if g.appID != 0 {
		what += ", pinned to the App,"
	}
	what += " and can't be force-pushed or deleted"
	find := func(ctx context.Context) (int64, error) {
		all, err := g.rulesets(ctx)
		own, _ := lo.Find(all, func(r ruleset) bool { return r.Name == wanted.Name && r.SourceType == "Repository" })
		return own.ID, err
	}
	id, err := find(ctx)
	if err != nil || id == 0 {
		return Step{
			Plan: fmt.Sprintf("add the ruleset %q: %s", wanted.Name, what),
			Do:   g.api.send(http.MethodPost, g.path("/rulesets"), wanted),
			Undo: func(ctx context.Context) error {
				id, err := find(ctx)
				if id == 0 {
					return err
				}
				return g.api.remove(g.path("/rulesets/%d", id))(ctx)
			},
		}, err
	}
	was, err := g.ruleset(ctx, id)
	if err != nil {
		return Step{}, err
	}
	var before rulesetEdit
	if err := json.Unmarshal(was.JSON, &before); err != nil {
		return Step{}, err
	}
	// What an admin has added to it stays.
	after := rulesetEdit{Enforcement: "active"}
	after.Conditions, _ = json.Marshal(wanted.Conditions) // plain strings always can be
	after.Rules, err = withChecks(before.Rules, []string{g.context(branch)}, wanted.Rules[0].checks())
	return Step{
		Plan: fmt.Sprintf("make the ruleset %q active, with the check %s as the bot posts it", wanted.Name, g.context(branch)),
		Do:   g.api.send(http.MethodPut, g.path("/rulesets/%d", id), after),
		Undo: g.api.send(http.MethodPut, g.path("/rulesets/%d", id), before),
	}, err
}

// rulesetEdit changes a part of a ruleset.
type rulesetEdit struct {
	Enforcement string          `json:"enforcement,omitempty"`
	Conditions  json.RawMessage `json:"conditions,omitempty"`
	Rules       []rawRule       `json:"rules"`
}

type rawRule struct {
	Type       string `json:"type"`
	Parameters object `json:"parameters,omitempty"`
}

// withChecks returns rules with some required checks dropped and others added.
func withChecks(rules []rawRule, drop []string, add []requiredCheck) ([]rawRule, error) {
	left, terms := []rawRule{}, object{"strict_required_status_checks_policy": json.RawMessage("false")}
	var checks []requiredCheck
	for _, rule := range rules {
		if rule.Type != statusRule {
			left = append(left, rule)
			continue
		}
		maps.Copy(terms, rule.Parameters)
		if err := json.Unmarshal(terms[statusRule], &checks); err != nil {
			return nil, err
		}
	}
	checks = append(slices.DeleteFunc(checks, func(c requiredCheck) bool { return amongContexts(drop, c.Context) }), add...)
	if len(checks) == 0 {
		return left, nil
	}
	var err error
	terms[statusRule], err = json.Marshal(checks)
	return append(left, rawRule{statusRule, terms}), err
}

func amongContexts(contexts []string, context string) bool {
	return slices.ContainsFunc(contexts, func(c string) bool { return strings.EqualFold(c, context) })
}
