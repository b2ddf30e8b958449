package files

import (
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"humangate/gate"
	"humangate/internal/meaning/lockfile"
	"humangate/internal/meaning/rule"
)

// hugeGain is how many more lines trip the guard.
const hugeGain = 5000

// recorded are the endings of lock files, and of the files in which tests record what they expect.
var recorded = []string{".lock", ".snap", ".snapshot", ".golden", ".ambr"}

var hugeFiles = rule.Guard{Name: gate.GuardHugeFiles, Watches: mayBeHuge, Reads: mayBeHuge, Check: eachFile(checkGain)}

func mayBeHuge(e rule.Edit) bool {
	name := e.After.Name()
	return hasNewContent(e) && !lockfile.Is(name) && !slices.Contains(recorded, path.Ext(name)) &&
		!strings.Contains("/"+string(e.After.Path), "/__snapshots__/")
}

func checkGain(blobs *rule.Blobs, e rule.Edit) (finding string) {
	after, err := contents.Of(blobs, e.After)
	switch {
	case err != nil:
		return err.Error()
	case after.lines < hugeGain:
		return ""
	case !e.Before.IsFile():
		return "is new, with " + number(after.lines) + " lines"
	}
	switch before, err := contents.Of(blobs, e.Before); {
	case err != nil:
		return "has " + number(after.lines) + " lines, and its old version " + err.Error()
	case after.lines-before.lines >= hugeGain:
		return "grows from " + number(before.lines) + " to " + number(after.lines) + " lines"
	}
	return ""
}

func number(n int) string { return humanize.Comma(int64(n)) }
