package stories

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestWithOnlyTheBotAllowedToMergeAForgedGreenIsUseless(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.Gitea(t), nil)
	repo, relay := s.Repo.(*forgetest.GiteaRepo), s.Relay()
	repo.AllowMerge(t, "main", s.Cast.Bot)
	repo.SetMergeStyle(t, "squash")
	pull := s.Open(rig.Files("src", 12))
	pull.WaitState("waiting")
	s.WaitSwept()
	pull.Rejudge()

	// The bot doesn't hear of the forgery, and so Gitea shows green.
	relay.To()
	repo.PostStatus(t, s.Agent, pull.Head(), "humangate", gate.Success)
	relay.Wait(`"state": "success"`)
	relay.To(s.Bot)
	pull.Blocked()
	says(t, pull.Refused(s.Agent, "/merge"), "not green")

	// Nor does it hear of a push after the approval.
	pull.Approve(s.Maintainer)
	says(t, pull.Refused(s.Reader, "/merge"), "write access")
	relay.To()
	pull.Push(map[string]string{"src/file-01.txt": "slipped in\n"})
	relay.Wait(`"synchronized"`)
	relay.To(s.Bot)
	says(t, pull.Refused(s.Agent, "/merge"), "not green")

	// A twin that waits keeps it back as well.
	pull.Approve(s.Maintainer)
	twin := openTwin(t, s, pull)
	twin.WaitState("waiting")
	says(t, pull.Refused(s.Agent, "/merge"), "shares this commit")
	repo.Close(t, s.Agent, twin.Number)
	pull.WaitSignal(gate.Success)

	pull.Accepted(s.Agent, "/merge")
	pull.WaitState("merged")
	s.Work.Git(t, "fetch", "--quiet", "origin")
	if added := s.Work.Git(t, "rev-list", "--count", "origin/main"); added != "2" {
		t.Errorf("main has %s commits, and not the first and a squash", added)
	}
	if diff := s.Work.Git(t, "diff", "--stat", "origin/main", pull.Branch); diff != "" {
		t.Errorf("main differs from the approved head:\n%s", diff)
	}

	// What the forge itself declines is passed on.
	draft := s.OpenDraft(rig.Files("notes", 1))
	draft.WaitSignal(gate.Success)
	says(t, draft.Refused(s.Agent, "/merge"), "it is a draft")
}

func TestMergesThatAreAskedForTogetherTakeTurns(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.Gitea(t), nil)
	var pulls []*rig.Pull
	for i := range 3 {
		pulls = append(pulls, s.Open(rig.Files(fmt.Sprint("part-", i), 1)))
	}
	var commands []int64
	for _, pull := range pulls {
		commands = append(commands, pull.Say(s.Agent, "/merge"))
	}
	for i, pull := range pulls {
		if accepted, reply := pull.WaitAnswer(commands[i]); !accepted || !s.Repo.Pull(t, pull.Number).Merged {
			t.Errorf("#%d is not merged: %s", pull.Number, reply)
		}
	}
}

// meddler sees a request of the bot's before Gitea does, and reports whether it is to fail.
type meddler func(*http.Request) (fail bool)

// behindProxy starts a story on Gitea, with a way to meddle with the bot's requests.
func behindProxy(t *testing.T, files map[string]string) (s *rig.Story, meddle func(meddler)) {
	t.Helper()
	host := rig.Gitea(t)
	gitea, err := url.Parse(host.URL())
	if err != nil {
		t.Fatal(err)
	}
	var current atomic.Pointer[meddler]
	forward := httputil.NewSingleHostReverseProxy(gitea)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fails := current.Load(); fails != nil && *fails != nil && (*fails)(r) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return rig.NewStory(t, host, files, "HUMANGATE_GITEA_URL="+proxy.URL), func(m meddler) { current.Store(&m) }
}

func TestAMergeYieldsToWhatHappensWhileItIsChecked(t *testing.T) {
	t.Parallel()
	s, meddle := behindProxy(t, rig.PolicyFile("branches: [main, release]"))
	pushBranch(t, s, "release", "origin/main")
	relay := s.Relay()
	pull := s.Open(rig.Files("notes", 1))

	// The bot is stopped as it reads the pull request for the second time: after
	// the verdict, and before the merge.
	yields := func(words string, meanwhile func()) {
		t.Helper()
		pull.WaitSignal(gate.Success)
		pull.Rejudge()
		var reads atomic.Int32
		goOn := make(chan struct{})
		meddle(func(r *http.Request) bool {
			if strings.HasSuffix(r.URL.Path, "/pulls/1") && reads.Add(1) == 2 {
				select {
				case <-goOn:
				case <-r.Context().Done():
				}
			}
			return false
		})
		merge := pull.Say(s.Agent, "/merge")
		rig.Until(t, "the bot's second read", func() bool { return reads.Load() >= 2 })
		meanwhile()
		close(goOn)
		accepted, reply := pull.WaitAnswer(merge)
		if accepted || s.Repo.Pull(t, pull.Number).Merged {
			t.Fatal("the bot merged all the same")
		}
		says(t, reply, words)
	}
	yields("has changed", func() {
		relay.To() // so only the second read can tell
		s.Repo.Retarget(t, s.Agent, pull.Number, "release")
		relay.Wait(`"edited"`)
		relay.To(s.Bot)
	})
	pull.Context = "humangate/release"
	pull.Rejudge()

	// The bot dies with a merge in hand, and the run that finds a retarget fails before it can answer.
	meddle(func(r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/merge") || r.Method == http.MethodPost && strings.Contains(r.URL.Path, "/statuses/")
	})
	command := pull.Say(s.Agent, "/merge")
	s.Bot.WaitLog("answering a command")
	s.Bot.Kill()
	s.Repo.Retarget(t, s.Agent, pull.Number, "main")
	s.Bot.Start()
	s.Bot.WaitLog("posting the status")
	meddle(nil)
	if accepted, _ := pull.WaitAnswer(command); accepted || s.Repo.Pull(t, pull.Number).Merged {
		t.Fatal("the bot merged into a branch that nobody had asked for")
	}
	pull.Context = "humangate"

	yields("/merge", func() {
		pull.Say(s.Maintainer, "/deny not today")
		relay.Wait("not today")
	})
	pull.WaitState("denied")
}

func TestAMergeThatKeepsFailingIsGivenUp(t *testing.T) {
	t.Parallel()
	s, meddle := behindProxy(t, nil)
	meddle(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/merge") })
	pull := s.Open(rig.Files("notes", 1))
	says(t, pull.Refused(s.Agent, "/merge"), "keeps failing", "502")
	meddle(nil)
	pull.Rejudge()
	pull.Rejudge() // the run that answered the first has ended
	if s.Repo.Pull(t, pull.Number).Merged {
		t.Fatal("the bot merged after it had said that it would not")
	}
}
