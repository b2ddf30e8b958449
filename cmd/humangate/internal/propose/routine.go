package propose

import (
	"fmt"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
	"humangate/internal/meaning"
	"humangate/internal/meaning/govendor"
)

var yamlTypes = wordsOf("yml yaml")

// routine returns the kinds of which the repository has a file. A young one gets workflows, whose every edit would gate.
func (s survey) routine() (entries []entry) {
	byKind := lo.GroupBy(s.own, func(p gate.Path) gate.Routine {
		kind, _ := meaning.KindOf(p)
		// That kind also takes in CODEOWNERS and .gitattributes, which are too little reason for it.
		return lo.Ternary(kind == gate.RoutineWorkflows && !yamlTypes.ends(p), "", kind)
	})
	for _, kind := range gate.Routines() {
		switch files := byKind[kind]; {
		case kind == gate.RoutineGoVendor && s.vendorsGo():
			entries = append(entries, entry{string(kind), "there is a " + string(govendor.List)})
		case kind == gate.RoutineWorkflows && len(files) == 0 && s.isYoung():
			entries = append(entries, entry{string(kind), "none yet, in a young repository"})
		case len(files) == 1:
			entries = append(entries, entry{string(kind), "there is a " + files[0].String()})
		case len(files) > 1:
			shortest := lo.MinBy(files, func(a, b gate.Path) bool { return len(a) < len(b) })
			entries = append(entries, entry{string(kind), fmt.Sprintf("%s, such as %s", cli.Count(len(files), "file"), shortest)})
		}
	}
	return entries
}

// guardPurposes has the guards that are proposed. new-dependencies is not: it asks about many ordinary changes.
var guardPurposes = []entry{
	{string(gate.GuardAgentFiles), "instructions and settings for coding agents"},
	{string(gate.GuardInstallScripts), "code that runs on install or build"},
	{string(gate.GuardDependencySources), "a dependency from a new host, URL or fork"},
	{string(gate.GuardBinaries), "a binary that is no image, font or PDF"},
	{string(gate.GuardRemovedTests), "ten or more test cases fewer"},
	{string(gate.GuardHugeFiles), "5,000 more lines in one file"},
}
