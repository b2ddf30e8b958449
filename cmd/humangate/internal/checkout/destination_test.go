package checkout_test

import (
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/checkout"
)

// The tests in this file read the configuration, and ask none of these remotes.
const (
	originRemote = "remote.origin.url=/srv/origin.git"
	forkRemote   = "remote.fork.url=/srv/fork.git"
	followsTrunk = "branch.main.remote=origin branch.main.merge=refs/heads/trunk"
)

// configured returns a repository on main with the settings, each as key=value, with spaces between them.
func configured(t *testing.T, settings ...string) repo {
	r := emptyRepo(t)
	r.configure(strings.Fields(strings.Join(settings, " "))...)
	return r
}

func TestTheDestinationIsWhereGitPushWouldGo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings []string
		want     string
	}{
		"origin, among several":  {[]string{originRemote, forkRemote}, "origin/main"},
		"the only remote":        {[]string{forkRemote}, "fork/main"},
		"the branch's remote":    {[]string{originRemote, forkRemote, "branch.main.remote=fork"}, "fork/main"},
		"pushDefault":            {[]string{originRemote, forkRemote, followsTrunk, "remote.pushDefault=fork"}, "fork/main"},
		"pushRemote over it":     {[]string{originRemote, forkRemote, "remote.pushDefault=origin branch.main.pushRemote=fork"}, "fork/main"},
		"push.default upstream":  {[]string{originRemote, followsTrunk, "push.default=upstream"}, "origin/trunk"},
		"push.default current":   {[]string{originRemote, followsTrunk, "push.default=upstream push.default=current"}, "origin/main"},
		"a refspec":              {[]string{originRemote, "remote.origin.push=+HEAD:review"}, "origin/review"},
		"a refspec with a star":  {[]string{originRemote, "remote.origin.push=refs/heads/*:refs/heads/mine/*"}, "origin/mine/main"},
		"another branch's specs": {[]string{originRemote, "remote.origin.push=other:review remote.origin.push=refs/heads/x*:refs/heads/y*"}, "origin/main"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, err := configured(t, c.settings...).open().Destination(t.Context())
			check(t, err)
			same(t, d.String(), c.want)
		})
	}
}

func TestADestinationIsNeverGuessed(t *testing.T) {
	t.Parallel()
	for want, settings := range map[string][]string{
		"has no remote":                  nil,
		"not clear which remote":         {forkRemote, "remote.mirror.url=/srv/mirror.git"},
		"name one of `git remote`":       {originRemote, "branch.main.pushRemote=/srv/fork.git"},
		"not clear where it should go":   {originRemote, followsTrunk},
		"only a branch can be published": {originRemote, "remote.origin.push=HEAD:refs/for/main"},
		"several push URLs":              {originRemote, "remote.origin.pushurl=/srv/a.git remote.origin.pushurl=/srv/b.git"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			_, err := configured(t, settings...).open().Destination(t.Context())
			wantError(t, err, want)
		})
	}
	r := newRepo(t).clone()
	r.git("switch", "--detach")
	_, err := r.open().Destination(t.Context())
	wantError(t, err, "HEAD is detached")
}

func TestADestinationsURLIsThePushURLAsItIsNowWithoutCredentials(t *testing.T) {
	t.Parallel()
	r := configured(t, originRemote)
	c := r.open()
	for pushURL, want := range map[string]string{
		"https://user:p@ss@forge.test/team/app.git?token=secret": "https://forge.test/team/app.git",
		"git@forge.test:team/app.git":                            "git@forge.test:team/app.git",
		"/srv/app.git":                                           "/srv/app.git",
		"../app.git":                                             r.path("../app.git"),
	} {
		r.git("config", "remote.origin.pushurl", pushURL)
		d, err := c.Destination(t.Context())
		check(t, err)
		same(t, d.URL, want)
	}
}

func TestTrackingSaysWhereAPullRequestMayBe(t *testing.T) {
	t.Parallel()
	origin := checkout.Remote{Name: "origin", URL: "/srv/origin.git"}
	fork := checkout.Remote{Name: "fork", URL: "/srv/fork.git"}
	for name, c := range map[string]struct {
		settings []string
		want     checkout.Tracking
	}{
		"no remote": {},
		"a branch of a fork": {
			[]string{originRemote, forkRemote, "branch.main.remote=fork remote.upstream.url=https://user:secret@forge.test/team/app"},
			checkout.Tracking{Own: fork, Targets: []checkout.Remote{{Name: "upstream", URL: "https://forge.test/team/app"}, origin, fork}, Branch: "main", PushURL: fork.URL},
		},
		"as gh checks one out": {
			[]string{originRemote, "branch.main.merge=refs/pull/7/head branch.main.pushRemote=https://secret@forge.test/author/app"},
			checkout.Tracking{Own: origin, Targets: []checkout.Remote{origin}, Branch: "main", PushURL: "https://forge.test/author/app", Upstream: "refs/pull/7/head"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := configured(t, c.settings...).open().Tracking(t.Context())
			check(t, err)
			same(t, got, c.want)
		})
	}
}
