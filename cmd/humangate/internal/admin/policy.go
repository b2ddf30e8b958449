package admin

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/samber/lo"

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

	branches []string // all that exist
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
	var file config.PolicyFile
	if found, err := get[struct{ Content []byte }](ctx, r.api, r.path("/contents/%s", string(gate.PolicyPath))); err == nil {
		file = config.NewPolicyFile(found.Content)
	} else if status(err) != http.StatusNotFound {
		return Policy{}, err
	}
	effective := config.ResolvePolicy(config.PolicySources{File: file, Server: &gate.Policy{Branches: running.Branches, Observe: running.Observe}})
	rules := effective.Policy
	policy := Policy{Found: file.Found, Problem: effective.Problem, Observe: rules.Observe, branches: branches}
	policy.Gated = slices.DeleteFunc(slices.Clone(branches), func(b string) bool { return !rules.Gates(b, r.DefaultBranch) })
	slices.Sort(policy.Gated)
	policy.Later = lo.Without(rules.Branches, branches...)
	if len(policy.Gated) == 0 {
		policy.Problem = "no branch matches its branches: " + strings.Join(rules.Branches, ", ")
	}
	return policy, nil
}
