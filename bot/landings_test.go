package bot_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
	"humangate/internal/landed"
)

// reach returns the account as it is now, oldest first. With wait, the bot first looks at the branches.
func (s *story) reach(wait bool) (all landed.Page[landed.Commit]) {
	s.t.Helper()
	for more := true; more; more = all.Next != "" {
		path := fmt.Sprintf("/api/v1/landings?order=asc&limit=200&repo=%s&wait=%t&cursor=%s", s.Repo.Ref().FullName(), wait, all.Next)
		var page landed.Page[landed.Commit]
		if code, body := s.Get(path); code != http.StatusOK || json.Unmarshal([]byte(body), &page) != nil {
			s.t.Fatalf("the account gives %d: %s", code, body)
		}
		page.Commits = append(all.Commits, page.Commits...)
		all = page
	}
	return all
}

// Account waits until all that has landed is accounted for, and returns that, oldest first.
func (s *story) Account() []landed.Commit {
	s.t.Helper()
	var page landed.Page[landed.Commit]
	s.Eventually("a complete account", func() bool { page = s.reach(true); return page.Complete })
	return page.Commits
}

// Landed fails the test unless a commit's latest entry has that outcome, and those words in its reason.
func (s *story) Landed(commit string, want landed.Outcome, words ...string) landed.Commit {
	s.t.Helper()
	entry, _, _ := lo.FindLastIndexOf(s.Account(), func(c landed.Commit) bool { return c.Commit == commit })
	if entry.Outcome != want {
		s.t.Fatalf("%.7s is not %s: %+v", commit, want, entry)
	}
	says(s.t, entry.Why, words...)
	return entry
}

// AccountIs fails the test unless main's entries are its first-parent commits, once each and in order, with these outcomes.
func (s *story) AccountIs(want ...landed.Outcome) []landed.Commit {
	s.t.Helper()
	all := lo.Filter(s.Account(), func(c landed.Commit, _ int) bool { return c.Branch == "main" })
	log := s.Repo.Log(s.Repo.Tip("main"))
	slices.Reverse(log)
	if !slices.Equal(log, lo.Map(all, func(c landed.Commit, _ int) string { return c.Commit })) ||
		!slices.Equal(want, lo.Map(all, func(c landed.Commit, _ int) landed.Outcome { return c.Outcome })) {
		s.t.Fatalf("main has %.7s, which should be %s. The account is %+v", log, want, all)
	}
	return all
}

// Bypasses returns the audit trail's events of that type.
func (s *story) Bypasses() []records.Event {
	s.t.Helper()
	s.Account()
	items, err := records.Audit.Range(s.t.Context(), s.process().store, records.Period(time.Time{}, time.Time{}))
	if err != nil {
		s.t.Fatal(err)
	}
	return lo.FilterMap(items, func(e records.Item[records.Event], _ int) (records.Event, bool) {
		return e.Value, e.Value.Type == gate.EventBypassed
	})
}

// chain returns the last of n commits on parent, each of which adds one file to a folder.
func (s *story) chain(parent, folder string, n int) string {
	for i := range n {
		parent = s.Repo.Commit(parent, map[string]string{fmt.Sprintf("%s/%d.txt", folder, i): "a line\n"})
	}
	return parent
}

// pushChain pushes such commits to a branch at once.
func (s *story) pushChain(as gate.Person, branch, folder string, n int) string {
	tip := s.chain(s.Repo.Tip(branch), folder, n)
	s.Repo.Push(as, branch, tip)
	return tip
}

// Land has the admin squash the pull request, whatever its status.
func (p *pull) Land() string {
	return p.story.Repo.ForceMerge(p.story.Admin, p.Number, fakeforge.Squashed)
}

// whileDown does something while the bot is down, a little after it has caught up.
func (s *story) whileDown(do func()) {
	s.Account()
	s.Kill()
	time.Sleep(10 * time.Second)
	do()
	time.Sleep(10 * time.Minute)
	s.Start()
}

func times(n int, outcome landed.Outcome) []landed.Outcome {
	return slices.Repeat([]landed.Outcome{outcome}, n)
}

// waysOfHearing has a landing made while the bot runs, while it is down, and while it is down and the forge forgets the push.
var waysOfHearing = map[string]func(s *story, land func()){
	"delivered": func(_ *story, land func()) { land() },
	"listed":    (*story).whileDown,
	"untold":    func(s *story, land func()) { s.whileDown(func() { land(); s.Repo.ForgetPushes("main") }) },
}

