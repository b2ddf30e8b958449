package stories

import (
	"fmt"
	"net/http"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestTwoReplicasShareTheWorkAndDoNoneTwice(t *testing.T) {
	t.Parallel()
	redis := rig.StartRedis(t)
	s := rig.NewStandIn(t, nil, redis.Env(), "HUMANGATE_WORKERS=1")
	other := rig.StartBot(t, s.Host, redis.Env(), "HUMANGATE_WORKERS=1")
	s.Relay().To(s.Bot, other)

	// While one replica's only worker hangs, the rest is the other's.
	hang := s.Hub.Inject(forgetest.GitHubFault{Match: rig.On(rig.PostComment), Hold: true, Times: 1})
	pulls := []*rig.Pull{s.Add(rig.Files("first", 12))}
	s.WaitStruck(hang)
	for i := range 5 {
		pulls = append(pulls, s.Add(rig.Files(fmt.Sprint("src", i), 12)))
	}
	pulls[1].WaitState("waiting")
	hang.Clear()
	for _, pull := range pulls {
		pull.Approve(s.Maintainer)
		if statuses := s.Hub.Statuses(t, pull.Head()); len(statuses) != 2 {
			t.Errorf("#%d has other statuses than one red and one green: %+v", pull.Number, statuses)
		}
	}
	one, two := s.Bot.Metric("gates_total", `outcome="opened"`), other.Metric("gates_total", `outcome="opened"`)
	if one == 0 || two == 0 || int(one+two) != len(pulls) {
		t.Errorf("the replicas opened %v and %v of %d gates", one, two, len(pulls))
	}
}

func TestAStalledReplicaDoesNotOverwriteANewerVerdict(t *testing.T) {
	t.Parallel()
	redis := rig.StartRedis(t)
	s := rig.NewStandIn(t, nil, redis.Env())
	relay := s.Relay()
	reading, posting := s.Add(rig.Files("a", 12)), s.Add(rig.Files("b", 12))
	digests := []string{reading.WaitState("waiting").Digest, posting.WaitState("waiting").Digest}

	// One job stalls with an approval in hand, and one with its green on the way.
	read := s.Hub.Inject(forgetest.GitHubFault{Match: rig.On(rig.ReadRole), After: true, Hold: true, Times: 1})
	reading.Say(s.Maintainer, "/approve "+digests[0])
	s.WaitStruck(read)
	post := s.Hub.Inject(forgetest.GitHubFault{Match: rig.On(rig.PostStatus), Hold: true, Times: 1})
	posting.Say(s.Maintainer, "/approve "+digests[1])
	s.WaitStruck(post)
	s.Hub.SettleDeliveries()
	s.Bot.Pause()

	relay.To(rig.StartBot(t, s.Host, redis.Env()))
	reading.Say(s.Second, "/deny")
	posting.Say(s.Second, "/deny")
	posting.WaitState("denied")

	// The green lands, and is put right while its sender is still frozen.
	before := len(s.Hub.Statuses(t, posting.Head()))
	post.Clear()
	rig.Until(t, "the late green", func() bool { return len(s.Hub.Statuses(t, posting.Head())) > before })
	says(t, posting.WaitSignal(gate.Failure).Description, "Denied")

	card := reading.WaitState("denied")
	read.Clear()
	s.Bot.Resume()
	s.Bot.WaitLog("a job failed")
	s.Bot.Stop()
	reading.Keeps(card)
	for _, pull := range []*rig.Pull{reading, posting} {
		pull.WaitState("denied")
		says(t, pull.Status().Description, "Denied")
	}
}

func TestARedisRestartIsRiddenOutAndAnEmptiedOneFailsClosed(t *testing.T) {
	t.Parallel()
	redis := rig.StartRedis(t)
	s := rig.NewStandIn(t, nil, redis.Env())
	mass, small := s.Add(rig.Files("src", 12)), s.Add(rig.Files("notes", 1))
	card := mass.WaitState("waiting")
	small.Refused(s.Reader, "/deny")
	small.Accepted(s.Maintainer, "/deny")
	held, shrunk := s.Add(rig.Files("held", 1)), s.Add(rig.Files("shrunk", 12))
	held.WaitSignal(gate.Success)
	s.Hub.PostStatus(t, s.Writer, held.Head(), "humangate", gate.Success)
	heldCard := held.WaitState("waiting")
	shrunk.WaitState("waiting")
	s.Hub.Import(t, s.Agent, forgetest.GitHubCommit{Branch: shrunk.Branch, From: "main", Files: rig.Files("shrunk", 1)})
	shrunk.WaitState("clear")

	// Redis dies between a command's acknowledgement and its decision.
	slow := s.Hub.Inject(forgetest.GitHubFault{Match: rig.On(rig.ReadRole), Hold: true})
	approve := mass.Say(s.Maintainer, "/approve "+card.Digest)
	s.WaitStruck(slow)
	acknowledged(t, s)
	redis.Kill()
	slow.Clear()
	if code := s.Hub.Deliver(t, s.Hub.Deliveries()[0].ID).Status; code != http.StatusServiceUnavailable {
		t.Errorf("a delivery got %d while the store was down", code)
	}
	for path, want := range map[string]int{"/healthz": http.StatusOK, "/metrics": http.StatusOK, "/readyz": http.StatusServiceUnavailable} {
		if code, _ := s.Bot.Get(path); code != want {
			t.Errorf("%s is %d while the store is down, not %d", path, code, want)
		}
	}
	mass.NeverGreen()
	redis.Start()
	if accepted, reply := mass.WaitAnswer(approve); !accepted {
		t.Fatalf("the approval was refused: %s", reply)
	}
	mass.WaitSignal(gate.Success)

	// The first that the bot then hears is a push to the denied pull request.
	redis.Flush()
	sweep := s.Hub.Inject(forgetest.GitHubFault{Match: rig.On(rig.ListPulls), Hold: true})
	s.Amend(small, rig.Files("more", 1))
	small.WaitSignal(gate.Failure)
	sweep.Clear()
	if again := mass.WaitNewGate(card); again.ID != card.ID {
		t.Errorf("the card is %d, and was %d", again.ID, card.ID)
	}
	mass.WaitSignal(gate.Failure)
	says(t, mass.Refused(s.Maintainer, "/approve "+card.Digest), "not the open gate's")
	small.WaitState("denied")
	small.NeverGreen()
	says(t, held.WaitNewGate(heldCard).Body, "emptied the bot's store")
	shrunk.Keeps(shrunk.WaitState("clear"))
	if replies := small.Replies(); len(replies) != 1 {
		t.Errorf("an old command was answered again: %+v", replies)
	}
}
