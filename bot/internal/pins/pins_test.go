package pins

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/internal/forgetest/fakeforge"
)

const site, forgeSite = "https://actions.invalid", "https://forge.invalid"

// sitesOf returns the sites of a forge whose actions are on itself, or elsewhere.
func sitesOf(isForge bool) Sites {
	return Sites{Forge: lo.Ternary(isForge, site, forgeSite), Actions: site}
}

var (
	released, forked = strings.Repeat("a", 40), strings.Repeat("b", 40)

	errDown = errors.New("dial actions.invalid: refused")
	errHang = errors.New("the site never answers")
)

// scene is a checker whose site gives every tag the same answer.
type scene struct {
	*bottest.Scene
	*Checker
	commit  string
	failure error
	asked   []forge.Remote
}

func inScene(t *testing.T, at Sites, tell func(*testing.T, *scene)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &scene{Scene: bottest.New(t, fakeforge.Gitea), commit: released}
		s.Checker = New(s.Forge, at, func(ctx context.Context, at forge.Remote, _ string) (string, error) {
			if s.asked = append(s.asked, at); errors.Is(s.failure, errHang) {
				<-ctx.Done()
				return "", ctx.Err()
			}
			return s.commit, s.failure
		}, s.Store, bottest.Log)
		tell(t, s)
	})
}

// expect confirms a commit in a round of its own, and returns how long until the next try, or 0.
func (s *scene) expect(t *testing.T, commit string, want error, lookups int) time.Duration {
	t.Helper()
	before, round := len(s.asked), s.Begin(s.Known.Repo)
	got := round.Confirm(t.Context(), "acme/setup", "v2", commit)
	retryAt, err := round.End()
	if !errors.Is(got, want) || err != nil || len(s.asked)-before != lookups {
		t.Fatalf("got %v and %v in %d lookups; want %v in %d", got, err, len(s.asked)-before, want, lookups)
	}
	return max(time.Until(retryAt), 0)
}

func TestWhatEachAnswerComesTo(t *testing.T) {
	for name, c := range map[string]struct {
		isForge bool
		failure error
		want    error
		retry   time.Duration
	}{
		"another commit":           {want: errElsewhere},
		"no such tag":              {failure: forge.ErrNotFound, want: errNoTag},
		"a private repository":     {failure: forge.ErrForbidden, want: errNoTag},
		"too many tags":            {failure: git.ErrTooLarge, want: errTooMany},
		"a token that has expired": {isForge: true, failure: forge.ErrForbidden, want: errNoAnswer, retry: firstRetry},
		"an outage":                {failure: errDown, want: errNoAnswer, retry: firstRetry},
		"a hang":                   {failure: errHang, want: errNoAnswer, retry: firstRetry},
		"a rate limit":             {failure: &forge.LimitedError{Until: time.Date(2000, 1, 1, 1, 0, 0, 0, time.UTC)}, want: errNoAnswer, retry: time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			inScene(t, sitesOf(c.isForge), func(t *testing.T, s *scene) {
				s.failure = c.failure
				retry := s.expect(t, forked, c.want, 1)
				if retry != c.retry {
					t.Errorf("it is tried again in %s", retry)
				}
				s.commit, s.failure = forked, nil
				s.expect(t, forked, c.want, 0)
				if retry == 0 {
					retry = doubtFor
				}
				time.Sleep(retry)
				s.expect(t, forked, nil, 1)
			})
		})
	}
}

func TestAConfirmationOutlastsAnOutageButNotAWithdrawal(t *testing.T) {
	inScene(t, sitesOf(false), func(t *testing.T, s *scene) {
		s.expect(t, strings.ToUpper(released), nil, 1)
		s.expect(t, forked, errElsewhere, 1)
		s.expect(t, released, nil, 0)

		time.Sleep(trustFor)
		s.failure = errDown
		s.expect(t, released, nil, 1)
		s.expect(t, released, nil, 0)

		time.Sleep(time.Hour)
		s.failure = forge.ErrNotFound
		s.expect(t, released, errNoTag, 1)
		time.Sleep(time.Hour)
		s.failure = errDown
		s.expect(t, released, errNoAnswer, 1)
	})
}

