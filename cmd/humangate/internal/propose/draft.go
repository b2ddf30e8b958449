package propose

import (
	"fmt"
	"slices"
	"strings"

	"humangate/cmd/humangate/internal/calibrate"
	"humangate/config"
	"humangate/gate"
)

const (
	aimPercent = 10
	// fewCommits are too few to say how large a usual change is.
	fewCommits = 20
)

var thresholds = []int{10, 12, 15, 20, 25}

// draft is a policy that is being proposed. Unless it is strict it leaves
// "protected" alone, so it can drop no protection.
type draft struct {
	Options
	threshold  int
	exemptions []finding
}

// thresholdFor returns the lowest threshold that reaches the aim or, where none
// does, that comes within a point of the highest.
func thresholdFor(h calibrate.History) int {
	if len(h.Commits) < fewCommits {
		return thresholds[0]
	}
	enough := float64(aimPercent)
	if best := h.At(slices.Max(thresholds)).Percent; best > aimPercent {
		enough = best + 1
	}
	return thresholds[slices.IndexFunc(thresholds, func(threshold int) bool { return h.At(threshold).Percent <= enough })]
}

func (d draft) hashAll() bool {
	return slices.ContainsFunc(d.exemptions, func(f finding) bool { return f.kind != changelog })
}

// policy reads the draft's own text, so that what is measured is what is written.
func (d draft) policy() (gate.Policy, error) {
	p, err := config.ParsePolicy([]byte(d.text()))
	if err != nil {
		return p, fmt.Errorf("the proposed policy is invalid, so nothing was written: %w", err)
	}
	return p, nil
}

func (d draft) text() string {
	parts := []string{"# When a change needs a person's approval. The copy on the default branch applies.\n" +
		"# Try an edit with: humangate calibrate --policy " + string(gate.PolicyPath) + "\n"}
	if d.Strict {
		parts = append(parts, "# Every change does, whatever its size and its files.\nthreshold: 1\nprotected: [\"*\"]\n")
	} else {
		parts = append(parts, fmt.Sprintf("# This many counted files do. So does any change to a workflow, CODEOWNERS,\n"+
			"# .gitmodules, .gitattributes or this file.\nthreshold: %d\n", d.threshold))
	}
	if len(d.exemptions) > 0 {
		parts = append(parts, d.generated())
	}
	if d.hashAll() {
		parts = append(parts, "# Uncounted files can hold code, so a change to one voids an approval too.\nhash_all: true\n")
	}
	if d.Solo {
		parts = append(parts, "# Every approval takes a passkey, which an agent that holds your token lacks.\npasskey: true\n"+
			"# With it you may approve your own pull requests too.\nself_approval: passkey\n")
	}
	return strings.Join(parts, "\n")
}

func (d draft) generated() string {
	var text strings.Builder
	text.WriteString("# Not counted: any number of these files merge unreviewed.\ngenerated:\n")
	var folders []string
	for _, f := range d.exemptions {
		fmt.Fprintf(&text, "  - %q # %s: %s\n", f.pattern, f.kind, gate.Visible(f.evidence))
		for _, exception := range exempting(f.pattern)[1:] {
			folders = append(folders, fmt.Sprintf("  - %q\n", exception))
		}
	}
	if folders != nil {
		text.WriteString("  # A folder with such a name could hold anything, and stays counted.\n" + strings.Join(folders, ""))
	}
	text.WriteString("  # The defaults, which this list would otherwise replace.\n")
	for _, pattern := range gate.DefaultPolicy().Generated {
		fmt.Fprintf(&text, "  - %q\n", pattern)
	}
	return text.String()
}
