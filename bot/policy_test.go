package bot_test

import (
	"testing"
	"time"

	"humangate/gate"
)

func TestAnInvalidPolicyIsRedUntilItIsRepaired(t *testing.T) {
	betweenSweeps(t, policyFile("approvers: [writer]"), func(t *testing.T, s *story) {
		small := s.Open(files("src", 1))
		small.WaitSignal(gate.Success)

		s.SetPolicy("lines: 0", "treshold: 5")
		says(t, small.WaitSignal(gate.Failure).Description, "Can't be approved")
		shown := small.WaitWords("waiting", "needs a repair", "line 2", "treshold")
		says(t, small.Refused(s.Writer, "/approve "+shown.Digest), "while the policy is invalid")

		// A repair must work, must come alone, and is approved on the last valid terms.
		repair := s.Open(policyFile("threshold: many"))
		shown = repair.WaitWords("waiting", "This change leaves `.humangate.yml` invalid")
		says(t, repair.Refused(s.Writer, "/approve "+shown.Digest), "Correct that file")
		repair.Push(map[string]string{string(gate.PolicyPath): "\ufeffthreshold: 5\r\n", "work/file-01.txt": "a line\n"})
		says(t, repair.Refused(s.Writer, "/approve "+repair.WaitState("waiting").Digest), "changes nothing else")
		repair.Push(map[string]string{"work/file-01.txt": ""})
		says(t, repair.Refused(s.Maintainer, "/approve "+repair.WaitState("waiting").Digest), "not an approver")
		repair.Approve(s.Writer)
		if !repair.Merges() {
			t.Fatal("the repair was not merged")
		}
		small.WaitSignal(gate.Success)
		small.WaitState("clear")
	})
}

func TestALeaseBindsItsAgentToPathsAndADate(t *testing.T) {
	lease := func(terms string) []string {
		return []string{"agents:", "  - {login: agent, " + terms + "}", "  - {login: second}"}
	}
	betweenSweeps(t, policyFile(lease("paths: [/docs/], until: 2999-01-01")...), func(t *testing.T, s *story) {
		// The clock starts on 2000-01-01, the first day that a lease can name.
		s.Kill()
		time.Sleep(48 * time.Hour)
		s.begin()

		pull := s.Open(files("docs", 2))
		pull.WaitSignal(gate.Success)
		pull.Push(files("src", 1))
		shown := pull.WaitWords("waiting", "1 file is outside the lease", "`/docs/`; until 2999-01-01")

		// An account under `agents` approves nothing, whatever its role.
		says(t, pull.Refused(s.Second, "/approve "+shown.Digest), "under `agents`")
		approved := pull.Approve(s.Maintainer)

		s.SetPolicy(lease("until: 2000-01-01")...)
		says(t, pull.WaitNewGate(approved).Body, "The last day of the lease", "was 2000-01-01")
		pull.WaitSignal(gate.Failure)
	})
}
