package stories

import (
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
	says(t, draft.Refused(s.Agent, "/merge"), "the forge declined")
}

func TestAMergeYieldsToWhatHappensWhileItIsChecked(t *testing.T) {
	t.Parallel()
	host := rig.Gitea(t)
	gitea, err := url.Parse(host.URL())
	if err != nil {
		t.Fatal(err)
	}
	// The bot reaches Gitea through a proxy, which can stop it as it reads the
	// pull request for the second time: after the verdict, and before the merge.
	var readsLeft atomic.Int32
	stopped, goOn := make(chan struct{}, 1), make(chan struct{}, 1)
	forward := httputil.NewSingleHostReverseProxy(gitea)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/pulls/1") && readsLeft.Add(-1) == 0 {
			stopped <- struct{}{}
			select {
			case <-goOn:
			case <-r.Context().Done():
			}
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)

	s := rig.NewStory(t, host, nil, "HUMANGATE_GITEA_URL="+proxy.URL)
	relay := s.Relay()
	pull := s.Open(rig.Files("notes", 1))
	pull.WaitSignal(gate.Success)
	pull.Rejudge()
	readsLeft.Store(2)
	merge := pull.Say(s.Agent, "/merge")
	rig.Until(t, "the bot's second read", func() bool { return len(stopped) > 0 })
	pull.Say(s.Maintainer, "/deny not today")
	relay.Wait("not today")
	goOn <- struct{}{}

	if accepted, _ := pull.WaitAnswer(merge); accepted || s.Repo.Pull(t, pull.Number).Merged {
		t.Fatal("the bot merged after it had acknowledged a denial")
	}
	pull.WaitState("denied")
}