func TestEveryStyleOfMergeIsAccountedFor(t *testing.T) {
	for style, commits := range map[fakeforge.Style]int{fakeforge.MergeCommit: 1, fakeforge.Squashed: 1, fakeforge.Rebased: 12, fakeforge.RebaseMerge: 1, fakeforge.FastForward: 12} {
		for name, hear := range waysOfHearing {
			t.Run(fmt.Sprint(style, "/", name), func(t *testing.T) {
				betweenSweeps(t, nil, func(t *testing.T, s *story) {
					pull := s.OpenCommit(s.Agent, s.chain(s.Repo.Tip("main"), "src", 12), "main")
					card := pull.Approve(s.Maintainer)
					hear(s, func() {
						if s.PushTo("main", files("docs", 1)); style == fakeforge.FastForward {
							pull.ForcePush(s.chain(s.Repo.Tip("main"), "src", 12))
						}
						s.Repo.ForceMerge(s.Writer, pull.Number, style)
					})
					for _, c := range s.AccountIs(append([]landed.Outcome{landed.Unknown, landed.Clear}, times(commits, landed.Approved)...)...)[2:] {
						if c.Number != pull.Number || c.By != s.Writer.Login || c.GateID != card.GateID || c.Hash == "" || !slices.Equal(c.Approvers, []string{s.Maintainer.Login}) {
							t.Errorf("got %+v", c)
						}
					}
					if events := s.Bypasses(); len(events) > 0 {
						t.Errorf("got %+v", events)
					}
				})
			})
		}
	}
}

func TestARedMergeIsOneBypass(t *testing.T) {
	betweenSweeps(t, nil, func(t *testing.T, s *story) {
		pull := s.OpenCommit(s.Agent, s.chain(s.Repo.Tip("main"), "src", 12), "main")
		card := pull.WaitState("waiting")
		tip := s.Repo.ForceMerge(s.Admin, pull.Number, fakeforge.Rebased)
		pull.Refused(s.Maintainer, "/approve "+card.Digest)
		s.RepeatDeliveries()
		s.AccountIs(append(times(1, landed.Unknown), times(12, landed.Bypassed)...)...)
		s.Landed(tip, landed.Bypassed, "merged without an approval", "12 files")
		if e := s.Bypasses(); len(e) != 1 || e[0].Number != pull.Number || e[0].Actor.Login != s.Admin.Login || e[0].Head != tip || e[0].GateID != card.GateID {
			t.Errorf("got %+v", e)
		}
		_, metrics := s.Get("/metrics")
		says(t, metrics, fmt.Sprintf(`humangate_bypasses_total{forge=%q} 1`, s.Forge.Name), `outcome="bypassed"} 12`)
	})
}

func TestWhatHappensToAnApprovalWhileTheBotIsDown(t *testing.T) {
	say := func(text string) func(*story, *pull) {
		return func(s *story, p *pull) { p.Say(s.Maintainer, text) }
	}
	for name, c := range map[string]struct {
		before func(*story, *pull)
		want   landed.Outcome
		words  string
	}{
		"it expires":       {func(*story, *pull) { time.Sleep(2 * time.Hour) }, landed.Bypassed, "expired"},
		"it is denied":     {say("/deny"), landed.Bypassed, "denied"},
		"it is taken back": {say("/approve cancel"), landed.Bypassed, "after its approval had ended"},
		"a reader denies":  {func(s *story, p *pull) { p.Say(s.Reader, "/deny") }, landed.Approved, ""},
		"more is pushed":   {func(_ *story, p *pull) { p.Push(files("more", 1)) }, landed.Bypassed, "not the content that was approved"},
		"scratch is added": {func(_ *story, p *pull) { p.Push(files("work", 1)) }, landed.Approved, ""},
		"green is forged": {func(s *story, p *pull) { s.Repo.PostStatus(s.Writer, p.Head(), "humangate", gate.Success) },
			landed.Bypassed, "forged"},
		"a rule is added": {func(s *story, _ *pull) { s.SetPolicy("rules: [{name: code, paths: [src/], approvals: 2}]") },
			landed.Bypassed, "`code`"},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, policyFile("approval_ttl: 1h"), func(_ *testing.T, s *story) {
				pull := s.Open(files("src", 12))
				pull.Approve(s.Maintainer)
				s.whileDown(func() { c.before(s, pull); pull.Land() })
				s.Landed(s.Repo.Tip("main"), c.want, c.words)
			})
		})
	}
}

