package calibrate

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
)

// Ask is a commit, with the reasons why a policy would have asked a person.
type Ask struct {
	Commit  string        `json:"commit"`
	Subject string        `json:"subject"`
	Reasons []gate.Reason `json:"reasons"`
}

func (c Commit) ask() Ask { return Ask{c.ID, c.Subject, c.Reasons} }

// Difference is the commits on which two policies disagree, newest first.
type Difference struct {
	NewlyPassing []Ask `json:"newly_passing,omitzero"` // with the old policy's reasons
	NewlyGated   []Ask `json:"newly_gated,omitzero"`
}

// Compare takes two histories of the same commits. Neither list of the result is nil.
func Compare(before, after History) Difference {
	d := Difference{[]Ask{}, []Ask{}}
	for i, now := range after.Commits {
		switch was := before.Commits[i]; {
		case was.Gated() && !now.Gated():
			d.NewlyPassing = append(d.NewlyPassing, was.ask())
		case now.Gated() && !was.Gated():
			d.NewlyGated = append(d.NewlyGated, now.ask())
		}
	}
	return d
}

// Show prints the newest commits of each list. more says where the others are found.
func (d Difference) Show(term *cli.Terminal, more string) {
	if len(d.NewlyPassing)+len(d.NewlyGated) == 0 {
		term.Println("\nNo verdict changes.")
	}
	showAsks(term, "Newly passes", "WAS GATED BY", d.NewlyPassing, more)
	showAsks(term, "Newly gates", "GATED BY", d.NewlyGated, more)
}

func showAsks(term *cli.Terminal, title, why string, asks []Ask, more string) {
	rows := lo.Map(asks[:min(shown, len(asks))], func(a Ask, _ int) []string {
		causes := lo.UniqMap(a.Reasons, func(r gate.Reason, _ int) string { return string(r.Cause) })
		return []string{a.Commit[:7], strings.Join(causes, ", "), fmt.Sprintf("%.60s", a.Subject)}
	})
	term.Section(title+" "+cli.Count(len(asks), "commit")+":", []string{"COMMIT", why, "SUBJECT"}, rows)
	if len(asks) > shown {
		term.Printf("and %d more; %s\n", len(asks)-shown, more)
	}
}
