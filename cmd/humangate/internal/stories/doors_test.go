package stories

import (
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

// pushBranch has the admin point a branch at a commit that the forge has.
func pushBranch(t *testing.T, s *rig.Story, branch, commit string) {
	t.Helper()
	s.Work.Git(t, "fetch", "--quiet", "origin")
	s.Work.PushTo(t, s.Repo.CloneURL(s.Admin), commit+":refs/heads/"+branch)
}

func TestGreenForOneTargetIsWorthNothingOnAnother(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, rig.PolicyFile("branches: [main, release, Release]"))
		pushBranch(t, s, "release", "origin/main")
		pushBranch(t, s, "Release", "origin/main")
		s.Repo.Protect(t, "Release", "humangate/~release")
		s.Advance("release", rig.Files("ahead", 12))

		// One file into release is thirteen into main.
		pull := s.OpenInto("release", rig.Files("notes", 1))
		head, intoRelease := pull.Head(), s.Pull(pull.Number)
		pull.WaitSignal(gate.Success)

		// The same commit into a branch whose name differs only in case.
		capital := s.Pull(s.Repo.Open(t, s.Agent, pull.Branch, "Release"))
		capital.Context = "humangate/~release"
		capital.WaitSignal(gate.Failure)
		capital.Blocked()
		intoRelease.WaitSignal(gate.Success)
		s.Repo.Close(t, s.Agent, capital.Number)

		// A retarget: the green stays behind, and is taken back.
		s.Repo.Retarget(t, s.Agent, pull.Number, "main")
		pull.Context = "humangate"
		pull.Blocked()
		intoRelease.WaitSignalOn(head, gate.Pending)
		approved := pull.Approve(s.Maintainer)
		pull.WaitSignal(gate.Success)

		// The approval doesn't follow to another target, though the change is the same.
		s.Repo.Retarget(t, s.Agent, pull.Number, "Release")
		if card := pull.WaitNewGate(approved); card.DiffSHA256 != approved.DiffSHA256 {
			t.Errorf("the hash is %s, and was %s", card.DiffSHA256, approved.DiffSHA256)
		}
		pull.WaitSignalOn(head, gate.Pending)
		says(t, pull.Refused(s.Maintainer, "/approve "+approved.Digest), "not the open gate's")
		capital.NeverGreenOn(head)

		// The target is force-pushed under a green pull request, which hears nothing of it.
		s.Repo.Retarget(t, s.Agent, pull.Number, "release")
		intoRelease.WaitSignal(gate.Success)
		pushBranch(t, s, "release", "origin/main")
		says(t, intoRelease.WaitSignal(gate.Failure).Description, "13 files")
	})
}

func TestAStackIsJudgedWhenTheForgeRetargetsIt(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		lower := s.Open(rig.Files("notes", 1))
		upper := s.OpenInto(lower.Branch, rig.Files("src", 12))
		lower.WaitSignal(gate.Success)
		if !lower.Merge(s.Agent) {
			t.Fatal("a clear pull request was not merged")
		}
		if statuses := s.Repo.Statuses(t, upper.Head()); len(statuses) > 0 {
			t.Fatalf("a pull request into an ungated branch has %+v", statuses)
		}

		s.Repo.DeleteBranch(t, s.Agent, lower.Branch)
		upper.Context = "humangate"
		says(t, upper.WaitSignal(gate.Failure).Description, "12 files")
		upper.Blocked()

		// The default branch moves under a green pull request, and brings a stricter policy.
		small := s.Open(rig.Files("docs", 3))
		small.WaitSignal(gate.Success)
		s.Advance("main", rig.PolicyFile("threshold: 3"))
		small.WaitSignal(gate.Failure)
	})
}

