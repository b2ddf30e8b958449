package workflow

import (
	"fmt"
	"regexp"
	"strings"

	"humangate/internal/meaning/rule"
)

// silencer matches a comment that tells a security scanner to overlook something.
var silencer = regexp.MustCompile(`(?i)\b(zizmor: *ignore(\[[^\]]*\])?|nosem(grep)?\b\S*|checkov:skip\S*|kics-scan \S+|gitleaks:allow|trufflehog:ignore|allowlist secret)`)

// checkSilencers refuses a silencer that the old version has less often.
func checkSilencers(before, after text) error {
	old := map[string]int{}
	for _, line := range before.lines() {
		for _, found := range silencersIn(line) {
			old[found]++
		}
	}
	for i, line := range after.lines() {
		for _, found := range silencersIn(line) {
			if old[found]--; old[found] < 0 {
				return fmt.Errorf("line %d silences a scanner with %s", i+1, rule.Quote(found))
			}
		}
	}
	return nil
}

func silencersIn(line string) []string {
	_, comment, _ := strings.Cut(line, "#")
	return silencer.FindAllString(comment, -1)
}