func TestWhatComesAfterAMergeDoesNotCount(t *testing.T) {
	onBoth(t, policyFile("approval_ttl: 5m"), func(_ *testing.T, s *story) {
		small := s.Open(files("docs", 1))
		small.WaitSignal(gate.Success)
		tip := small.Land()
		time.Sleep(100 * time.Millisecond)
		small.Say(s.Maintainer, "/deny")
		small.Report("too late")
		s.Landed(tip, landed.Clear)

		pull := s.Open(files("src", 12))
		pull.Approve(s.Maintainer)
		s.whileDown(func() {
			tip = pull.Land()
			time.Sleep(2 * time.Second)
			pull.Say(s.Maintainer, "/deny")
		})
		s.Landed(tip, landed.Approved)
	})
}

func TestADenialThatIsOvertakenByTheMergeCounts(t *testing.T) {
	betweenSweeps(t, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 1))
		pull.WaitSignal(gate.Success)
		s.InjectOnce("Pull", fault{Stall: 20 * time.Second})
		comment := pull.Say(s.Maintainer, "/deny")
		time.Sleep(5 * time.Second)
		tip := pull.Land()
		s.Repo.DeleteComment(s.Agent, comment)
		s.Landed(tip, landed.Bypassed, "denied")
	})
}

func TestADenialThatWasAnsweredDoesNotCountAgain(t *testing.T) {
	betweenSweeps(t, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 1))
		pull.Accepted(s.Maintainer, "/deny")
		pull.Accepted(s.Maintainer, "/gate")
		pull.Approve(s.Maintainer)
		s.Landed(pull.Land(), landed.Approved)
	})
}

func TestAnOverrideIsNoBypass(t *testing.T) {
	betweenSweeps(t, policyFile("break_glass: [writer]"), func(t *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.Accepted(s.Writer, "/override "+pull.WaitState("waiting").Digest+" the site is down")
		if c := s.Landed(pull.Land(), landed.Overridden, "the site is down"); !slices.Equal(c.Approvers, []string{s.Writer.Login}) {
			t.Errorf("got %+v", c)
		}
	})
}

func TestAMergeThatTheBotNeverSawIsJudgedFromGit(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, s *story) {
		held := s.Open(files("held", 1))
		held.Accepted(s.Maintainer, "/gate")
		s.whileDown(func() {
			s.Open(files("small", 9)).Land()
			s.Open(files("large", 10)).Land()
			held.Push(files("held", 2))
			held.Land()
			s.Repo.ForgetPushes("main")
		})
		all := s.AccountIs(landed.Unknown, landed.Clear, landed.Bypassed, landed.Bypassed)
		if says(t, all[3].Why, "Held"); all[1].Number != 2 || all[2].Number != 3 || len(s.Bypasses()) != 2 {
			t.Errorf("got %+v", all)
		}
	})
}

func TestAMergeByHandCountsByItsContent(t *testing.T) {
	betweenSweeps(t, nil, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.Approve(s.Maintainer)
		other := s.PushTo("main", files("other", 12))
		s.Repo.MarkMerged(s.Writer, pull.Number, other)
		if c := s.Landed(other, landed.Bypassed, "not the content that was approved"); c.By != s.Admin.Login || len(c.Approvers) > 0 {
			t.Errorf("got %+v", c)
		}

		// The forge leaves this one open.
		pull = s.Open(files("lib", 12))
		pull.Approve(s.Maintainer)
		s.Repo.Push(s.Admin, "main", pull.Head())
		if c := s.Landed(pull.Head(), landed.Approved); c.Number != pull.Number {
			t.Errorf("got %+v", c)
		}

		// The same content in another commit is not what the approval is for.
		s.Open(files("pkg", 12)).Approve(s.Maintainer)
		s.Landed(s.PushTo("main", files("pkg", 12)), landed.Bypassed, "pushed directly")
	})
}

