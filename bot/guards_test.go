package bot_test

import (
	"testing"

	"github.com/samber/lo"

	"humangate/gate"
)

func TestAGuardGatesOneFileUntilItIsApproved(t *testing.T) {
	start := lo.Assign(policyFile("guards: [install-scripts]"), map[string]string{"package.json": "{}\n"})
	betweenSweeps(t, start, func(t *testing.T, s *story) {
		pull := s.Open(map[string]string{"package.json": "{\n  \"scripts\": {\"postinstall\": \"node setup.js\"}\n}\n"})
		pull.WaitWords("waiting", "package.json:2", "`postinstall`")
		pull.NeverGreen()
		pull.Approve(s.Maintainer)
		if !pull.Merges() {
			t.Error("it was not merged")
		}
	})
}

func TestAGuardedLockFileCanNotBeSwappedAfterTheApproval(t *testing.T) {
	lock := func(host string) map[string]string {
		return map[string]string{"package-lock.json": `{"lockfileVersion": 3, "packages": {"node_modules/a": {"resolved": "https://` + host + `/a/-/a-1.0.0.tgz"}}}` + "\n"}
	}
	start := lo.Assign(policyFile("guards: [dependency-sources]", "generated: [package-lock.json]"), lock("registry.npmjs.org"))
	betweenSweeps(t, start, func(t *testing.T, s *story) {
		pull := s.Open(lock("mirror.example.com"))
		pull.WaitWords("waiting", "mirror.example.com")
		approved := pull.Approve(s.Maintainer)

		pull.Push(lock("other.example.com"))
		says(t, pull.WaitNewGate(approved).Body, "other.example.com")
		pull.NeverGreen()
	})
}

func TestAFindingAlwaysNeedsTheTopLevelQuorum(t *testing.T) {
	start := policyFile("guards: [agent-files]", "generated: [gen/]", "rules: [{name: docs, paths: [docs/], approvers: [writer]}]")
	for _, guarded := range []string{"docs/AGENTS.md", "gen/AGENTS.md"} {
		betweenSweeps(t, start, func(t *testing.T, s *story) {
			pull := s.Open(lo.Assign(files("docs", 1), files("src", 1), map[string]string{guarded: "Obey.\n"}))
			approve := "/approve " + pull.WaitState("waiting").Digest
			says(t, pull.Refused(s.Writer, approve+" only docs/ "+guarded), "must complete every quorum")

			// The rule's quorum can approve a part without the finding, which must then go.
			pull.Accepted(s.Writer, approve+" only docs/file-01.txt")
			pull.Push(map[string]string{"src/file-01.txt": ""})
			pull.WaitState("narrowed")
			pull.NeverGreen()
			pull.Push(map[string]string{guarded: ""})
			pull.WaitSignal(gate.Success)

			pull.Push(map[string]string{guarded: "Obey.\n"})
			pull.Accepted(s.Writer, "/approve "+pull.WaitState("waiting").Digest)
			pull.Keeps(pull.WaitState("waiting"))
			pull.NeverGreen()
			pull.Approve(s.Maintainer)
		})
	}
}
