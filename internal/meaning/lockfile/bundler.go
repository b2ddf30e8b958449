package lockfile

import (
	"strings"

	"humangate/internal/meaning/walk"
)

var rubyGems = []string{"rubygems.org", "index.rubygems.org"}

// readBundler reads each "remote" of Gemfile.lock. A line is a section's heading in capitals, or is indented below one.
func readBundler(content []byte, found *sources) error {
	number, inSection := 0, false
	for line := range strings.SplitSeq(string(content), "\n") {
		number++
		switch text := strings.TrimSpace(line); {
		case text == "" || text[0] == '#':
		case line[0] != ' ' && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ ") == "":
			inSection = true
		case line[0] != ' ' || !inSection:
			return &walk.Error{Line: number, Cause: "is not in Bundler's format"}
		default:
			if remote, ok := strings.CutPrefix(text, "remote:"); ok {
				found.add(walk.Value{Text: remote, Line: number}, 0, locate)
			}
		}
	}
	return nil
}
