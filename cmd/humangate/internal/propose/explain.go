package propose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/calibrate"
	"humangate/cmd/humangate/internal/checkout"
	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
)

func (p proposal) explain(term *cli.Terminal, branch checkout.Ref) {
	term.Printf("%s %s, with threshold %d.\n\n", term.Green("Wrote"), gate.PolicyPath, p.threshold)
	after := p.after.At(p.threshold)
	if n := len(p.before.Commits); n == 0 {
		term.Println("There is no history to learn from yet. Run `humangate calibrate` when there is.")
	} else {
		before := p.before.At(p.before.Policy.Threshold)
		term.Printf("Gated, of the last %s on %s:\n", cli.Count(n, "commit"), gate.Visible(branch.Name))
		term.Table(nil, [][]string{
			{"  before", before.String(), fmt.Sprintf("(%d, under the default policy)", before.Gated)},
			{"  after", after.String(), fmt.Sprintf("(%d)", after.Gated)},
		})
	}
	if p.Strict {
		term.Println("\nNothing will merge unreviewed.")
	} else {
		list(term, "Exempt, on this evidence:", p.exemptions, func(f finding) string { return string(f.kind) + ": " + f.evidence })
		list(term, "Still counted:", p.refused, func(f finding) string { return "may be " + string(f.kind) + ", but " + f.refusal })
		p.unreviewed(term)
		if after.Percent > aimPercent {
			p.remains(term)
		}
	}
	if p.Solo {
		term.Println("\nEvery approval will take a passkey, also one that undoes this. Enrol yours before you require the check: see `humangate passkey --help`.")
	}
	term.Println("\nNext: read the file, and commit it to the default branch. After `humangate setup`, that takes an approval.")
}

func list(term *cli.Terminal, title string, findings []finding, about func(finding) string) {
	term.Section(title, nil, lo.Map(findings, func(f finding, _ int) []string { return []string{"  " + f.pattern.String(), about(f)} }))
}

func (p proposal) unreviewed(term *cli.Terminal) {
	term.Printf("\n%s\n", term.Yellow("What will merge unreviewed:"))
	term.Printf("  - up to %d counted files at a time, of any length, unless one is protected\n", p.threshold-1)
	if len(p.exemptions) > 0 {
		term.Println("  - any number of the exempt files above, even if no tool wrote them")
	}
	if p.hashAll() {
		term.Println("    (they can hold code or choose dependencies, so hash_all is on: changing one voids an approval)")
	}
	defaults := lo.FilterMap(slices.Concat(p.before.Policy.Scratch, p.before.Policy.Generated), func(pattern gate.Pattern, _ int) (string, bool) {
		return pattern.String(), !strings.HasPrefix(pattern.String(), "!")
	})
	term.Printf("  - by default, %s and files marked linguist-generated\n", strings.Join(defaults, ", "))
	if passing := p.after.LargestPassing(); len(passing) > 0 {
		term.Printf("The largest past change that would pass is %.7s, with %s.\n", passing[0].Commit, cli.Count(passing[0].Changed, "file"))
	}
}

// remains says why the aim is missed.
func (p proposal) remains(term *cli.Terminal) {
	term.Printf("\nThat is more than the aim of %d%%.\n", aimPercent)
	isProtected := func(c calibrate.Commit) bool { return c.Has(gate.CauseProtected) }
	if protected := p.after.Where(isProtected); protected.Gated > 0 {
		term.Printf("  - Protected files alone gate %s. They decide what runs and who reviews, so they stay protected.\n", protected)
	}
	if large := p.after.Where(func(c calibrate.Commit) bool { return !isProtected(c) && len(c.Reasons) > 0 }); large.Gated > 0 {
		why := fmt.Sprintf("No threshold up to %d does much better, and a higher one would let mass changes through.", slices.Max(thresholds))
		if len(p.after.Commits) < fewCommits {
			why = "The history is too short to justify a higher threshold."
		}
		term.Printf("  - Size alone gates %s. %s\n", large, why)
	}
	calibrate.ShowCulprits(term, "What remains:", p.after.Culprits())
}
