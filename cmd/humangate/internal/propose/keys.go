package propose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/calibrate"
	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
)

// The keys by which a change is judged for what it does.
const (
	routineKey = "routine"
	lightKey   = "light"
	guardsKey  = "guards"
)

// These keep a policy within the parser's limits, whatever the repository has.
const (
	maxFolders = 100 // of one sort, that a list names
	// A line may have 200 "<", in its pattern and its comment together.
	maxAngles, maxComment = 20, 180
)

// key is a list of the policy. One without entries is not written.
type key struct {
	name, purpose string
	patterns      bool // its entries need quotes
	entries       []entry
}

// entry is one line of a list.
type entry struct{ name, evidence string }

// keys returns the routine kinds, light files and guards that fit. A strict policy gets only the guards.
func (s survey) keys(p prose, strict bool) []key {
	guards := key{guardsKey, "Each of these needs a person, at any size.", false, slices.Clone(guardPurposes)}
	if strict {
		guards.purpose = "The card names what these find."
		return []key{guards}
	}
	return lo.Filter([]key{
		{routineKey, "All routine edits of one kind weigh 1 together, and one of a workflow needs no person.", false, s.routine()},
		{lightKey, "Five of these files weigh 1, unless they are deleted.", true, s.light(p)},
		guards,
	}, func(k key, _ int) bool { return len(k.entries) > 0 })
}

// addRecord adds to the evidence of routine kinds and guards what they did in a replay.
func addRecord(keys []key, h calibrate.History) {
	if len(h.Commits) == 0 {
		return
	}
	for _, k := range keys {
		for i, e := range k.entries {
			switch k.name {
			case routineKey:
				k.entries[i].evidence += "; routine in " + commitsWith(h, func(f gate.File) bool { return string(f.Routine) == e.name })
			case guardsKey:
				k.entries[i].evidence += trips(h, gate.Guard(e.name))
			}
		}
	}
}

// trips says how often a guard has tripped, and on which file last.
func trips(h calibrate.History, guard gate.Guard) string {
	isFound := func(f gate.File) bool {
		return slices.ContainsFunc(f.Findings, func(found gate.Finding) bool { return found.Guard == guard })
	}
	text := "; trips in " + commitsWith(h, isFound)
	for _, c := range h.Commits {
		if f, ok := lo.Find(c.Change.Files, isFound); ok {
			return text + ", last on " + f.Path.String()
		}
	}
	return text
}

// block returns the key as YAML, with a line for each entry.
func (k key) block() string { return k.text(":\n", "  - %s%s\n", "") }

// flow is block for a policy that is written in braces.
func (k key) flow() string { return k.text(": [\n", "  %s,%s\n", "  ],\n") }

func (k key) text(opening, line, closing string) string {
	var text strings.Builder
	text.WriteString("# " + k.purpose + "\n" + k.name + opening)
	for _, e := range k.entries {
		comment := lo.Ternary(e.evidence == "", "", fmt.Sprintf(" # %.*s", maxComment, gate.Visible(e.evidence)))
		fmt.Fprintf(&text, line, lo.Ternary(k.patterns, fmt.Sprintf("%q", e.name), e.name), comment)
	}
	return text.String() + closing
}

var keyTitles = map[string]string{routineKey: "Routine:", lightKey: "Light:", guardsKey: "Guards:"}

func showKeys(term *cli.Terminal, keys []key) {
	for _, k := range keys {
		showEntries(term, keyTitles[k.name], k.entries)
	}
}

func showEntries(term *cli.Terminal, title string, entries []entry) {
	term.Section(title, nil, lo.Map(entries, func(e entry, _ int) []string { return []string{"  " + e.name, e.evidence} }))
}
