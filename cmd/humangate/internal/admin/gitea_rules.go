package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/internal/rest"
)

// giteaRule is a branch protection rule. Of all that match a branch, only the first applies.
type giteaRule struct {
	Name            string   `json:"rule_name"`
	Priority        int64    `json:"priority"`
	NeedsStatus     bool     `json:"enable_status_check"`
	Contexts        []string `json:"status_check_contexts"` // globs
	BindsAdmins     bool     `json:"block_admin_merge_override"`
	AppliesToAdmins bool     `json:"apply_to_admins"` // Forgejo's name for the same; each ignores the other's
	Push            bool     `json:"enable_push"`
	LimitPush       bool     `json:"enable_push_whitelist"`
	Pushers         []string `json:"push_whitelist_usernames"`
	PushTeams       []string `json:"push_whitelist_teams"`
	KeysPush        bool     `json:"push_whitelist_deploy_keys"`
	LimitMerge      bool     `json:"enable_merge_whitelist"`
	Mergers         []string `json:"merge_whitelist_usernames"`
	MergeTeams      []string `json:"merge_whitelist_teams"`
	OpenFiles       string   `json:"unprotected_file_patterns"`
	Created         string   `json:"created_at,omitempty"`
	Updated         string   `json:"updated_at,omitempty"`
	LegacyPattern   string   `json:"branch_name"`
}

func (r giteaRule) requires(context string) bool {
	return r.NeedsStatus && slices.Contains(r.Contexts, quoteGlob(context))
}

// lack says how a rule that doesn't require context by name falls short. If it has
// a glob of the bot's checks alone, the gate works all the same.
func (r giteaRule) lack(branch, context string) (text string, minor bool) {
	globs := lo.Filter(r.Contexts, func(glob string, _ int) bool { return contextMatches(glob, context) })
	switch {
	case !r.NeedsStatus && len(globs) > 0:
		return fmt.Sprintf("%s doesn't require the check %s: the rule %s has its status check switched off", branch, context, r.Name), false
	case len(globs) > 0:
		return fmt.Sprintf("%s requires the check %s only by the pattern %s, which any other match satisfies until the bot has posted", branch, context, strings.Join(globs, ", ")),
			slices.ContainsFunc(globs, likeOurs.MatchString)
	case r.Name != "" && r.Name != quoteGlob(branch):
		return fmt.Sprintf("%s doesn't require the check %s: only the rule %s applies to it", branch, context, r.Name), false
	}
	return fmt.Sprintf("%s doesn't require the check %s", branch, context), false
}

func (r giteaRule) holdsAdmins() bool { return r.BindsAdmins || r.AppliesToAdmins }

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
	r.BindsAdmins, r.AppliesToAdmins = true, true
	r.NeedsStatus, r.Contexts = true, append(slices.Clone(r.Contexts), quoteGlob(context))
	return r
}

// rules returns all protection rules. One call does, since Gitea doesn't page this list.
func (g *gitea) rules(ctx context.Context) ([]rest.Whole[giteaRule], error) {
	return get[[]rest.Whole[giteaRule]](ctx, g.api, g.path("/branch_protections"))
}

func (g *gitea) rulePath(name string) string { return g.path("/branch_protections/%s", escape(name)) }

// ruleNamed returns an empty rule if none has the name.
func ruleNamed(rules []rest.Whole[giteaRule], name string) rest.Whole[giteaRule] {
	if i := slices.IndexFunc(rules, func(r rest.Whole[giteaRule]) bool { return r.Value.Name == name }); i >= 0 {
		return rules[i]
	}
	return rest.Whole[giteaRule]{JSON: json.RawMessage("{}")}
}

// required asks Gitea which rule applies to each branch, and doesn't work it out.
func (g *gitea) required(ctx context.Context) ([]check, error) {
	branches, err := pages[giteaBranch](ctx, g.api, g.path("/branches"), giteaPage)
	if err != nil {
		return nil, err
	}
	rules, err := g.rules(ctx)
	var checks []check
	for _, branch := range branches {
		if rule := ruleNamed(rules, branch.Rule); rule.Value.NeedsStatus {
			for _, glob := range rule.Value.Contexts {
				checks = append(checks, check{branch: branch.Name, name: glob,
					matches: func(context string) bool { return contextMatches(glob, context) },
					place:   place{name: "the rule " + branch.Rule, single: branch.Rule == quoteGlob(branch.Name)}})
			}
		}
	}
	return checks, err
}

// ruleFor returns the rule that applies to a branch, which has no name if none does, and all rules.
func (g *gitea) ruleFor(ctx context.Context, branch string) (rule rest.Whole[giteaRule], rules []rest.Whole[giteaRule], err error) {
	live, err := get[giteaBranch](ctx, g.api, g.path("/branches/%s", escape(branch)))
	if err == nil {
		rules, err = g.rules(ctx)
	}
	rule = ruleNamed(rules, live.Rule)
	return rule, rules, err
}

func (g *gitea) Protection(ctx context.Context, branch string, allowList bool) (Finding, error) {
	self, err := g.self(ctx)
	if err != nil {
		return Finding{}, err
	}
	rule, rules, err := g.ruleFor(ctx, branch)
	if err != nil {
		return Finding{}, err
	}
	release, err := g.release(ctx)
	if err != nil {
		return Finding{}, err
	}
	context, protected := g.context(branch), rule.Value.Name != ""
	if rule.Value.NeedsStatus && len(rule.Value.Contexts) == 0 && !release.globsTakeAll() {
		return Finding{Text: fmt.Sprintf("the rule %s requires every status, and on %s it would no longer once it names the check %s", rule.Value.Name, release, context),
			Fix: "in Settings, Branches, list there by name the checks that it is to require, and run setup"}, nil
	}
	wanted, plan := rule.Value.requiring(context), []string{}
	found := Finding{Text: fmt.Sprintf("%s requires the check %s", branch, context)}
	if !rule.Value.requires(context) {
		found.Text, found.Minor = rule.Value.lack(branch, context)
		plan = append(plan, "require the check "+context+lo.Ternary(release.canBindAdmins(), ", of admins too", ""))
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
	if len(plan) == 0 || found.Minor {
		if found.Ways, err = g.ways(ctx, branch, rule.Value, release); err != nil || len(plan) == 0 {
			return found, err
		}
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
