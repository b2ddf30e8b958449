package propose

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
)

// showLacking lists what a new policy would have in keys that p has already. Its
// owner may have left that out on purpose, or the repository may have grown since.
func (s survey) showLacking(term *cli.Terminal, p gate.Policy, fitting []key) {
	var rows [][]string
	for _, k := range fitting {
		lacking := lo.Filter(k.entries, func(e entry, _ int) bool { return s.lacks(p, k.name, e.name) })
		for _, e := range lo.Ternary(lo.EveryBy(lacking, entry.isException), nil, lacking) {
			rows = append(rows, []string{"  " + k.name + ":", e.name, e.evidence})
		}
	}
	term.Section("A new policy would also have these; add by hand those that you want:", nil, rows)
}

func (s survey) lacks(p gate.Policy, key, name string) bool {
	switch key {
	case routineKey:
		return !p.Allows(gate.Routine(name))
	case guardsKey:
		return !slices.Contains(p.Guards, gate.Guard(name))
	}
	if slices.ContainsFunc(p.Light, func(pattern gate.Pattern) bool { return pattern.String() == name }) {
		return false
	}
	match, ok := matcher(name)
	return entry{name: name}.isException() || ok && slices.ContainsFunc(s.own, func(file gate.Path) bool { return match(file) && !hasOwnRule(file) && !p.Light.Match(file) })
}

func (e entry) isException() bool { return strings.HasPrefix(e.name, "!") }
