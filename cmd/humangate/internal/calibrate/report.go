package calibrate

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/checkout"
	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
)

// report is the JSON of "humangate calibrate".
type report struct {
	Branch    checkout.Ref `json:"branch"`
	Policy    string       `json:"policy"`
	Threshold int          `json:"threshold"`
	Commits   int          `json:"commits"`
	Share
	Period       period           `json:"period,omitzero"`
	AsksPerMonth float64          `json:"asks_per_month"`
	Assumed      assumed          `json:"assumed"`
	Reasons      []reasonShare    `json:"reasons"`
	Thresholds   []thresholdShare `json:"thresholds"`
	Culprits     []Culprit        `json:"culprits"`
	Passing      []Passing        `json:"largest_passing"`
	GatedCommits []Ask            `json:"gated_commits"`

	// Only where another policy is tried.
	Baseline *baseline `json:"baseline,omitempty"`
	Difference
}

// baseline is what the branch's own policy gates.
type baseline struct {
	Policy string `json:"policy"`
	Share
}

func newReport(branch checkout.Ref, policy string, h History) report {
	share, period := h.Where(Commit.Gated), h.period()
	return report{
		Branch: branch, Policy: policy, Threshold: h.Policy.Threshold, Commits: len(h.Commits), Share: share,
		Period: period, AsksPerMonth: period.perMonth(share.Gated), Assumed: h.assumed(),
		Reasons: h.byReason(), Thresholds: h.byThreshold(), Culprits: h.Culprits(), Passing: h.LargestPassing(),
		GatedCommits: lo.FilterMap(h.Commits, func(c Commit, _ int) (Ask, bool) { return c.ask(), c.Gated() }),
	}
}

func (r report) show(term *cli.Terminal) {
	if r.Commits == 0 {
		term.Printf("%s has only its first commit, so there is nothing to replay.\n", gate.Visible(r.Branch.Name))
		return
	}
	term.Println(term.Bold(fmt.Sprintf("%d of %s (%s) would have needed a person", r.Gated, cli.Count(r.Commits, "commit"), r.Share)))
	term.Println(gate.Visible(fmt.Sprintf("on %s, under %s.", r.Branch, r.Policy)))
	term.Println(r.Period.describe(r.Gated))
	r.Assumed.show(term)
	if r.Baseline != nil {
		term.Printf("Under %s it is %d (%s).\n", r.Baseline.Policy, r.Baseline.Gated, r.Baseline.Share)
		r.Show(term, "--json lists them all")
	}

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
		passing = append(passing, []string{p.Commit[:7], strconv.Itoa(p.Changed), strconv.Itoa(p.Counted), strconv.Itoa(p.Weight), fmt.Sprintf("%.60s", p.Subject)})
	}
	term.Section("By reason (a commit can have several):", []string{"REASON", "GATED", "SHARE"}, reasons)
	term.Section("At other thresholds:", []string{"THRESHOLD", "GATED", "SHARE", ""}, chart)
	ShowCulprits(term, "What causes most gates:", r.Culprits)
	term.Section("The largest changes that would pass:", []string{"COMMIT", "CHANGED", "COUNTED", "WEIGHT", "SUBJECT"}, passing)
}

// ShowAssumed says how many tags the replay took on trust, if any.
func (h History) ShowAssumed(term *cli.Terminal) { h.assumed().show(term) }

func (a assumed) show(term *cli.Terminal) {
	if a.Lookups > 0 {
		term.Printf("This assumes success for %s of actions' tags; without them, %s would gate.\n",
			cli.Count(a.Lookups, "lookup"), cli.Count(a.Passing, "more commit"))
	}
}

// ShowCulprits prints a table of culprits, if there are any.
func ShowCulprits(term *cli.Terminal, title string, culprits []Culprit) {
	var rows [][]string
	for _, c := range culprits {
		rows = append(rows, []string{c.Name, c.Kind, strconv.Itoa(c.Gates), strconv.Itoa(c.Alone)})
	}
	term.Section(title, []string{"SOURCE", "WHY", "GATES", "SOLE CAUSE"}, rows)
}
