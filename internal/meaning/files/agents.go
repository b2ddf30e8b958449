package files

import (
	"path"
	"slices"
	"strings"

	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// Where coding agents look.
var (
	agentNames = []string{"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "SKILL.md",
		"copilot-instructions.md", ".cursorrules", ".mcp.json"}
	agentFolders  = []string{".claude", ".codex", ".cursor"}
	githubFolders = []string{"agents", "instructions", "prompts", "skills"} // in /.github
)

var agentFiles = rule.Guard{
	Name:    gate.GuardAgentFiles,
	Watches: func(e rule.Edit) bool { return ForAgents(e.Before.Path) || ForAgents(e.After.Path) },
	Check: eachFile(func(_ *rule.Blobs, e rule.Edit) string {
		return agentFileOp(e) + "changes what coding agents are told or may run"
	}),
}

// ForAgents reports whether a coding agent takes instructions or settings from
// a path. Letter case makes no difference, as on macOS and Windows. A folder's
// own name counts too, since a symlink or a submodule can stand there.
func ForAgents(p gate.Path) bool {
	for name := range strings.SplitSeq(string(p), "/") {
		if isAmong(name, agentFolders) {
			return true
		}
	}
	top, rest, _ := strings.Cut(string(p), "/")
	second, _, _ := strings.Cut(rest, "/")
	return isAmong(path.Base(string(p)), agentNames) ||
		strings.EqualFold(top, ".github") && (second == "" || isAmong(second, githubFolders))
}

func isAmong(name string, names []string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

// agentFileOp says what the path alone would not tell a reader.
func agentFileOp(e rule.Edit) string {
	switch {
	case !e.After.Exists():
		return "is deleted, which "
	case e.IsMove():
		return "is moved from " + rule.Quote(string(e.Before.Path)) + ", which "
	}
	return ""
}
