package doctor

import (
	"strings"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/admin"
	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
)

type outcome string

const (
	passed  outcome = "ok"
	warning outcome = "warn"
	failed  outcome = "fail"
	skipped outcome = "skip" // it depends on a check that has failed
)

type verdict string

const (
	enforced verdict = "enforced"
	advisory verdict = "advisory"
	broken   verdict = "broken"
)

// report is what --json prints.
type report struct {
	Repository string      `json:"repository"`
	Checks     []check     `json:"checks"`
	Ways       []admin.Way `json:"ways_around"`
	Verdict    verdict     `json:"verdict"`

	gated []string // the branches that the verdict is about
}

type check struct {
	Name    string  `json:"name"`
	Outcome outcome `json:"outcome"`
	Detail  string  `json:"detail"`
	Fix     string  `json:"fix,omitempty"`
}

func (r *report) add(name string, outcome outcome, detail, fix string) {
	r.Checks = append(r.Checks, check{name, outcome, detail, fix})
}

func (r *report) failures() []string {
	return lo.Uniq(lo.FilterMap(r.Checks, func(c check, _ int) (string, bool) { return c.Name, c.Outcome == failed }))
}

func (r *report) conclude() {
	switch {
	case len(r.failures()) > 0:
		r.Verdict = broken
	case len(r.Ways) > 0:
		r.Verdict = advisory
	default:
		r.Verdict = enforced
	}
	r.Ways = append([]admin.Way{}, r.Ways...)
}

func (r *report) print(term *cli.Terminal) {
	paint := map[outcome]func(string) string{passed: term.Green, warning: term.Yellow, failed: term.Red, skipped: term.Dim}
	for _, c := range r.Checks {
		term.Printf("%s%s  %-10s  %s\n", paint[c.Outcome](string(c.Outcome)), strings.Repeat(" ", 4-len(c.Outcome)), c.Name, gate.Visible(c.Detail))
		if c.Fix != "" {
			term.Printf("%18sfix: %s\n", "", gate.Visible(c.Fix))
		}
	}
	r.printVerdict(term)
}

func (r *report) printVerdict(term *cli.Terminal) {
	term.Println()
	switch r.Verdict {
	case broken:
		term.Println(term.Red("not working") + ": see the fixes above for " + strings.Join(r.failures(), ", "))
	case enforced:
		term.Printf("Getting around the gate on %s takes the bot's credentials, or an admin who changes the settings.\n", gate.Visible(strings.Join(r.gated, ", ")))
		term.Println(term.Green("enforced"))
	case advisory:
		var everyone []string
		for _, way := range r.Ways {
			term.Printf("who: %s\nhow: %s\nfix: %s\n\n", gate.Visible(strings.Join(way.Who, ", ")), gate.Visible(way.How), gate.Visible(way.Fix))
			everyone = lo.Union(everyone, way.Who)
		}
		term.Printf("%s: %s can get around the gate, as shown above\n", term.Yellow("advisory only"), gate.Visible(strings.Join(everyone, ", ")))
	}
}
