package gate

import (
	"slices"
	"strings"
)

// Routine is a kind of edit that a policy can declare routine. All files of one
// kind together weigh 1.
type Routine string

// The kinds. docs/policy.md has the rule for each.
const (
	RoutineWorkflows Routine = "workflows"
	RoutineLockfiles Routine = "lockfiles"
	RoutineNotes     Routine = "notes"
	RoutineVersions  Routine = "versions"
	RoutineGoVendor  Routine = "go-vendor"
)

// Routines returns every kind.
func Routines() []Routine {
	return []Routine{RoutineWorkflows, RoutineLockfiles, RoutineNotes, RoutineVersions, RoutineGoVendor}
}

// lightPerWeight is how many light files weigh as much as one other.
const lightPerWeight = 5

// portion is some counted files that weigh less than 1 each, or may.
type portion struct {
	rule          string // a routine kind, or "light"
	files, weight int
}

// portions returns the light files and then each routine kind, where there are
// any, and the number of counted files that are neither.
func (c Change) portions() (portions []portion, plain int) {
	light, routine := 0, map[Routine]int{}
	for _, f := range c.Files {
		switch {
		case !f.Counted():
		case f.Routine != "":
			routine[f.Routine]++
		case f.Light:
			light++
		default:
			plain++
		}
	}
	if light > 0 {
		portions = append(portions, portion{"light", light, (light + lightPerWeight - 1) / lightPerWeight})
	}
	for _, kind := range Routines() {
		if routine[kind] > 0 {
			portions = append(portions, portion{string(kind), routine[kind], 1})
		}
	}
	return portions, plain
}

// Weight is what meets the threshold. It is the number of counted files, unless
// some of them are routine or light.
func (c Change) Weight() int {
	portions, weight := c.portions()
	for _, p := range portions {
		weight += p.weight
	}
	return weight
}

// portionNouns names one file, and several, of each portion.
var portionNouns = map[string][2]string{
	"light":                  {"test or doc", "tests and docs"},
	string(RoutineWorkflows): {"routine edit of a protected file", "routine edits of protected files"},
	string(RoutineLockfiles): {"lock file", "lock files"},
	string(RoutineNotes):     {"release note", "release notes"},
	string(RoutineVersions):  {"version file", "version files"},
	string(RoutineGoVendor):  {"vendored file", "vendored files"},
}

// Weighing explains the weight in one sentence, which holds none of the author's words.
// It is empty if the weight is the count, unless a protected file passes as routine.
func (c Change) Weighing() string {
	n := c.Counts().Counted
	if c.Weight() == n && !slices.ContainsFunc(c.Files, func(f File) bool { return f.Routine == RoutineWorkflows }) {
		return ""
	}
	if n == 1 {
		return "The counted file is protected, but its edit is routine"
	}
	portions, plain := c.portions()
	var parts []string
	for _, p := range portions {
		nouns, verb := portionNouns[p.rule], ""
		if len(parts) == 0 {
			verb = agree(p.files, " counts", " count")
		}
		parts = append(parts, number(p.files)+" "+agree(p.files, nouns[0], nouns[1])+verb+" as "+number(p.weight))
	}
	if plain > 0 {
		parts = append(parts, plural(plain, "other")+" as "+number(plain))
	}
	return plural(n, "counted file") + " weigh " + number(c.Weight()) + ": " + strings.Join(parts, ", ")
}

// weighedBy returns the rules by which files of c are routine or light.
func (c Change) weighedBy() (rules []string) {
	portions, _ := c.portions()
	for _, p := range portions {
		rules = append(rules, p.rule)
	}
	return rules
}

// Allows reports whether the policy declares that kind routine.
func (p Policy) Allows(kind Routine) bool { return slices.Contains(p.Routine, kind) }
