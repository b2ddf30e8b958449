package files

import (
	"testing"

	"humangate/gate"
	"humangate/internal/meaning/ruletest"
)

func TestForAgents(t *testing.T) {
	for want, paths := range map[bool][]gate.Path{
		true: {
			"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", ".cursorrules", ".mcp.json",
			"web/AGENTS.md", "tools/deploy/SKILL.md", ".github/copilot-instructions.md",
			".claude/settings.json", ".codex/config.toml", "web/.cursor/rules/style.mdc",
			".github/agents/a.md", ".github/instructions/a.md", ".github/prompts/a.md", ".github/skills/a/run.sh",
			".claude", "web/.codex", ".github/skills", ".github",
			"agents.md", ".Claude/settings.json", ".GitHub/Prompts/a.md", "S\u212aILL.md",
		},
		false: {
			"", "README.md", "MY-AGENTS.md", "AGENTS.md.bak", "AGENTS.md/a.go", "mcp.json", "claude/a.go", ".claudette/a.md",
			"agents/a.md", ".github/agents.yml", ".github/workflows/agents/a.yml", "web/.github/prompts/a.md",
		},
	} {
		for _, p := range paths {
			if got := ForAgents(p); got != want {
				t.Errorf("ForAgents(%q) = %v", p, got)
			}
		}
	}
}

func TestAgentFiles(t *testing.T) {
	const changes = "changes what coding agents are told or may run"
	var s ruletest.Store
	checkCases(t, &s, agentFiles, []guardCase{
		{"added", edits(s.Edit("AGENTS.md", "", "a")), says("AGENTS.md " + changes)},
		{"edited", edits(s.Edit(".mcp.json", "a", "b")), says(".mcp.json " + changes)},
		{"deleted", edits(s.Edit("CLAUDE.md", "a", "")), says("CLAUDE.md is deleted, which " + changes)},
		{"moved in", edits(movedTo("AGENTS.md", s.Edit("a.md", "a", "a"))), says("AGENTS.md is moved from `a.md`, which " + changes)},
		{"moved out", edits(movedTo("a.md", s.Edit("AGENTS.md", "a", "a"))), says("a.md is moved from `AGENTS.md`, which " + changes)},
		{"scratch", edits(uncounted(s.Edit(".claude/plan.md", "", "a"))), says(".claude/plan.md " + changes)},
		{"a symlink", edits(withMode("120000", s.Edit(".claude", "", "tools"))), says(".claude " + changes)},
		{"another file", edits(s.Edit("README.md", "a", "b")), nil},
	})
}
