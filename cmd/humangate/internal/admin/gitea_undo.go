package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/samber/lo"

	"humangate/internal/rest"
)

func (g *gitea) unprotect(ctx context.Context, branches, others []string) ([]Step, error) {
	rules, err := g.rules(ctx)
	if err != nil {
		return nil, err
	}
	var steps []Step
	for _, rule := range rules {
		ours := lo.Map(g.ourContexts(append(branches, rule.Value.Name)), func(context string, _ int) string { return quoteGlob(context) })
		step, err := g.unrequire(ctx, rule, rules, append(ours, others...))
		if err != nil {
			return nil, err
		} else if step.Do != nil {
			steps = append(steps, step)
		}
	}
	return steps, nil
}

func (g *gitea) drop(ctx context.Context, l leftover) error {
	rule, rules, err := g.ruleFor(ctx, l.branch)
	if err != nil || !slices.Contains(rule.Value.Contexts, l.name) {
		return err
	}
	left := rule.Value.requiring(g.context(l.branch))
	left.Contexts = lo.Without(left.Contexts, l.name)
	var step Step
	switch own := rule.Value.Name == quoteGlob(l.branch); {
	case l.place.single && len(l.sharers) > 0, !own && !l.gated:
		return fmt.Errorf("the rule %s applies to other branches too", rule.Value.Name)
	case !l.gated:
		step, err = g.unrequire(ctx, rule, rules, []string{l.name})
	case own:
		step.Do = g.api.send(http.MethodPatch, g.rulePath(left.Name), left)
	default:
		step, err = g.ownRule(l.branch, rule, left)
	}
	if err != nil {
		return err
	}
	return step.Do(ctx)
}

// unrequire returns the step that takes the last of the bot's checks out of a rule, or none.
func (g *gitea) unrequire(ctx context.Context, rule rest.Whole[giteaRule], rules []rest.Whole[giteaRule], ours []string) (Step, error) {
	left, name := rule.Value, rule.Value.Name
	left.Contexts = lo.Without(left.Contexts, ours...)
	if len(left.Contexts) == len(rule.Value.Contexts) {
		return Step{}, nil
	}
	left.NeedsStatus = left.NeedsStatus && len(left.Contexts) > 0
	plan := fmt.Sprintf("take the check %s out of the rule for %s", strings.Join(lo.Without(rule.Value.Contexts, left.Contexts...), ", "), name)
	self, selfErr := g.self(ctx) // the bot may be gone for good, which must not stop this
	if left.onlyMerger(self.Login) {
		left.LimitMerge, left.Mergers = false, []string{}
		plan += ", and switch off its merge allow-list"
	} else if left.LimitMerge && selfErr != nil {
		plan += " (see whether its merge allow-list holds only the bot, whose token no longer works)"
	}
	if plan += "; its other settings stay"; !left.Push {
		plan += ", such as that nobody may push"
	}
	release, err := g.release(ctx)
	if err != nil {
		return Step{}, err
	}
	added, err := addsNothing(rule.JSON, left, rules, release)
	if added {
		return Step{Plan: "delete the rule for " + name + ", which was made for the check", Do: g.api.remove(g.rulePath(name))}, err
	}
	return Step{Plan: plan, Do: g.api.send(http.MethodPatch, g.rulePath(name), left)}, err
}

// addsNothing reports whether a rule exists only for the check, so that --undo may
// delete it. left is the rule without the check. A rule that setup made has never
// been edited, and is otherwise blank or a copy of the glob rule that it overrides.
// One that was there before has been edited, when setup added the check.
func addsNothing(raw json.RawMessage, left giteaRule, rules []rest.Whole[giteaRule], release giteaRelease) (bool, error) {
	if left.Created != left.Updated || release.canBindAdmins() && !left.holdsAdmins() {
		return false, nil
	}
	own, err := essence(raw, left)
	if err != nil || len(own) == 0 {
		return err == nil, err
	}
	for _, behind := range rules {
		if behind.Value.Name != left.Name && doublestar.MatchUnvalidated(behind.Value.Name, unquoteGlob(left.Name)) {
			theirs, err := essence(behind.JSON, behind.Value)
			return err == nil && maps.Equal(own, theirs), err
		}
	}
	return false, nil
}

// essence returns the settings of a rule that are switched on, without those that
// differ between a rule and setup's copy of it, such as the name and the dates.
func essence(raw json.RawMessage, rule giteaRule) (map[string]string, error) {
	rule.Name, rule.LegacyPattern, rule.Priority, rule.BindsAdmins, rule.AppliesToAdmins = "", "", 0, false, false
	fields, err := overlay(raw, rule)
	on := map[string]string{}
	for name, value := range fields {
		if !strings.HasSuffix(name, "_at") && !slices.Contains([]string{"false", "0", `""`, "[]", "null"}, string(value)) {
			on[name] = string(value)
		}
	}
	return on, err
}
