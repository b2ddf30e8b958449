package bot_test

import (
	"strings"
	"testing"
	"time"
)

// storeCalls returns the bot's calls to the store for what act does. Each is one round trip to
// Redis, and each Commit one write of the embedded file. Claims that find nothing are left out.
func (s *story) storeCalls(act func()) string {
	time.Sleep(10 * time.Second) // what came before is over
	var calls []string
	s.Inject(func(c call) fault {
		if c.toStore() {
			calls = append(calls, strings.TrimPrefix(c.Method, "store."))
		}
		return fault{}
	})
	act()
	time.Sleep(10 * time.Second)
	s.Inject(nil)
	return strings.Join(calls, " ")
}

func TestWhatAnEventCostsTheStore(t *testing.T) {
	const (
		intake  = "Get Commit "                  // the repository; the note and the job
		decide  = "Claim Read Read Lock Commit " // the snapshot; denial, ledger and logins; the decision with its status
		status  = "Commit "                      // it is posted, and unlocked
		card    = "Commit "                      // it is about to be written
		finish  = "Get Commit"                   // whether a branch has moved; the end of the job
		chatter = "Get Commit"                   // the repository; that the comment was delivered
	)
	onBoth(t, nil, func(t *testing.T, s *story) {
		s.Open(files("first", 12)).WaitState("waiting")
		open := func(branch string, n int) (p *pull, calls string) {
			s.Repo.Push(s.Agent, branch, s.Repo.Commit(s.Repo.Tip("main"), files(branch, n)))
			calls = s.storeCalls(func() { p = &pull{story: s, Number: s.Repo.Open(s.Agent, branch, "main", false)} })
			return p, calls
		}
		want := func(what, got, want string) {
			if got != want {
				t.Errorf("%s:\n got %s\nwant %s", what, got, want)
			}
		}
		_, calls := open("small", 3)
		want("a small pull request", calls, intake+decide+status+finish)
		gated, calls := open("gated", 12)
		want("a gated one", calls, intake+decide+status+card+finish)
		want("a comment", s.storeCalls(func() { gated.Say(s.Writer, "I will look tomorrow.") }), chatter)
		want("an approval", s.storeCalls(func() { gated.Approve(s.Maintainer) }), intake+decide+status+card+finish)
	})
}
