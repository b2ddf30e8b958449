package forgetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"humangate/gate"
)

const (
	readRepo   = "GET /repos/{repo}"
	postStatus = "POST /repos/{repo}/statuses/{head}"
	aStatus    = `{"state": "success"}`
)

func TestAnETagOfTheStandInEndsWithItsTokenAndWithAnyPush(t *testing.T) {
	t.Parallel()
	const readPull = "GET /repos/{repo}/pulls/1"
	s := newRESTScene(t, ownGitHub(t, GitHubOptions{}))
	s.ResetRequests()
	tag := s.want(http.StatusOK, s.bot, readPull, "").header.Get("ETag")
	s.want(http.StatusNotModified, s.bot, readPull, "", "If-None-Match", tag)
	s.want(http.StatusOK, s.Reader.Token, readPull, "", "If-None-Match", tag)
	s.Import(t, s.Agent, GitHubCommit{Branch: "unrelated", Files: map[string]string{"b": "1\n"}})
	s.want(http.StatusOK, s.bot, readPull, "", "If-None-Match", tag)
	s.ExpireTokens()
	s.want(http.StatusUnauthorized, s.bot, readPull, "")
	wantSame(t, "paid calls", len(slices.DeleteFunc(s.Requests(), func(r GitHubRequest) bool { return !r.Paid() })), 2)
}

func TestTheStandInHasGitHubsRateLimits(t *testing.T) {
	t.Parallel()
	s := newRESTScene(t, ownGitHub(t, GitHubOptions{}))
	first := s.want(http.StatusOK, s.bot, readRepo, "")
	again := s.want(http.StatusNotModified, s.bot, readRepo, "", "If-None-Match", first.header.Get("ETag"))
	wantSame(t, "calls left after a 200 and a 304", again.header.Get("X-RateLimit-Remaining"), "4999")

	for range 80 {
		s.want(http.StatusCreated, s.bot, postStatus, aStatus)
	}
	if s.want(http.StatusForbidden, s.bot, postStatus, aStatus).header.Get("Retry-After") == "" {
		t.Error("the 81st write of a minute doesn't say when to try again")
	}
	s.want(http.StatusOK, s.bot, readRepo, "")
	s.want(http.StatusCreated, s.Writer.Token, postStatus, aStatus)

	held := s.Inject(GitHubFault{Hold: true, Times: 100})
	var running sync.WaitGroup
	for range 100 {
		running.Go(func() {
			if _, err := s.send(s.bot, readRepo, ""); err != nil {
				t.Error(err)
			}
		})
	}
	wantSame(t, "a hundred calls in flight", Poll(func() bool { return held.Hits() == 100 }), true)
	s.want(http.StatusForbidden, s.bot, readRepo, "")
	held.Clear()
	running.Wait()

	s.SetRateLimits(false)
	wantSame(t, "the header with limits off", s.want(http.StatusCreated, s.bot, postStatus, aStatus).header.Get("X-RateLimit-Limit"), "")
}

func TestFaultsStrikeAsAskedAndAreLogged(t *testing.T) {
	t.Parallel()
	g := ownGitHub(t, GitHubOptions{NoRateLimits: true})
	s, other := newRESTScene(t, g), newRESTScene(t, g)
	for after, statuses := range []int{0, 1} {
		s.Inject(GitHubFault{Times: 1, Status: http.StatusBadGateway, After: after == 1})
		other.want(http.StatusOK, other.bot, readRepo, "")
		s.want(http.StatusOK, s.Writer.Token, readRepo, "")
		s.want(http.StatusBadGateway, s.bot, postStatus, aStatus)
		wantSame(t, "statuses after the 502", len(s.Statuses(t, s.head)), statuses)
	}

	aFifth := func() (struck []int) {
		defer s.Inject(GitHubFault{Fraction: 0.2, Seed: 7, Status: http.StatusBadGateway}).Clear()
		for i := range 100 {
			reply, err := s.send(s.bot, readRepo, "")
			if noError(t, err); reply.status == http.StatusBadGateway {
				struck = append(struck, i)
			}
		}
		return struck
	}
	if struck := aFifth(); len(struck) < 10 || len(struck) > 30 || !slices.Equal(struck, aFifth()) {
		t.Errorf("want about 20, and the same again; got %v", struck)
	}

	const delay = 30 * time.Millisecond
	s.ResetRequests()
	s.SetDelay(delay)
	s.want(http.StatusCreated, s.bot, postStatus, aStatus)
	Clone(t, s.GitHubRepo, Account{Person: gate.Person{Login: "x-access-token"}, Token: s.bot})
	var log []string
	next := time.Now()
	for _, req := range slices.Backward(s.Requests()) {
		if next.Sub(req.At) < delay {
			t.Errorf("%s was not delayed", req.Route)
		}
		log, next = slices.Insert(log, 0, fmt.Sprint(req.Route, " ", req.Git, " ", req.Status)), req.At
	}
	wantSame(t, "the log", log, []string{
		"POST /repos/{owner}/{repo}/statuses/{sha} false 201",
		GitHubGitAdvertise + " true 200", GitHubGitListRefs + " true 200", GitHubGitFetch + " true 200",
	})
}

func TestDeliveriesAreHeldDroppedAndSentOnce(t *testing.T) {
	t.Parallel()
	s := newRESTScene(t, ownGitHub(t, GitHubOptions{}))
	const senders, pulls = 16, 40
	var arrived atomic.Int32
	full := make(chan struct{})
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if arrived.Add(1) == senders {
			close(full)
		}
		<-full
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(receiver.Close)
	s.Hook(t, receiver.URL, false)
	s.DropDeliveries(func(d GitHubDelivery) bool { return d.Event == "push" })
	s.HoldDeliveries(nil)
	var commits []GitHubCommit
	for i := range pulls {
		commits = append(commits, GitHubCommit{Branch: fmt.Sprint("b", i), Files: map[string]string{"a": fmt.Sprint(i)}})
	}
	s.Import(t, s.Agent, commits...)
	for _, c := range commits {
		s.Open(t, s.Agent, c.Branch, "main")
	}
	s.SettleDeliveries()
	wantSame(t, "arrived while held", arrived.Load(), 0)

	s.ReleaseDeliveries()
	s.SettleDeliveries()
	fates := map[string]int{}
	for _, d := range s.Deliveries() {
		fates[fmt.Sprint(d.Event, " ", d.Fate, " ", d.Status, " ", d.Latency > 0)]++
	}
	wantSame(t, "the deliveries", fates, map[string]int{"push dropped 0 false": pulls, "pull_request sent 503 true": pulls})
	wantSame(t, "attempts, though each failed", arrived.Load(), pulls)
	wantSame(t, "a redelivery by hand", s.Deliver(t, s.Deliveries()[0].ID).Status, http.StatusServiceUnavailable)
}
