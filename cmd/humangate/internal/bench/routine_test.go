package bench

import (
	"fmt"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func BenchmarkRoutine(b *testing.B) {
	const samples = 21
	s := newScene(b)
	action := rig.NewAction(b, s.host)
	policy := rig.PolicyFile("routine: [workflows, lockfiles, notes, versions, go-vendor]", "light: [test/]",
		"guards: [agent-files, install-scripts, dependency-sources, binaries, removed-tests, huge-files]")
	s.repo.Import(b, s.Admin, forgetest.GitHubCommit{Branch: "main", Files: rig.Join(policy, action.Workflow("v1"))})
	s.settle(s.open(s.push(1, small)))

	measure := func(what string, next func(version string) *pull) {
		var trips []float64
		for n := range samples {
			p := next(fmt.Sprintf("v2.%d.0", n))
			s.settle(s.open([]*pull{p}))
			trips = append(trips, float64(s.status(p).At.Sub(s.sent("pull_request", "opened")))/float64(delay))
		}
		also("round trips with routine and guards, "+what, median(trips))
	}
	using := func(version string) *pull {
		s.changes++
		p := &pull{branch: fmt.Sprint("change-", s.changes), want: gate.Success}
		p.head = s.repo.Import(b, s.Agent, forgetest.GitHubCommit{Branch: p.branch, Files: action.Workflow(version)})[0]
		s.repo.SettleDeliveries()
		return p
	}
	measure("a small pull request", func(string) *pull { return s.push(1, small)[0] })
	measure("an action's version", using)
	measure("a pinned commit", func(tag string) *pull { return using(action.Release(tag) + " # " + tag) })
}
