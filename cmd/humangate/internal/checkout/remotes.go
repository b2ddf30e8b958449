package checkout

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// usualTargets are the remotes that pull requests usually go to, the likeliest first.
var usualTargets = []string{"upstream", "origin"}

// Remote is a remote, by its fetch URL.
type Remote struct {
	Name string
	URL  string // without credentials
}

// Branch returns one of r's branches, for Branches and Fetch to read.
func (r Remote) Branch(name string) Destination {
	return Destination{Remote: r.Name, URL: r.URL, Branch: name, fetchesHere: true}
}

// Tracking is how the current branch relates to the remotes.
type Tracking struct {
	Own     Remote   // the one that the branch fetches from, or else origin; zero if that is not clear
	Targets []Remote // where its pull request may be, the likeliest first

	Branch   string // its name on the remote; empty if HEAD is detached
	PushURL  string // without credentials
	Upstream string // the ref that it follows, such as refs/pull/7/head
}

// Tracking reads the configuration, and asks no remote.
func (c *Checkout) Tracking(ctx context.Context) (t Tracking, err error) {
	local, err := c.branch(ctx)
	own := c.config.remoteOf(local)
	if err != nil || own == "" {
		return t, err
	}
	names := c.config.remotes()
	for _, name := range append(slices.Clip(usualTargets), own) {
		if !slices.Contains(names, name) || slices.ContainsFunc(t.Targets, func(r Remote) bool { return r.Name == name }) {
			continue
		}
		url, err := c.user.output(ctx, "remote", "get-url", "--", name)
		if err != nil {
			return t, err
		}
		t.Targets = append(t.Targets, Remote{name, withoutCredentials(url)})
		if name == own {
			t.Own = t.Targets[len(t.Targets)-1]
		}
	}
	if local == "" {
		return t, nil
	}
	t.Upstream = c.config.get("branch." + local + ".merge")
	// "gh pr checkout" names a fork by its URL, in place of a remote.
	t.PushURL = cmp.Or(c.config.get("branch."+local+".pushremote"), c.config.get("remote.pushdefault"), own)
	pushed, unclear := c.config.pushedAs(local, t.PushURL)
	if t.Branch = pushed; unclear != nil {
		t.Branch = local
	}
	if slices.Contains(names, t.PushURL) {
		t.PushURL, err = c.user.output(ctx, "remote", "get-url", "--push", "--", t.PushURL)
	}
	t.PushURL = withoutCredentials(strings.TrimSpace(t.PushURL))
	return t, err
}
