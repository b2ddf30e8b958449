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

// giteaRule is a branch protection rule. Of all that match a branch, only the first applies.
type giteaRule struct {
	Name          string   `json:"rule_name"`
	Priority      int64    `json:"priority"`
	NeedsStatus   bool     `json:"enable_status_check"`
	Contexts      []string `json:"status_check_contexts"` // globs
	BindsAdmins   bool     `json:"block_admin_merge_override"`
	Push          bool     `json:"enable_push"`
	LimitPush     bool     `json:"enable_push_whitelist"`
	Pushers       []string `json:"push_whitelist_usernames"`
	PushTeams     []string `json:"push_whitelist_teams"`
	KeysPush      bool     `json:"push_whitelist_deploy_keys"`
	LimitMerge    bool     `json:"enable_merge_whitelist"`
	Mergers       []string `json:"merge_whitelist_usernames"`
	MergeTeams    []string `json:"merge_whitelist_teams"`
	OpenFiles     string   `json:"unprotected_file_patterns"`
	Created       string   `json:"created_at,omitempty"`
	Updated       string   `json:"updated_at,omitempty"`
	LegacyPattern string   `json:"branch_name"`
}

// quoteGlob returns the pattern that matches only text.
var quoteGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace

// unquoteGlob undoes quoteGlob for a branch's name, which never has a backslash.
func unquoteGlob(pattern string) string { return strings.ReplaceAll(pattern, `\`, "") }

func (r giteaRule) requires(context string) bool {
	return r.NeedsStatus && slices.Contains(r.Contexts, quoteGlob(context))
}

func (r giteaRule) onlyMerger(login string) bool {
	return r.LimitMerge && len(r.MergeTeams) == 0 && slices.Equal(r.Mergers, []string{login})
}

// requiring returns r with context among its checks.
func (r giteaRule) requiring(context string) giteaRule {
	switch {
	case r.requires(context):
		return r
	case !r.NeedsStatus:
		r.Contexts = nil // they were switched off, and may name checks that nobody posts any more
	case len(r.Contexts) == 0:
		r.Contexts = []string{"*"} // an empty list requires every check, and that must stay so
	}
	r.NeedsStatus, r.BindsAdmins, r.Contexts = true, true, append(slices.Clone(r.Contexts), quoteGlob(context))
	return r
}

// rules returns all protection rules. One call does, since Gitea doesn't page this list.
func (g *gitea) rules(ctx context.Context) ([]rest.Whole[giteaRule], error) {
	return get[[]rest.Whole[giteaRule]](ctx, g.api, g.path("/branch_protections"))
}

func (g *gitea) rulePath(name string) string { return g.path("/branch_protections/%s", escape(name)) }

func ruleNamed(rules []rest.Whole[giteaRule], name string) (rest.Whole[giteaRule], bool) {
	if i := slices.IndexFunc(rules, func(r rest.Whole[giteaRule]) bool { return r.Value.Name == name }); i >= 0 {
		return rules[i], true
	}
	return rest.Whole[giteaRule]{JSON: json.RawMessage("{}")}, false
}

func (g *gitea) Required(ctx context.Context) (map[string][]string, error) {
	branches, err := pages[giteaBranch](ctx, g.api, g.path("/branches"), giteaPage)
	if err != nil {
		return nil, err
	}
	rules, err := g.rules(ctx)
	required := map[string][]string{}
	for _, branch := range branches {
		if rule, _ := ruleNamed(rules, branch.Rule); rule.Value.NeedsStatus {
			for _, check := range rule.Value.Contexts {
				required[branch.Name] = append(required[branch.Name], unquoteGlob(check))
			}
		}
	}
	return required, err
}

func (g *gitea) Protection(ctx context.Context, branch string, allowList bool) (Finding, error) {
	self, err := g.self(ctx)
	if err != nil {
		return Finding{}, err
	}
	live, err := get[giteaBranch](ctx, g.api, g.path("/branches/%s", escape(branch)))
	if err != nil {
		return Finding{}, err
	}
	rules, err := g.rules(ctx)
	if err != nil {
		return Finding{}, err
	}
	context := g.context(branch)
	rule, protected := ruleNamed(rules, live.Rule)
	wanted, plan := rule.Value.requiring(context), []string{}
	found := Finding{Text: fmt.Sprintf("%s requires the check %s", branch, context)}
	if !rule.Value.requires(context) {
		found.Text = fmt.Sprintf("%s doesn't require the check %s", branch, context)
		plan = append(plan, fmt.Sprintf("require the check %s, of admins too", context))
	}
	if allowList && (!wanted.onlyMerger(self.Login) || wanted.Push) {
		plan = append(plan, fmt.Sprintf("let only %s merge, and nobody push", self.Login))
		if former := slices.Concat(wanted.Mergers, wanted.MergeTeams); wanted.LimitMerge && !wanted.onlyMerger(self.Login) {
			plan = append(plan, fmt.Sprintf("that replaces the allow-list (%s), which --undo won't bring back", strings.Join(former, ", ")))
		}
		wanted.LimitMerge, wanted.Mergers, wanted.MergeTeams, wanted.Push = true, []string{self.Login}, []string{}, false
	} else if !protected {
		plan = append(plan, "let nobody push")
	}
	if len(plan) == 0 {
		found.Ways, err = g.ways(ctx, branch, rule.Value)
		return found, err
	}

	name, what := quoteGlob(branch), strings.Join(plan, "; ")
	if rule.Value.Name == name {
		// Gitea writes no checks as null, but reads null as "leave them as they are".
		before := rule.Value
		before.Contexts = append([]string{}, before.Contexts...)
		found.Steps = []Step{{
			Plan: fmt.Sprintf("in the rule for %s, %s", branch, what),
			Do:   g.api.send(http.MethodPatch, g.rulePath(name), wanted),
			Undo: g.api.send(http.MethodPatch, g.rulePath(name), before),
		}}
		return found, nil
	}
	// Gitea ignores case in a plain rule's name.
	if i := slices.IndexFunc(rules, func(r rest.Whole[giteaRule]) bool { return strings.EqualFold(r.Value.Name, name) }); i >= 0 {
		found.Fix = fmt.Sprintf("%s needs a rule of its own, but the rule %s applies to it; in Settings, Branches, put a rule with exactly its name first",
			branch, rule.Value.Name)
		return found, nil
	}
	step, err := g.ownRule(branch, rule, wanted)
	if step.Plan = fmt.Sprintf("add a rule for %s: %s", branch, what); protected {
		step.Plan = fmt.Sprintf("copy the rule %s for %s alone, and there %s", rule.Value.Name, branch, what)
	}
	found.Steps = []Step{step}
	return found, err
}

// ownRule returns the step that gives a branch a rule to itself. The check can't
// go into a rule with a glob, whose other branches would wait for it for ever.
// Gitea applies only the first matching rule, so the new one copies the shared one.
func (g *gitea) ownRule(branch string, shared rest.Whole[giteaRule], wanted giteaRule) (Step, error) {
	wanted.Name, wanted.LegacyPattern = quoteGlob(branch), ""
	if shared.Value.Name != "" && (wanted.Name != branch || wanted.Priority == 0) {
		// The copy must come before the shared rule. At equal priority only a name
		// without escapes does, and Gitea reads a priority of 0 as "last".
		wanted.Priority = min(wanted.Priority, 0) - 1
	}
	body, err := overlay(shared.JSON, wanted)
	return Step{
		Do: func(ctx context.Context) error {
			if err := g.api.call(ctx, http.MethodPost, g.path("/branch_protections"), body, nil); err != nil {
				return err
			}
			live, err := get[giteaBranch](ctx, g.api, g.path("/branches/%s", escape(branch)))
			if err == nil && live.Rule != wanted.Name {
				err = fmt.Errorf("the rule %s still comes first for %s; move it down in Settings, Branches", live.Rule, branch)
			}
			return err
		},
		Undo: g.api.remove(g.rulePath(wanted.Name)),
	}, err
}

// unprotect returns the steps that take the bot's checks out of every rule.
func (g *gitea) unprotect(ctx context.Context, branches []string) ([]Step, error) {
	rules, err := g.rules(ctx)
	if err != nil {
		return nil, err
	}
	self, selfErr := g.self(ctx) // the bot may be gone for good, which must not stop this
	var steps []Step
	for _, rule := range rules {
		left, name := rule.Value, rule.Value.Name
		ours := lo.Map(g.ourContexts(append(branches, name)), func(context string, _ int) string { return quoteGlob(context) })
		left.Contexts = lo.Without(left.Contexts, ours...)
		if len(left.Contexts) == len(rule.Value.Contexts) {
			continue
		}
		left.NeedsStatus = left.NeedsStatus && len(left.Contexts) > 0
		plan := fmt.Sprintf("take the check %s out of the rule for %s", strings.Join(lo.Without(rule.Value.Contexts, left.Contexts...), ", "), name)
		if left.onlyMerger(self.Login) {
			left.LimitMerge, left.Mergers = false, []string{}
			plan += ", and switch off its merge allow-list"
		} else if left.LimitMerge && selfErr != nil {
			plan += " (see whether its merge allow-list holds only the bot, whose token no longer works)"
		}
		if plan += "; its other settings stay"; !left.Push {
			plan += ", such as that nobody may push"
		}
		switch added, err := addsNothing(rule.JSON, left, rules); {
		case err != nil:
			return nil, err
		case added:
			steps = append(steps, Step{Plan: "delete the rule for " + name + ", which was made for the check", Do: g.api.remove(g.rulePath(name))})
		default:
			steps = append(steps, Step{Plan: plan, Do: g.api.send(http.MethodPatch, g.rulePath(name), left)})
		}
	}
	return steps, nil
}

// addsNothing reports whether a rule exists only for the check, so that --undo may
// delete it. left is the rule without the check. A rule that setup made has never
// been edited, and is otherwise blank or a copy of the glob rule that it overrides.
// One that was there before has been edited, when setup added the check.
func addsNothing(raw json.RawMessage, left giteaRule, rules []rest.Whole[giteaRule]) (bool, error) {
	if left.Created != left.Updated || !left.BindsAdmins {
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
	rule.Name, rule.LegacyPattern, rule.Priority, rule.BindsAdmins = "", "", 0, false
	fields, err := overlay(raw, rule)
	on := map[string]string{}
	for name, value := range fields {
		if !strings.HasSuffix(name, "_at") && !slices.Contains([]string{"false", "0", `""`, "[]", "null"}, string(value)) {
			on[name] = string(value)
		}
	}
	return on, err
}