func TestAQueueLandsSeveralPullRequestsInOnePush(t *testing.T) {
	on(t, fakeforge.GitHub, nil, func(t *testing.T, s *story) {
		pulls := []*pull{s.Open(files("a", 6)), s.Open(files("src", 12)), s.Open(files("b", 6))}
		pulls[1].Approve(s.Maintainer)
		var last forge.Group
		for _, p := range pulls {
			last = s.Repo.Enqueue(s.Agent, p.Number)
		}
		pulls[2].WaitSignalOn(last.Head, gate.Success)
		s.Repo.MergeGroups(s.Agent, "main", 3)
		for i, c := range s.AccountIs(landed.Unknown, landed.Clear, landed.Approved, landed.Clear) {
			if c.Number != i {
				t.Errorf("got %+v", c)
			}
		}
	})
}

func TestAForgeThatLagsRaisesNoAlarm(t *testing.T) {
	betweenSweeps(t, nil, func(_ *testing.T, s *story) {
		for folder, lag := range map[string]time.Duration{"brief": 40 * time.Second, "lasting": time.Hour} {
			pull := s.Open(files(folder, 12))
			pull.Approve(s.Maintainer)
			s.Repo.Refuse("MergedPull", forge.ErrNotFound)
			tip := pull.Land()
			time.Sleep(lag)
			s.Repo.Refuse("MergedPull", nil)
			s.Landed(tip, landed.Approved)
		}
	})
}

func TestADirectPushIsJudgedAsAWhole(t *testing.T) {
	for name, hear := range waysOfHearing {
		t.Run(name, func(t *testing.T) {
			betweenSweeps(t, nil, func(t *testing.T, s *story) {
				hear(s, func() { s.pushChain(s.Writer, "main", "one", 16) })
				hear(s, func() {
					s.pushChain(s.Admin, "main", "two", 6)
					s.pushChain(s.Admin, "main", "three", 6)
				})
				small := lo.Ternary(name == "untold", landed.Bypassed, landed.Clear)
				s.AccountIs(slices.Concat(times(1, landed.Unknown), times(16, landed.Bypassed), times(12, small))...)
				events := s.Bypasses()
				if says(t, events[0].Why, "pushed directly", "16 files"); name != "untold" && (len(events) != 1 || events[0].Actor.Login != s.Writer.Login) {
					t.Errorf("got %+v", events)
				}
			})
		})
	}
}

func TestDeliveriesInTheWrongOrderKeepPushesApart(t *testing.T) {
	betweenSweeps(t, nil, func(_ *testing.T, s *story) {
		s.Account()
		s.Repo.Refuse("Pushes", forge.ErrForbidden)
		delay := 4 * time.Second
		s.Route(func(fakeforge.Delivery) []time.Duration { delay -= time.Second; return []time.Duration{delay} })
		for _, folder := range []string{"a", "b", "c"} {
			s.PushTo("main", files(folder, 9))
		}
		s.AccountIs(landed.Unknown, landed.Clear, landed.Clear, landed.Clear)
	})
}

func TestPushesThatABusyForgeTellsOfLateAreKeptApart(t *testing.T) {
	betweenSweeps(t, nil, func(_ *testing.T, s *story) {
		s.Account()
		s.Repo.Refuse("Pushes", forge.ErrForbidden)
		s.Route(func(fakeforge.Delivery) []time.Duration { return []time.Duration{40 * time.Second} })
		s.PushTo("main", files("a", 9))
		s.PushTo("main", files("b", 9))
		s.AccountIs(landed.Unknown, landed.Clear, landed.Clear)
	})
}

func TestAPushDoesNotBringItsOwnRules(t *testing.T) {
	for _, name := range []string{"delivered", "listed"} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, policyFile("branches: [main, release]"), func(t *testing.T, s *story) {
				s.Repo.Push(s.Admin, "release", s.Repo.Tip("main"))
				var before, after string
				waysOfHearing[name](s, func() {
					before = s.PushTo("release", files("one", 12))
					time.Sleep(2 * time.Second)
					s.PushTo("main", lo.Assign(policyFile("mode: observe"), files("two", 12)))
					time.Sleep(2 * time.Second)
					after = s.PushTo("release", files("three", 12))
					s.PushTo("main", files("four", 12))
				})
				s.AccountIs(landed.Unknown, landed.Bypassed, landed.Clear)
				s.Landed(before, landed.Bypassed)
				if all := s.Account(); len(all) != 4 {
					t.Errorf("%.7s is on a branch that is no longer gated: %+v", after, all)
				}

				s.SetPolicy("branches: [main, release]")
				s.Landed(after, landed.Unknown, "before the branch was gated")
				s.Landed(s.PushTo("release", files("five", 12)), landed.Bypassed)
			})
		})
	}
}

