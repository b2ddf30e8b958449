package workflow

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"humangate/internal/meaning/rule"
)

// A number has at most four digits, so that no commit id passes for a version.
var versionForm = regexp.MustCompile(`^v?\d{1,4}(\.(\d{1,4}|x)){0,3}$`)

func isVersion(s string) bool { return versionForm.MatchString(s) }

func isDottedVersion(s string) bool { return isVersion(s) && strings.Contains(s, ".") }

// numbersOf returns the numbers of a version, up to its first "x".
func numbersOf(version string) (numbers []int) {
	for part := range strings.SplitSeq(strings.TrimPrefix(version, "v"), ".") {
		number, err := strconv.Atoi(part)
		if err != nil {
			break
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// lowers compares the parts that both versions have.
func lowers(from, to string) bool {
	was, now := numbersOf(from), numbersOf(to)
	shared := min(len(was), len(now))
	return slices.Compare(now[:shared], was[:shared]) < 0
}

// misreadNumber matches a version that is another without quotes: 3.10 is the number 3.1, and 010 may be octal.
var misreadNumber = regexp.MustCompile(`^(\d+\.\d+0|0\d+(\.\d+)?)$`)

// checkQuotes refuses a new version that a runner would not read as it is written.
func (p pair) checkQuotes() error {
	if p.now.plain && misreadNumber.MatchString(p.now.value) {
		return p.errorf("has %s without quotes, which YAML reads as another number", rule.Quote(p.now.value))
	}
	return nil
}

// raises allows a scalar to go from a version of some form to one that is not lower.
func (p pair) raises(hasForm func(string) bool) error {
	from, to := p.was.value, p.now.value
	switch {
	case from == to || !hasForm(from) || !hasForm(to):
		return p.unchanged()
	case lowers(from, to):
		return p.lowered(p.name(), from, to)
	}
	return p.checkQuotes()
}

func (p pair) lowered(what, from, to string) error {
	return p.errorf("lowers %s from %s to %s", what, rule.Quote(from), rule.Quote(to))
}
