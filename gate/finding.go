package gate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Guard names a check of what a change does, which gates it at any size.
type Guard string

// The guards. docs/policy.md says what trips each.
const (
	GuardAgentFiles        Guard = "agent-files"
	GuardInstallScripts    Guard = "install-scripts"
	GuardDependencySources Guard = "dependency-sources"
	GuardBinaries          Guard = "binaries"
	GuardRemovedTests      Guard = "removed-tests"
	GuardHugeFiles         Guard = "huge-files"
	GuardNewDependencies   Guard = "new-dependencies"

	// GuardGoVendor comes with [RoutineGoVendor], and can't be listed by itself.
	// It finds the vendored files that vendor/modules.txt doesn't explain.
	GuardGoVendor Guard = "go-vendor"
)

// Guards returns every guard that a policy can list.
func Guards() []Guard {
	return []Guard{GuardAgentFiles, GuardInstallScripts, GuardDependencySources, GuardBinaries,
		GuardRemovedTests, GuardHugeFiles, GuardNewDependencies}
}

// Finding is one thing that a guard found in a file.
type Finding struct {
	Guard Guard  `json:"guard"`
	Path  Path   `json:"path"`
	Line  int    `json:"line,omitempty"` // in the new version; 0 if it is about the whole file
	Text  string `json:"text"`           // what the file does, such as "adds a `postinstall` script"
}

// String returns the finding as a sentence, without its full stop.
func (f Finding) String() string {
	place := f.Path
	if f.Line > 0 {
		place += Path(":" + strconv.Itoa(f.Line))
	}
	return codePath(place) + " " + f.Text
}

// Findings returns those of all files, by guard and then by path. It is never nil.
func (c Change) Findings() []Finding {
	findings, order := []Finding{}, append(Guards(), GuardGoVendor)
	for _, f := range c.Files {
		findings = append(findings, f.Findings...)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(order, a.Guard), slices.Index(order, b.Guard))
	})
	return findings
}

// guardReasons returns one reason for each guard that has findings.
func guardReasons(c Change) (reasons []Reason) {
	for findings := c.Findings(); len(findings) > 0; {
		guard := findings[0].Guard
		var texts []string
		for ; len(findings) > 0 && findings[0].Guard == guard; findings = findings[1:] {
			texts = append(texts, findings[0].String())
		}
		reasons = append(reasons, Reason{Cause: CauseGuard, Text: "The guard " + Code(string(guard)) + " trips", Detail: someClauses(texts)})
	}
	return reasons
}

// someClauses is [some] for items that have commas of their own.
func someClauses(clauses []string) string {
	const most = 3
	if len(clauses) > most {
		clauses = append(clauses[:most:most], "and "+number(len(clauses)-most)+" more")
	}
	return strings.Join(clauses, "; ")
}