func TestAConfirmationIsForOneRepositoryAndOneSite(t *testing.T) {
	inScene(t, sitesOf(false), func(t *testing.T, s *scene) {
		s.expect(t, released, nil, 1)
		s.Known.Repo.ID++
		s.expect(t, released, nil, 1)
		s.sites.Actions += "/other"
		s.expect(t, released, nil, 1)
	})
}

func TestTriesSlowDownInAnOutage(t *testing.T) {
	inScene(t, sitesOf(false), func(t *testing.T, s *scene) {
		s.failure = errDown
		var wait time.Duration
		for range 40 {
			wait = s.expect(t, released, errNoAnswer, 1)
			time.Sleep(wait)
		}
		if wait != slowestRetry {
			t.Errorf("the last wait was %s", wait)
		}
	})
}

func TestAllLookupsOfARoundShareOneTimeout(t *testing.T) {
	inScene(t, sitesOf(false), func(t *testing.T, s *scene) {
		s.failure = errHang
		began, round := time.Now(), s.Begin(s.Known.Repo)
		for n := range 5 {
			_ = round.Confirm(t.Context(), "acme/setup", fmt.Sprint("v", n), released)
		}
		if took := time.Since(began); took != timeout {
			t.Errorf("they took %s", took)
		}
	})
}

func TestOnlyTheForgeSeesTheToken(t *testing.T) {
	for _, isForge := range []bool{false, true} {
		inScene(t, sitesOf(isForge), func(t *testing.T, s *scene) {
			s.expect(t, released, nil, 1)
			if at := s.asked[0]; at.URL != site+"/acme/setup.git" || (at.Password != "") != isForge {
				t.Errorf("with isForge %t it asked %+v", isForge, at)
			}
		})
	}
}

func TestAReusableWorkflowIsLookedUpOnTheForge(t *testing.T) {
	for _, actions := range []string{site, ""} {
		inScene(t, Sites{Forge: forgeSite, Actions: actions}, func(t *testing.T, s *scene) {
			round := s.Begin(s.Known.Repo)
			_ = round.Confirm(t.Context(), "acme/setup", "v2", released) // a namesake on the other site proves nothing
			s.commit, s.asked = forked, nil
			err := round.Confirm(t.Context(), "acme/setup/.github/workflows/ci.yml", "v2", released)
			if !errors.Is(err, errElsewhere) || len(s.asked) != 1 || s.asked[0].URL != forgeSite+"/acme/setup.git" || s.asked[0].Password == "" {
				t.Errorf("with actions at %q: got %v, and asked %v", actions, err, s.asked)
			}
		})
	}
}

func TestOnlyPlainNamesAreLookedUp(t *testing.T) {
	inScene(t, sitesOf(false), func(t *testing.T, s *scene) {
		round := s.Begin(s.Known.Repo)
		wrong := [][3]string{{"a/b", "", released}, {"a/b", "v1 x", released}, {"a/b", "../heads/v1", released}, {"a/b", "v1", ""}, {"a/b", "v1", "aaaaaaa"}}
		for _, name := range []string{"", "a", "a/", "/b", "a/../c", "a//c", "../b", "a/..", "a/.", "a/b?c", "a/b#c", "a/%2e%2e", `a/b\c`, "a@b/c", "a/b\n", "a/ö", "a/" + strings.Repeat("b", 200)} {
			wrong = append(wrong, [3]string{name, "v1", released})
		}
		for _, w := range wrong {
			if err := round.Confirm(t.Context(), w[0], w[1], w[2]); !errors.Is(err, errName) || len(s.asked) > 0 {
				t.Errorf("%q: got %v, and asked %v", w, err, s.asked)
			}
		}
		for _, name := range []string{"actions/setup-go", "Acme_2/.github", "a/b.js"} {
			if err := round.Confirm(t.Context(), name, "v1.2.3-rc.1", released); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}

type unreadable struct{ store.Store }

func (unreadable) Get(context.Context, string) ([]byte, error) { return nil, errDown }

func TestAFailureOfTheStoreSpoilsTheRound(t *testing.T) {
	inScene(t, sitesOf(false), func(t *testing.T, s *scene) {
		s.store = unreadable{s.Store}
		round := s.Begin(s.Known.Repo)
		doubt := round.Confirm(t.Context(), "acme/setup", "v2", released)
		if _, err := round.End(); !errors.Is(doubt, errNoAnswer) || !errors.Is(err, errDown) {
			t.Errorf("got %v and %v", doubt, err)
		}
	})
}