func TestAnAgentsPushesMeetItsLease(t *testing.T) {
	betweenSweeps(t, policyFile("agents: [{login: agent, paths: [docs/], budget: {files: 5, per: 24h}}]"), func(_ *testing.T, s *story) {
		s.Landed(s.pushChain(s.Agent, "main", "src", 1), landed.Bypassed, "outside the lease")
		s.Landed(s.pushChain(s.Writer, "main", "lib", 1), landed.Clear)
		s.Landed(s.pushChain(s.Agent, "main", "docs/a", 2), landed.Clear)
		s.Landed(s.pushChain(s.Agent, "main", "docs/b", 2), landed.Clear)
		s.Landed(s.pushChain(s.Agent, "main", "docs/c", 2), landed.Bypassed, "overdraw")
		s.Open(files("docs", 2)).WaitWords("waiting", "overdraw")
	})
}

func TestAForcePushIsABypassWhateverItHolds(t *testing.T) {
	for name, hear := range waysOfHearing {
		t.Run(name, func(t *testing.T) {
			betweenSweeps(t, nil, func(t *testing.T, s *story) {
				first := s.Repo.Tip("main")
				dropped := s.PushTo("main", files("a", 1))
				hear(s, func() { s.Repo.Push(s.Admin, "main", s.chain(first, "b", 1)) })
				s.Landed(s.Repo.Tip("main"), landed.Bypassed, "force-pushed")
				hear(s, func() { s.Repo.Push(s.Admin, "main", first) })
				s.Landed(first, landed.Bypassed, "force-pushed")
				s.Landed(dropped, landed.Clear)
				if all := s.Account(); len(all) != 4 || len(s.Bypasses()) != 2 {
					t.Errorf("got %+v", all)
				}
			})
		})
	}
}

func TestAForcePushThatWasUndoneIsFoundOnce(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, s *story) {
		first, second := s.Repo.Tip("main"), s.PushTo("main", files("a", 1))
		s.whileDown(func() {
			s.Repo.Push(s.Writer, "main", first)
			s.Repo.Push(s.Writer, "main", second)
		})
		time.Sleep(time.Second)
		s.Landed(first, landed.Bypassed, "force-pushed")
		s.Start()
		s.WaitSweep()
		if events := s.Bypasses(); len(events) != 1 || events[0].Actor.Login != s.Writer.Login {
			t.Errorf("got %+v", events)
		}
	})
}

func TestNothingNeedsAPersonWhileThePolicyObserves(t *testing.T) {
	betweenSweeps(t, policyFile("mode: observe"), func(t *testing.T, s *story) {
		first := s.Repo.Tip("main")
		s.Landed(s.Open(files("src", 12)).Land(), landed.Clear, "would have been gated")
		s.Repo.Push(s.Admin, "main", first)
		if s.Landed(first, landed.Clear, "force-pushed"); len(s.Bypasses()) > 0 {
			t.Errorf("got %+v", s.Bypasses())
		}
	})
}

func TestBranchesComeAndGoUnderAGlob(t *testing.T) {
	betweenSweeps(t, policyFile(`branches: [main, "release/*"]`), func(t *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.Approve(s.Maintainer)
		s.Account()
		fork := pull.Land()
		s.Repo.Push(s.Writer, "release/1", fork)
		large := s.chain(fork, "large", 10)
		s.Repo.Push(s.Writer, "release/2", large)
		s.Landed(large, landed.Bypassed, "10 files")
		small := s.pushChain(s.Writer, "release/1", "small", 1)
		s.Repo.DeleteBranch(s.Admin, "release/1")
		if s.Landed(small, landed.Clear); len(s.Account()) != 13 || len(s.Bypasses()) != 1 {
			t.Errorf("got %+v", s.Account())
		}
		s.Repo.Push(s.Writer, "release/1", fork)
		s.Landed(fork, landed.Bypassed, "force-pushed")

		orphan := s.Repo.Commit("", files("other", 10))
		s.Repo.Push(s.Writer, "release/3", orphan)
		s.Landed(orphan, landed.Bypassed, "10 files")
	})
}

