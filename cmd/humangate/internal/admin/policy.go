package admin

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"humangate/bot"
	"humangate/config"
	"humangate/gate"
)

// Policy is what the wiring needs to know of a repository's rules.
type Policy struct {
	Found   bool   // else the bot's own applies
	Problem string // why the file is invalid; the rest is then the default's
	Observe bool
	Gated   []string // the gated branches that exist
	Later   []string // entries of branches that a branch made later could match
}

// Policy reads the policy as the admin, since the bot may have no access yet.
func (r *Repo) Policy(ctx context.Context, running bot.OperatorBot) (Policy, error) {
	branches, err := r.Branches(ctx)
	if err != nil {
		return Policy{}, err
	}
	if !slices.Contains(branches, r.DefaultBranch) {
		return Policy{}, fmt.Errorf("%s has no commit on its default branch; push one first", r.FullName())
	}
	rules := gate.Policy{Branches: running.Branches, Observe: running.Observe}
	file, err := get[struct{ Type, Content string }](ctx, r.api, r.path("/contents/%s", string(gate.PolicyPath)))
	policy := Policy{Found: status(err) != http.StatusNotFound}
	if policy.Found {
		if err != nil {
			return policy, err
		}
		if rules, err = parsePolicy(file.Content); err != nil {
			rules, policy.Problem = gate.DefaultPolicy(), err.Error()
		}
	}
	policy.Observe = rules.Observe
	policy.Gated = slices.DeleteFunc(slices.Clone(branches), func(b string) bool { return !rules.Gates(b, r.DefaultBranch) })
	slices.Sort(policy.Gated)
	policy.Later = slices.DeleteFunc(slices.Clone(rules.Branches), func(entry string) bool { return slices.Contains(branches, entry) })
	if len(policy.Gated) == 0 {
		policy.Problem = "no branch matches its branches: " + strings.Join(rules.Branches, ", ")
	}
	return policy, nil
}

// Stranded finds the branches that require a check of the bot's which it doesn't
// post there, as after a change of the policy's branches or of the default branch.
func (r *Repo) Stranded(ctx context.Context, policy Policy) ([]Finding, error) {
	required, err := r.Required(ctx)
	branches := slices.Sorted(maps.Keys(required))
	ours := r.ourContexts(branches)
	var findings []Finding
	for _, branch := range branches {
		gated := slices.Contains(policy.Gated, branch)
		for _, check := range required[branch] {
			if slices.Contains(ours, check) && (!gated || check != r.context(branch)) {
				findings = append(findings, Finding{Minor: !gated,
					Text: fmt.Sprintf("nothing can merge into %s: it requires the check %s, which the bot doesn't post there", branch, check),
					Fix:  "run humangate setup --undo " + r.URL + ", and then setup again"})
			}
		}
	}
	return findings, err
}

func parsePolicy(encoded string) (gate.Policy, error) {
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return gate.Policy{}, err
	}
	return config.ParsePolicy(text)
}
