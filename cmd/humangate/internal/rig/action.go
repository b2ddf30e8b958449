package rig

import (
	"fmt"
	"testing"

	"humangate/forge/forgetest"
)

// Action is a repository that holds an action, which the bot can fetch.
type Action struct {
	Repo forgetest.Repo

	t    testing.TB
	work *forgetest.Work
}

// NewAction makes one on a host.
func NewAction(t testing.TB, host forgetest.Host) *Action {
	t.Helper()
	repo := host.NewRepo(t, map[string]string{"action.yml": "name: setup\n"})
	if hub, ok := repo.(*forgetest.GitHubRepo); ok {
		hub.OpenToGit() // an installation's token sees no private repository of another organization
	}
	return &Action{Repo: repo, t: t, work: forgetest.Clone(t, repo, host.Cast().Admin)}
}

// Release pushes a new commit with an annotated tag, and returns the commit.
func (a *Action) Release(tag string) string {
	a.t.Helper()
	commit := a.work.Commit(a.t, map[string]string{"VERSION": tag})
	a.work.Git(a.t, "tag", "--message", tag, tag)
	a.work.PushTo(a.t, "origin", "refs/tags/"+tag)
	return commit
}

// Branch pushes a new commit to a branch of the repository at url, such as a fork, and returns it.
func (a *Action) Branch(url, name string) string {
	a.t.Helper()
	commit := a.work.Commit(a.t, map[string]string{"VERSION": "the branch " + name})
	a.work.PushTo(a.t, url, "HEAD:refs/heads/"+name)
	return commit
}

// Workflow returns the files of a workflow that uses the action at a version, such as "v1" or "COMMIT # v2".
func (a *Action) Workflow(version string) map[string]string {
	const text = "on: workflow_dispatch\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: %s@%s\n"
	return map[string]string{".github/workflows/ci.yml": fmt.Sprintf(text, a.Repo.Ref().FullName(), version)}
}
