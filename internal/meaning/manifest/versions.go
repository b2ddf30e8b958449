package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"

	"humangate/gate"
	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/walk"
)

// versions takes a package.json in which only its version and the plain ranges of its dependencies change.
var versions = rule.Routine{
	Kind:   gate.RoutineVersions,
	Covers: func(p gate.Path) bool { return path.Base(string(p)) == "package.json" },
	Judge: func(b *rule.Blobs, e rule.Edit) rule.Verdict {
		not, err := beyondVersions.Of(b, e)
		if err != nil {
			not = "it " + err.Error()
		}
		return rule.Verdict{Not: not}
	},
}

const semver = `\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?`

var (
	plainVersion = regexp.MustCompile(`^` + semver + `$`)
	plainRange   = regexp.MustCompile(`^((workspace:)?[~^]?(\d+(\.\d+)?|` + semver + `)|workspace:[*~^])$`)
)

// beyondVersions names the first difference that is not routine, or gives "".
var beyondVersions = rule.Comparer[string]{Name: "package.json versions", Most: maxBytes, Compare: func(before, after []byte) (string, error) {
	now, err := parseJSON(after)
	if err != nil {
		return "", err
	}
	old, err := parseJSON(before)
	if f, failed := errors.AsType[*walk.Error](err); failed {
		return "its old version " + f.Cause, nil
	}
	return firstDifference(old, now, fieldDifference), nil
}}

// firstDifference compares two tables whose order has no meaning. It asks judge about each key that both have, with different values.
func firstDifference(before, after *node, judge func(before, after *node) string) string {
	for _, now := range after.children {
		old := before.get(now.key)
		if old == nil {
			return fmt.Sprintf("line %d adds %s", now.line, show(now.key))
		}
		if !old.equal(now) {
			if not := judge(old, now); not != "" {
				return not
			}
		}
	}
	for _, old := range before.children {
		if after.get(old.key) == nil {
			return "it removes " + show(old.key)
		}
	}
	return ""
}

func fieldDifference(before, after *node) string {
	switch {
	case after.key == "version":
		return unlessBoth(before, after, plainVersion.MatchString, "version")
	case slices.Contains(npmSections, after.key) && before.kind == table && after.kind == table:
		return firstDifference(before, after, func(before, after *node) string {
			return unlessBoth(before, after, isPlainRange, "range")
		})
	}
	return fmt.Sprintf("line %d changes %s", cmp.Or(firstChangedLine(before, after), after.line), show(after.key))
}

// isPlainRange knows that npm takes "1.0.0-a.tgz" for a file.
func isPlainRange(spec string) bool {
	return plainRange.MatchString(spec) && !npmArchive.MatchString(spec)
}

func unlessBoth(before, after *node, plain func(string) bool, noun string) string {
	if plain(before.string()) && plain(after.string()) {
		return ""
	}
	return fmt.Sprintf("line %d changes %s, and not from one plain %s to another", after.line, show(after.key), noun)
}

// firstChangedLine returns the line of the first child of after that is not the same in before, or 0.
func firstChangedLine(before, after *node) int {
	for i, child := range after.children {
		if i >= len(before.children) || !child.equal(before.children[i]) {
			return child.line
		}
	}
	return 0
}
