package bot_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// WaitListed waits until the gates that have not ended are those of just these pull requests.
func (s *story) WaitListed(pulls ...*pull) {
	s.t.Helper()
	var want []int
	for _, p := range pulls {
		want = append(want, p.Number)
	}
	s.Eventually(fmt.Sprint("the live gates to be those of ", want), func() bool {
		var page struct{ Gates []struct{ Number int } }
		var got []int
		_, body := s.Get("/api/v1/gates?state=waiting,narrowed,approved,denied,expired")
		if err := json.Unmarshal([]byte(body), &page); err != nil || page.Gates == nil {
			s.t.Fatalf("the list is %s: %v", body, err)
		}
		for _, g := range page.Gates {
			got = append(got, g.Number)
		}
		return slices.Equal(slices.Sorted(slices.Values(got)), want)
	})
}

// LeavesAlone fails the test if, in the time of three sweeps, the bot looks at any of pulls.
func (s *story) LeavesAlone(pulls ...*pull) {
	s.t.Helper()
	s.WaitSweep()
	s.Inject(func(c call) fault {
		if slices.ContainsFunc(pulls, func(p *pull) bool {
			return c.Method == "store.Claim" && strings.HasSuffix(c.About, fmt.Sprint("/pull/", p.Number))
		}) {
			s.t.Errorf("%s is still a job", c.About)
		}
		return fault{}
	})
	time.Sleep(3 * s.Settings.Sweep)
	s.Inject(nil)
}

func (s *story) repoID() records.RepoID {
	return records.RepoID{Forge: s.Forge.Name, ID: s.Repo.Ref().ID}
}

// rewrite changes the store while the bot is down.
func (s *story) rewrite(change func(*store.Tx)) {
	s.t.Helper()
	s.Kill()
	var tx store.Tx
	change(&tx)
	if err := s.process().store.Commit(s.t.Context(), &tx); err != nil {
		s.t.Fatal(err)
	}
	s.Start()
}

var agentBudget = policyFile("timeout: 2h", "agents:", "  - {login: agent, budget: {files: 3, per: 24h}}")

func TestADeletedPullRequestLeavesEveryIndex(t *testing.T) {
	for name, stranded := range map[string]bool{"now": false, "under an earlier release": true} {
		t.Run(name, func(t *testing.T) {
			on(t, fakeforge.Gitea, agentBudget, func(t *testing.T, s *story) {
				waiting, spender := s.Open(files("src", 12)), s.Open(files("one", 3))
				shown := waiting.WaitState("waiting")
				spender.WaitSignal(gate.Success)
				over := s.Open(files("two", 1))
				over.WaitWords("waiting", "overdraw")

				s.Repo.SetDeleted(waiting.Number, true)
				s.Repo.SetDeleted(spender.Number, true)
				if stranded { // that release took them off this one list, and never looked again
					s.rewrite(func(tx *store.Tx) {
						s.repoID().Open().Remove(tx, fmt.Sprint(waiting.Number))
						s.repoID().Open().Remove(tx, fmt.Sprint(spender.Number))
					})
				}
				over.WaitSignal(gate.Success)
				spender.WaitSignal(gate.Pending)
				s.WaitListed()
				_, body := s.Get("/api/v1/gates/" + shown.GateID)
				says(t, body, `"state":"ended"`, "the pull request was deleted")
				s.LeavesAlone(waiting, spender)
				time.Sleep(2 * time.Hour)
				if _, body := s.Get("/api/v1/audit?type=expired"); strings.Contains(body, shown.GateID) {
					t.Errorf("its timer ran on: %s", body)
				}
			})
		})
	}
}

func TestDeletingAPullRequestDropsNoDenialAndNoHold(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, s *story) {
		denied, held := s.Open(files("one", 1)), s.Open(files("two", 1))
		denied.WaitSignal(gate.Success)
		held.WaitSignal(gate.Success)
		s.Inject(func(c call) fault { return fault{Fail: c.Method == "Pull"} })
		denied.Say(s.Maintainer, "/deny it drops the backups")
		held.Say(s.Maintainer, "/gate")
		time.Sleep(time.Second)
		s.Repo.SetDeleted(denied.Number, true)
		s.Repo.SetDeleted(held.Number, true)
		s.Inject(nil)
		s.LeavesAlone(denied, held)

		s.Open(files("one", 1)).WaitWords("waiting", "it drops the backups")
		s.Repo.SetDeleted(denied.Number, false)
		s.Repo.SetDeleted(held.Number, false)
		denied.WaitWords("waiting", "denied this pull request")
		held.WaitWords("waiting", "asked for a gate")
	})
}

func TestAPullRequestThatIsListedOutlastsAny404(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.WaitState("waiting")
		pull.Accepted(s.Maintainer, "/deny")
		denied := pull.WaitState("denied")
		s.Repo.Refuse("Pull", forge.ErrNotFound)
		pull.WaitSignal(gate.Error)
		time.Sleep(time.Hour)
		s.WaitListed(pull)
		s.Repo.Refuse("Pull", nil)
		pull.Keeps(denied)
	})
}

