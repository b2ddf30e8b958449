package propose

import (
	"fmt"
	"strings"

	"humangate/config"
	"humangate/gate"
)

// draft is a policy that is being proposed. Unless it is strict it leaves "protected" alone.
type draft struct {
	Options
	threshold  int
	keys       []key
	exemptions []entry
	vendored   []string // the folders that no exemption reaches into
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
		parts = append(parts, fmt.Sprintf("# A change of this weight or more needs a person. An ordinary file weighs 1.\n"+
			"# At any weight, so does an edit of this file or .gitmodules, and one of a workflow,\n"+
			"# CODEOWNERS or .gitattributes that isn't routine.\nthreshold: %d\n", d.threshold))
	}
	for _, k := range d.keys {
		parts = append(parts, k.block())
	}
	if len(d.exemptions) > 0 {
		parts = append(parts, d.generated().block(), "# Uncounted files can hold code, so a change to one voids an approval too.\nhash_all: true\n")
	}
	if d.Solo {
		parts = append(parts, "# Every approval takes a passkey, which an agent that holds your token lacks.\npasskey: true\n"+
			"# With it you may approve your own pull requests too.\nself_approval: passkey\n")
	}
	return strings.Join(parts, "\n")
}

func (d draft) generated() key {
	k := key{name: "generated", patterns: true,
		purpose: "Build output is not counted: any number of these files merge unreviewed, and\n# the guards binaries and huge-files don't look at them."}
	k.entries = append(k.entries, d.exemptions...)
	for _, e := range d.exemptions {
		k.entries = append(k.entries, entry{notFolders(e.name), "a folder of that name could hold anything"})
	}
	for _, folder := range d.vendored {
		k.entries = append(k.entries, exception(folder, "vendored code"))
	}
	for _, pattern := range gate.DefaultPolicy().Generated {
		k.entries = append(k.entries, entry{pattern.String(), "a default, which this list would otherwise replace"})
	}
	return k
}
