package workflow

import (
	"regexp"
	"slices"
	"strings"

	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// codeOwners takes an edit of comments and spacing in a CODEOWNERS that a forge reads.
var codeOwners = rule.Routine{
	Kind:   gate.RoutineWorkflows,
	Covers: func(p gate.Path) bool { return slices.Contains(ownersFiles, p) },
	Judge: judge("CODEOWNERS", maxOwnersBytes, func(before, after text) ([]rule.Pin, error) {
		return nil, sameEntries(entriesOf(before, ownersEntry), entriesOf(after, ownersEntry))
	}),
}

// maxOwnersBytes is below the 3 MB past which GitHub ignores a CODEOWNERS, so comments can't switch one off.
const maxOwnersBytes = 1 << 20

var ownersFiles = []gate.Path{"CODEOWNERS", ".github/CODEOWNERS", ".gitea/CODEOWNERS", ".forgejo/CODEOWNERS", "docs/CODEOWNERS"}

// commented matches a pattern, its owners, and the start of a comment. GitHub
// and Gitea differ on backslashes and on a "#" inside a word, so the first "#"
// must start a word, and the word before it must not end in a backslash.
var commented = regexp.MustCompile(`^([^#]*[^#\\ \t])[ \t]+#`)

func ownersEntry(line string, _ bool) string {
	if isBlankOrComment(line) {
		return ""
	}
	if match := commented.FindStringSubmatch(line); match != nil {
		line = match[1]
	}
	if trimmed := strings.TrimRight(line, blanks); !strings.HasSuffix(trimmed, `\`) {
		line = trimmed
	}
	return evenlySpaced(line)
}
