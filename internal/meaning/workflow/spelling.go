package workflow

import (
	"fmt"
	"regexp"
	"strings"
)

// oddSpellings are what this parser takes, and a runner's may refuse or read
// otherwise. Scripts are full of them, so they count only on a line that is new.
var oddSpellings = []struct {
	needs string // one of these characters, which spares most lines the expression
	in    *regexp.Regexp
	fault string
}{
	{"\t", regexp.MustCompile(`^\t|^[^#]*\t *[^ \t#]`), "has a tab where YAML wants spaces"},
	{"#", regexp.MustCompile(`^([^#].*)?(["'\[\]{},]|[|>][-+\d]*)#`), "has no space before a `#`"},
	{"|>", regexp.MustCompile(`^([^#].*[ \t])?[|>][-+]?\d[-+]?([ \t]+#.*|[ \t]*)$`), "gives a text's indentation as a number"},
	{`\`, regexp.MustCompile(`^([^#].*)?".*\\'`), "escapes a `'`"},
	{directionMarks, regexp.MustCompile(`[` + directionMarks + `]`), "has a character that changes the direction of text"},
}

const directionMarks = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"

// checkSpelling looks at the lines that the old version doesn't have at any indentation.
func checkSpelling(before, after text) error {
	old := map[string]int{}
	for _, line := range before.lines() {
		old[strings.TrimLeft(line, " ")]++
	}
	for i, line := range after.lines() {
		line = strings.TrimLeft(line, " ")
		if old[line] > 0 {
			old[line]--
			continue
		}
		for _, odd := range oddSpellings {
			if strings.ContainsAny(line, odd.needs) && odd.in.MatchString(line) {
				return fmt.Errorf("line %d %s", i+1, odd.fault)
			}
		}
	}
	return nil
}
