package bench

import (
	"maps"
	"slices"
	"testing"

	"humangate/forge/forgetest"
	"humangate/gate"
)

func BenchmarkPushToMain(b *testing.B)         { inTurn(b, pushToMain) }
func BenchmarkPushToMainWithKeys(b *testing.B) { withKeys(b, pushToMain) }

func pushToMain(b *trial) {
	s := newScene(b, "HUMANGATE_SWEEP=1h")
	pulls := s.fill(slices.Concat(s.push(149, mass), s.push(150, small)))
	calls, seconds, used := s.harmlessPush(pulls)
	b.atMost("a push to main that changes no verdict, 300 open: calls", calls, 10)
	b.also("  done after (s)", seconds)
	b.also("  CPU, with git's (s)", (used.bot+used.git)/1000)

	// This one does change verdicts: those of the pull requests that edit the file.
	protected := pulls[len(pulls)-1].file
	s.mu.Lock()
	for _, p := range pulls {
		if !p.gated && (protected-p.file+treeFiles)%treeFiles < small {
			p.gated, p.want = true, gate.Failure
			delete(s.statuses, p.head) // its green was right until now
		}
	}
	s.mu.Unlock()
	s.repo.Import(b, s.Admin, forgetest.GitHubCommit{Branch: "main", Files: b.policy("rules: [{name: core, paths: [/" + pathOf(protected) + "]}]")})
	s.settle(pulls)
	s.idle()

	more := s.push(2700, small)
	for _, p := range more {
		if (protected-p.file+treeFiles)%treeFiles < small {
			p.gated, p.want = true, gate.Failure
		}
	}
	calls, seconds, used = s.harmlessPush(append(pulls, s.fill(more)...))
	b.atMost("the same with 3,000 open: done after (s)", seconds, 5)
	b.also("  calls", calls)
	b.also("  CPU, with git's (s)", (used.bot+used.git)/1000)
}

// harmlessPush adds a file to main, and measures all that the bot does about it.
func (s *scene) harmlessPush(pulls []*pull) (calls, seconds float64, used cpu) {
	s.idle()
	s.mu.Lock()
	statuses := maps.Clone(s.statuses)
	s.mu.Unlock()
	s.changes++
	s.repo.ResetRequests()
	before := s.cpu()
	s.repo.Import(s, s.Admin, forgetest.GitHubCommit{Branch: "main", Files: map[string]string{"notes.go": source(0, s.changes, fileLines)}})
	s.repo.SettleDeliveries()
	seconds = s.idle().Sub(s.sent("push", "")).Seconds()
	used = s.cpuSince(before, 1)
	calls, _ = s.calls()
	if !slices.ContainsFunc(s.repo.Requests(), func(r forgetest.GitHubRequest) bool { return r.Git }) {
		s.Error("the bot didn't look at the push")
	}
	s.settle(pulls)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !maps.EqualFunc(statuses, s.statuses, func(a, b []forgetest.GitHubStatus) bool { return len(a) == len(b) }) {
		s.Error("a push that changes no verdict led to a status")
	}
	return calls, seconds, used
}
