// Package setup wires a repository to the bot, and unwires it. The check is
// required last, once the bot is proved to work, and a failure takes back all
// that was done: no repository is left waiting for a status that can't come.
package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/admin"
	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/doctor"
	"humangate/gate"
)

// Options are the flags of "humangate setup" for a repository, as a kong grammar to embed.
type Options struct {
	Yes            bool `help:"Don't ask."`
	DryRun         bool `help:"Show the plan, and change nothing."`
	Undo           bool `help:"Remove the required check and the webhook." xor:"undo"`
	MergeAllowList bool `help:"On Gitea, let only the bot merge into the gated branches, and nobody push." xor:"undo"`
}

// job is one run.
type job struct {
	Options
	term   *cli.Terminal
	repo   *admin.Repo
	policy admin.Policy

	access, webhook, protection []admin.Step
	leftovers                   []admin.Step // which take away the checks that never come
	delivers                    bool         // the webhook is there, and has been tried
	unhooked                    bool         // there was no webhook before, so after a failure the bot is to forget the repository

	done []admin.Step // the steps that were done or begun, and that a failure takes back
}

// Run shows the plan, asks, and carries it out.
func Run(ctx context.Context, term *cli.Terminal, repo *admin.Repo, options Options) error {
	if options.MergeAllowList && !repo.HasAllowList {
		return cli.Usagef("--merge-allow-list is for Gitea; on GitHub the check is pinned to the App instead")
	}
	j := &job{Options: options, term: term, repo: repo}
	if err := j.survey(ctx); err != nil {
		return err
	}
	offer, err := j.offer(ctx)
	if err != nil {
		return err
	}
	if j.changes() {
		showPlan(term, repo, j.plan())
	} else {
		term.Println(gate.Visible(repo.FullName()), "is set up already: nothing to change.")
	}
	if len(offer) > 0 {
		term.Println("\nOn Gitea any writer can post the check and then merge. A merge allow-list closes that:")
		term.Println("only the bot merges, when a writer comments /merge, and nobody pushes to a gated branch.")
		for _, line := range offer {
			term.Println("With it: " + gate.Visible(line))
		}
		if j.Yes || j.DryRun {
			term.Println("To switch it on, add --merge-allow-list.")
		}
	}
	if j.DryRun {
		term.Println("\nThis was a dry run: nothing was changed.")
		return nil
	}
	if err := j.ask(ctx, len(offer) > 0); err != nil {
		return err
	}
	if err := j.carryOut(ctx); err != nil {
		return j.takeBack(ctx, err)
	}
	return doctor.Conclude(ctx, term, repo, j.policy)
}

// survey finds what there is to do. It fails on whatever setup can't put right.
func (j *job) survey(ctx context.Context) error {
	if _, err := j.allSteps(j.repo.Version(ctx)); err != nil {
		return err
	}
	running, err := j.repo.Greet(ctx)
	if err != nil {
		return err
	}
	if j.policy, err = j.repo.Policy(ctx, running); err != nil {
		return err
	} else if j.policy.Problem != "" {
		return refusal(admin.InvalidPolicy(j.policy.Problem))
	}
	if j.access, err = j.steps(j.repo.Access(ctx)); err != nil {
		return err
	}
	if j.protection, err = j.protect(ctx, j.MergeAllowList); err != nil {
		return err
	}
	if j.leftovers, err = j.allSteps(j.repo.Stranded(ctx, j.policy)); err != nil {
		return err
	}
	hook, err := j.repo.Webhook(ctx, false)
	if j.webhook, err = j.steps(hook, err); err != nil || len(j.webhook) > 0 {
		j.unhooked = len(j.webhook) == 1 && !hook.Minor && len(j.protection) > 0
		return err
	}
	// Only a delivery tells whether a webhook has the right secret.
	j.term.Notef("Trying the webhook that is there...")
	switch err := j.repo.Probe(ctx, false); {
	case errors.Is(err, admin.ErrUndelivered):
		j.term.Notef("It doesn't work: %v.", err)
		j.webhook, err = j.steps(j.repo.Webhook(ctx, true))
		return err
	case errors.Is(err, admin.ErrUnproved):
		return nil
	default:
		j.delivers = true
		return err
	}
}

// steps returns what a finding asks of setup, or an error if it asks something of a person.
func (j *job) steps(finding admin.Finding, err error) ([]admin.Step, error) {
	switch {
	case err != nil:
		return nil, err
	case finding.Fix != "" && finding.Minor:
		j.term.Notef("Warning: %v.", refusal(finding))
	case finding.Fix != "":
		return nil, refusal(finding)
	}
	return finding.Steps, nil
}

func (j *job) allSteps(findings []admin.Finding, err error) ([]admin.Step, error) {
	var all []admin.Step
	for _, finding := range findings {
		steps, err := j.steps(finding, nil)
		if err != nil {
			return nil, err
		}
		all = append(all, steps...)
	}
	return all, err
}

func refusal(f admin.Finding) error { return fmt.Errorf("%s; %s", f.Text, f.Fix) }

func (j *job) protect(ctx context.Context, allowList bool) ([]admin.Step, error) {
	var all []admin.Step
	for _, branch := range j.policy.Gated {
		steps, err := j.steps(j.repo.Protection(ctx, branch, allowList))
		if err != nil {
			return nil, err
		}
		all = append(all, steps...)
	}
	return all, nil
}

// offer returns the lines of the plan that switching the merge allow-list on would add or change.
func (j *job) offer(ctx context.Context) ([]string, error) {
	if j.MergeAllowList || !j.repo.HasAllowList {
		return nil, nil
	}
	stricter, err := j.protect(ctx, true)
	return lo.Without(plans(stricter), plans(j.protection)...), err
}

func (j *job) changes() bool {
	return len(j.access)+len(j.webhook)+len(j.protection)+len(j.leftovers) > 0
}

func plans(steps []admin.Step) []string {
	return lo.Map(steps, func(step admin.Step, _ int) string { return step.Plan })
}

// parted splits steps into those that can be taken back, and those that must come last.
func parted(steps []admin.Step) (first, last []admin.Step) {
	return lo.FilterReject(steps, func(step admin.Step, _ int) bool { return !step.Last })
}

func (j *job) plan() []string {
	first, last := parted(j.webhook)
	lines := plans(slices.Concat(j.access, first))
	if !j.delivers {
		lines = append(lines, "prove that a delivery arrives")
	}
	return slices.Concat(lines, []string{"have the open pull requests judged"}, plans(j.protection), plans(j.leftovers), plans(last))
}

func showPlan(term *cli.Terminal, repo *admin.Repo, lines []string) {
	term.Println(term.Bold("The plan for " + gate.Visible(repo.URL) + ":"))
	for i, line := range lines {
		term.Printf("%3d. %s\n", i+1, gate.Visible(line))
	}
}

func confirm(ctx context.Context, term *cli.Terminal) error {
	term.Println()
	yes, err := term.Confirm(ctx, "Go ahead?")
	if err == nil && !yes {
		err = errors.New("nothing was changed; answer y, or add --yes, to go ahead")
	}
	return err
}

func (j *job) ask(ctx context.Context, offer bool) (err error) {
	if j.Yes {
		return nil
	}
	if j.changes() {
		if err := confirm(ctx, j.term); err != nil {
			return err
		}
	}
	if offer {
		j.MergeAllowList, err = j.term.Confirm(ctx, "Switch the merge allow-list on?")
	}
	return err
}