func TestARepositorysGatesAreSuspendedAndComeBackAsTheyWere(t *testing.T) {
	for name, setGone := range map[string]func(*fakeforge.Repo, bool){
		"archived": (*fakeforge.Repo).SetArchived, "out of reach": (*fakeforge.Repo).SetHidden,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onBoth(t, policyFile("timeout: 0s", "approval_ttl: 30m"), func(t *testing.T, s *story) {
				waiting, denied, approved, closed := s.Open(files("a", 12)), s.Open(files("b", 1)), s.Open(files("c", 12)), s.Open(files("d", 12))
				denied.Accepted(s.Maintainer, "/deny")
				twin := s.OpenCommit(s.Agent, denied.Head(), "main")
				twin.Approve(s.Maintainer)
				approved.Approve(s.Maintainer)
				asked, refused, all := waiting.WaitState("waiting"), denied.WaitState("denied"), []*pull{waiting, denied, approved, closed, twin}
				s.WaitListed(all...)
				before := len(s.Repo.Statuses())

				setGone(s.Repo, true)
				s.WaitListed()
				_, body := s.Get("/api/v1/gates/" + asked.GateID)
				says(t, body, `"state":"ended"`, name)
				s.LeavesAlone(all...)
				s.Repo.Close(s.Agent, closed.Number)
				time.Sleep(30 * time.Minute)

				setGone(s.Repo, false)
				s.WaitListed(waiting, denied, approved, twin)
				approved.WaitState("expired")
				approved.WaitSignal(gate.Failure)
				denied.Keeps(refused)
				if slices.ContainsFunc(s.Repo.Statuses()[before:], func(status fakeforge.Status) bool { return status.Signal == gate.Success }) {
					t.Error("something was green on the way back")
				}
				waiting.Accepted(s.Maintainer, "/approve "+asked.Digest)
				waiting.WaitSignal(gate.Success)
				_, body = s.Get("/api/v1/audit?gate_id=" + asked.GateID)
				says(t, body, `"suspended"`, `"resumed"`)
			})
		})
	}
}

func TestAnArchiveKeepsNoGreenWhereTheForgeTakesAStatus(t *testing.T) {
	on(t, fakeforge.Gitea, nil, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.Approve(s.Maintainer)
		s.Repo.SetArchived(true)
		says(t, pull.WaitSignal(gate.Error).Description, "archived")
		s.Repo.SetArchived(false)
		says(t, pull.WaitSignal(gate.Success).Description, "Approved")
	})
}

func TestACommandWaitsOutALostPermissionButAMergeDoesNot(t *testing.T) {
	on(t, fakeforge.Gitea, nil, func(t *testing.T, s *story) {
		denied, merged := s.Open(files("one", 1)), s.Open(files("two", 1))
		denied.WaitSignal(gate.Success)
		merged.WaitSignal(gate.Success)
		s.Repo.SetHidden(true)
		denied.Say(s.Maintainer, "/deny")
		s.LeavesAlone()
		s.LeavesAlone(denied)
		s.Repo.SetHidden(false)
		denied.WaitState("denied")

		s.Inject(func(c call) fault { return fault{Fail: strings.Contains(c.Method, "Merge")} })
		asked := merged.Say(s.Agent, "/merge")
		time.Sleep(time.Second)
		s.Repo.SetArchived(true)
		s.LeavesAlone(merged)
		s.Repo.SetArchived(false)
		if accepted, reply := merged.WaitAnswer(asked); accepted || merged.Live().Merged {
			t.Errorf("it was merged by surprise: %s", reply)
		}
	})
}

func TestTheGatesOfARepositoryThatAnEarlierReleaseForgotAreSuspended(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		asked := pull.WaitState("waiting")
		s.Repo.SetHidden(true)
		s.rewrite(s.repoID().Forget)
		s.WaitListed()
		s.LeavesAlone(pull)

		s.Repo.SetHidden(false)
		s.PushTo("main", files("docs", 1))
		s.WaitListed(pull)
		pull.Keeps(asked)
	})
}

func TestAGateFollowsItsRepositoryToAnotherNameWithNoDelivery(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		asked := pull.WaitState("waiting")
		stop := s.LoseDeliveries()
		s.Repo.Move(s.Admin, "other", "name")
		stop()
		s.WaitSweep()
		_, body := s.Get("/api/v1/gates?repo=other/name")
		says(t, body, asked.GateID)
		pull.Accepted(s.Maintainer, "/approve "+asked.Digest)
		pull.WaitSignal(gate.Success)
	})
}

func TestAVoteGoesWithItsAccountAndNotWithItsLogin(t *testing.T) {
	betweenSweeps(t, policyFile("approvals: 2"), func(_ *testing.T, s *story) {
		renamed, deleted := s.Open(files("one", 12)), s.Open(files("two", 12))
		first, second := "/approve "+renamed.WaitState("waiting").Digest, "/approve "+deleted.WaitState("waiting").Digest
		renamed.Accepted(s.Maintainer, first)
		deleted.Accepted(s.Second, second)
		now := s.Forge.RenameAccount(s.Maintainer, "renamed")
		s.Forge.DeleteAccount(s.Second)
		s.Repo.SetRole(s.Forge.NewAccount(s.Second.Login), gate.RoleAdmin)

		renamed.Refused(s.Forge.NewAccount(s.Maintainer.Login), first)
		renamed.Refused(now, first)
		renamed.NeverGreen()
		renamed.Accepted(s.Admin, first)
		renamed.WaitSignal(gate.Success)

		deleted.Accepted(s.Admin, second)
		deleted.WaitWords("waiting", "(has 1)")
		deleted.NeverGreen()
	})
}