func TestNoEarlierGreenCanBeReused(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)

		// Close, push, reopen.
		pull := s.Open(rig.Files("notes", 1))
		small := pull.Head()
		pull.WaitSignal(gate.Success)
		s.Repo.Close(t, s.Agent, pull.Number)
		pull.WaitSignalOn(small, gate.Pending)
		mass := pull.Push(rig.Files("src", 12))
		s.Repo.Reopen(t, s.Agent, pull.Number)
		pull.WaitSignalOn(mass, gate.Failure)
		pull.Blocked()

		// Closing ends an approval, however soon the pull request is open again.
		first := pull.Approve(s.Maintainer)
		s.Repo.Close(t, s.Agent, pull.Number)
		s.Repo.Reopen(t, s.Agent, pull.Number)
		pull.WaitNewGate(first)

		// A force-push back finds no green, even with no bot to see it.
		second := pull.Approve(s.Maintainer)
		pull.Push(map[string]string{"src/file-01.txt": "other\n"})
		third := pull.WaitNewGate(second)
		pull.WaitSignalOn(mass, gate.Pending)
		s.Bot.Stop()
		pull.ForcePush(mass)
		pull.Blocked()
		s.Bot.Start()
		if card := pull.WaitNewGate(third); card.Digest == second.Digest || card.DiffSHA256 != second.DiffSHA256 {
			t.Errorf("the same content has the gate %+v, and had %+v", card, second)
		}
		says(t, pull.Refused(s.Maintainer, "/approve "+second.Digest), "not the open gate's")
	})
}

func TestRightsAndNamesAreThoseOfNow(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil)
		leaver, author := host.NewAccount(t), host.NewAccount(t)
		s.Repo.SetRole(t, leaver, gate.RoleMaintain)
		s.Repo.SetRole(t, author, gate.RoleMaintain)
		pull := s.Pull(s.Repo.Open(t, author, s.Branch("main", rig.Files("src", 12)), "main"))

		// An approver whose right the bot has just seen loses it.
		first := pull.WaitState("waiting")
		pull.Accepted(leaver, "/gate")
		card := pull.WaitNewGate(first)
		s.Repo.SetRole(t, leaver, gate.RoleWrite)
		says(t, pull.Refused(leaver, "/approve "+card.Digest), "not an approver")

		// An author is the author under any name.
		says(t, pull.Refused(host.RenameAccount(t, author), "/approve "+card.Digest), "you are the author")
		if hub, ok := s.Repo.(*forgetest.GitHubRepo); ok {
			if accepted, _ := pull.WaitAnswer(hub.CommentViaApp(t, s.Maintainer, pull.Number, "/approve "+card.Digest)); accepted {
				t.Fatal("an app approved for a person")
			}
		}
		pull.NeverGreen()

		// The gate outlives a rename and a transfer of its repository.
		s.Repo.Rename(t)
		pull.Accepted(s.Maintainer, "/approve "+card.Digest)
		pull.WaitSignal(gate.Success)
		s.Repo.Transfer(t)
		pull.Push(rig.Files("work", 1))
		says(t, pull.WaitSignal(gate.Success).URL, s.Repo.Ref().FullName())
		if now := pull.WaitState("approved"); now.GateID != card.GateID {
			t.Errorf("the gate is %s, and was %s", now.GateID, card.GateID)
		}
		pull.Accepted(s.Second, "/deny")
		pull.WaitSignal(gate.Failure)
	})
}

// The push can't find the pull request in the store, and its first look has the old tip.
func TestATargetThatMovesDuringTheFirstLookIsNotMissed(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)
	root := s.Work.Git(t, "rev-parse", "origin/main")
	s.Advance("main", rig.Files("ahead", 12))
	s.Hub.SettleDeliveries()
	s.WaitCalls(1, rig.On(rig.ListGroups)) // the first sweep is over

	s.Hub.ResetRequests()
	slow := s.Hub.Inject(forgetest.GitHubFault{Match: rig.On(rig.ReadPull), Hold: true})
	pull := s.Add(rig.Files("notes", 1))
	s.WaitCalls(1, rig.On(forgetest.GitHubGitListRefs))
	pushBranch(t, s.Story, "main", root)
	s.Hub.SettleDeliveries()
	rig.Until(t, "the push to be dealt with", func() bool { return s.Bot.Metric("queue_depth") == 0 })
	slow.Clear()
	says(t, pull.WaitSignal(gate.Failure).Description, "13 files")
}
