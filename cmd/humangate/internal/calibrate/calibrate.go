package calibrate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"humangate/cmd/humangate/internal/checkout"
	"humangate/cmd/humangate/internal/cli"
	"humangate/config"
	"humangate/gate"
)

// Options are the flags of "humangate calibrate", as a kong grammar to embed.
type Options struct {
	Last   cli.Positive `placeholder:"N" help:"Replay this many commits, instead of 500."`
	Policy string       `placeholder:"FILE" help:"Try this policy, instead of the default branch's."`
	JSON   bool         `help:"Print JSON."`
}

// report is the JSON of "humangate calibrate".
type report struct {
	Branch    checkout.Ref `json:"branch"`
	Policy    string       `json:"policy"`
	Threshold int          `json:"threshold"`
	Commits   int          `json:"commits"`
	Share
	Reasons    []reasonShare    `json:"reasons"`
	Thresholds []thresholdShare `json:"thresholds"`
	Culprits   []Culprit        `json:"culprits"`
	Passing    []Passing        `json:"largest_passing"`
}

// Run prints what the policy would have done to the branch's history.
func Run(ctx context.Context, term *cli.Terminal, c *checkout.Checkout, o Options) error {
	branch, err := Branch(ctx, term, c)
	if err != nil {
		return err
	}
	if branch.Commit == "" {
		return errors.New("there is no commit to replay yet")
	}
	var policy gate.Policy
	name := o.Policy
	if name != "" {
		policy, err = readPolicy(name)
	} else {
		policy, name, err = policyOf(ctx, term, c, branch)
	}
	if err != nil {
		return err
	}
	last := cmp.Or(int(o.Last), DefaultLast)
	term.Notef("Replaying up to %s of %s…", cli.Count(last, "commit"), branch.Name)
	h, err := Replay(ctx, term, c, branch, last, policy)
	if err != nil {
		return err
	}
	if c.Shallow && len(h.Commits) == 0 {
		return errors.New("this shallow clone has no history to replay; run `git fetch --unshallow`")
	} else if c.Shallow && len(h.Commits) < last {
		term.Notef("This clone is shallow; `git fetch --unshallow` gives more to replay.")
	}
	r := report{branch, name, policy.Threshold, len(h.Commits), h.At(policy.Threshold), h.byReason(), h.byThreshold(), h.Culprits(), h.LargestPassing()}
	if o.JSON {
		return term.JSON(r)
	}
	r.show(term)
	return nil
}

func readPolicy(name string) (gate.Policy, error) {
	text, err := readLimited(name)
	if err != nil {
		return gate.Policy{}, fmt.Errorf("--policy: %w", err)
	}
	policy, err := config.ParsePolicy(text)
	if err != nil {
		return policy, fmt.Errorf("%s: %w", name, err)
	}
	return policy, nil
}

// readLimited reads enough of a file for the parser to refuse one that is too long.
func readLimited(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(file, config.MaxPolicyBytes+1))
	return text, errors.Join(err, file.Close())
}

func policyOf(ctx context.Context, term *cli.Terminal, c *checkout.Checkout, branch checkout.Ref) (_ gate.Policy, name string, _ error) {
	if err := c.NeedHistory(ctx, branch.Commit, 0); err != nil {
		return gate.Policy{}, "", err
	}
	file, err := c.Policy(ctx, branch.Commit)
	if err != nil {
		return gate.Policy{}, "", err
	}
	rules := config.ResolvePolicy(config.PolicySources{File: config.PolicyFile(file)})
	if rules.Problem != "" {
		return gate.Policy{}, "", fmt.Errorf("%s on %s is invalid (%s); repair it, or try another with --policy FILE", gate.PolicyPath, branch.Name, rules.Problem)
	}
	if draft, err := readLimited(filepath.Join(c.Root, string(gate.PolicyPath))); err == nil && !bytes.Equal(draft, file.Text) {
		term.Notef("The working tree's %s is not that of %s; name it with --policy to try it.", gate.PolicyPath, branch.Name)
	}
	if !rules.Own {
		return rules.Policy, "the default policy", nil
	}
	return rules.Policy, "its " + string(gate.PolicyPath), nil
}

func (r report) show(term *cli.Terminal) {
	if r.Commits == 0 {
		term.Printf("%s has only its first commit, so there is nothing to replay.\n", gate.Visible(r.Branch.Name))
		return
	}
	term.Println(term.Bold(fmt.Sprintf("%d of %s (%s) would have needed a person", r.Gated, cli.Count(r.Commits, "commit"), r.Share)))
	term.Println(gate.Visible(fmt.Sprintf("on %s, under %s.", r.Branch, r.Policy)))

	var reasons, chart, passing [][]string
	for _, reason := range r.Reasons {
		reasons = append(reasons, []string{string(reason.Cause), strconv.Itoa(reason.Gated), reason.String()})
	}
	for _, t := range r.Thresholds {
		const width = 30
		bar := strings.Repeat("█", int(math.Ceil(width*float64(t.Gated)/float64(max(r.Thresholds[0].Gated, 1)))))
		if t.Threshold == r.Threshold {
			bar = strings.TrimSpace(bar + " ← now")
		}
		chart = append(chart, []string{strconv.Itoa(t.Threshold), strconv.Itoa(t.Gated), t.String(), bar})
	}
	for _, p := range r.Passing {
		passing = append(passing, []string{p.Commit[:7], strconv.Itoa(p.Changed), strconv.Itoa(p.Counted), fmt.Sprintf("%.60s", p.Subject)})
	}
	term.Section("By reason (a commit can have several):", []string{"REASON", "GATED", "SHARE"}, reasons)
	term.Section("At other thresholds:", []string{"THRESHOLD", "GATED", "SHARE", ""}, chart)
	ShowCulprits(term, "What causes most gates:", r.Culprits)
	term.Section("The largest changes that would pass:", []string{"COMMIT", "CHANGED", "COUNTED", "SUBJECT"}, passing)
}

// ShowCulprits prints a table of culprits, if there are any.
func ShowCulprits(term *cli.Terminal, title string, culprits []Culprit) {
	var rows [][]string
	for _, c := range culprits {
		rows = append(rows, []string{c.Name, c.Kind, strconv.Itoa(c.Gates), strconv.Itoa(c.Alone)})
	}
	term.Section(title, []string{"FOLDER OR PATTERN", "WHY", "GATES", "SOLE CAUSE"}, rows)
}
