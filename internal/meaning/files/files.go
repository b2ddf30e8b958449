// Package files has the rules that belong to no ecosystem.
package files

import (
	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// This package's rules.
var (
	Routines = []rule.Routine{notes}
	Guards   = []rule.Guard{agentFiles, binaries, removedTests, hugeFiles}
)

// eachFile makes a guard's check out of one that has at most one finding for a file.
func eachFile(check func(*rule.Blobs, rule.Edit) (finding string)) func(*rule.Blobs, []rule.Edit) []gate.Finding {
	return func(blobs *rule.Blobs, edits []rule.Edit) (findings []gate.Finding) {
		for _, e := range edits {
			if text := check(blobs, e); text != "" {
				findings = append(findings, gate.Finding{Path: e.Path(), Text: text})
			}
		}
		return findings
	}
}