func TestAnotherDefaultBranchBringsItsCommitsAsOnePush(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, s *story) {
		s.Repo.Push(s.Writer, "develop", s.Repo.Tip("main"))
		s.pushChain(s.Writer, "develop", "a", 6)
		tip := s.pushChain(s.Writer, "develop", "b", 6)
		s.WaitSweep()
		s.Repo.SetDefaultBranch(s.Admin, "develop")
		time.Sleep(time.Second)
		if s.Landed(tip, landed.Bypassed, "12 files"); len(s.Bypasses()) != 1 {
			t.Errorf("got %+v", s.Bypasses())
		}

		// A rename lands nothing.
		s.Repo.Push(s.Admin, "trunk", tip)
		s.Repo.SetDefaultBranch(s.Admin, "trunk")
		s.Repo.DeleteBranch(s.Admin, "develop")
		s.WaitSweep()
		if c := s.Landed(s.PushTo("trunk", files("c", 1)), landed.Clear); c.Branch != "trunk" || len(s.Account()) != 14 {
			t.Errorf("got %+v", s.Account())
		}
	})
}

func TestWhatCameBeforeTheBotIsUnknown(t *testing.T) {
	on(t, fakeforge.Gitea, nil, func(t *testing.T, s *story) {
		s.Repo = s.Forge.NewRepo(nil)
		s.pushChain(s.Admin, "main", "old", 1200)
		s.Repo.Hook(s.hook)
		s.PushTo("main", files("src", 16)) // the bot's first word of the repository
		time.Sleep(time.Second)
		if s.AccountIs(append(times(1201, landed.Unknown), landed.Bypassed)...); len(s.Bypasses()) != 1 {
			t.Errorf("got %+v", s.Bypasses())
		}
	})
}

func TestACrashAtAnyWriteLosesAndDoublesNothing(t *testing.T) {
	for _, after := range []bool{false, true} {
		for crashed, n := true, 0; crashed; n++ {
			on(t, fakeforge.Gitea, nil, func(t *testing.T, s *story) {
				s.whileDown(func() {
					s.pushChain(s.Admin, "main", "a", 10)
					s.Open(files("b", 1)).Land()
				})
				left := n
				s.Inject(func(c call) fault {
					if c.Method != "store.Commit" {
						return fault{}
					}
					left--
					return fault{Crash: left == -1, After: after, Restart: time.Second}
				})
				time.Sleep(time.Minute)
				s.Inject(nil)
				crashed = left < 0
				if s.AccountIs(slices.Concat(times(1, landed.Unknown), times(10, landed.Bypassed), times(1, landed.Clear))...); len(s.Bypasses()) != 1 {
					t.Errorf("after a crash at write %d: %+v", n, s.Bypasses())
				}
			})
		}
	}
}

func TestAFailureShowsAndHoldsTheAccountUpOnlyForAWhile(t *testing.T) {
	on(t, fakeforge.GitHub, nil, func(t *testing.T, s *story) {
		s.Account()
		s.Repo.Refuse("MergedPull", forge.ErrForbidden)
		tip := s.PushTo("main", files("a", 1))
		time.Sleep(time.Hour)
		if page := s.reach(true); page.Complete || len(page.Commits) != 1 || page.Problem != "asking which pull request was merged: the forge doesn't allow it" {
			t.Errorf("got %+v", page)
		}
		time.Sleep(6 * time.Hour)
		s.Landed(tip, landed.Bypassed, "could not be judged")
	})
}

func TestAnIdleSweepOnlyListsTheBranches(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, s *story) {
		s.PushTo("main", files("a", 1))
		s.Account()
		before := s.reach(false).Through
		calls := map[string]int{}
		s.Inject(func(c call) fault { calls[c.Method]++; return fault{} })
		s.WaitSweep()
		s.Inject(nil)
		if calls["Branches"] != 1 || calls["Repo"]+calls["ListPulls"] != 1 || calls["Fetch"]+calls["Pushes"]+calls["MergedPull"] > 0 || !s.reach(false).Through.After(before) {
			t.Errorf("the calls were %v", calls)
		}
	})
}

func TestAnEditOfTheBaseIsJudgedUnderTheBaseBeforeIt(t *testing.T) {
	underBase(t, "threshold: 3\napprovers: [maintainer]", nil, func(_ *testing.T, s *story, base baseRepo) {
		s.Landed(s.PushTo("main", files("src", 3)), landed.Bypassed, "base policy")

		s.Repo = base.Repo
		pull := s.Open(baseFile("threshold: 3", "approvers: [second]"))
		pull.Approve(s.Maintainer)
		s.Account()
		s.Landed(pull.Land(), landed.Approved)
	})
}
