package rig

import (
	"fmt"
	"maps"
	"testing"

	"humangate/forge/forgetest"
)

// Story is a repository whose main branch is gated by a bot of its own. Its
// methods, and those of its pull requests, are for one goroutine.
type Story struct {
	forgetest.Cast // the bot's account is Cast.Bot

	Host forgetest.Host
	Repo forgetest.Repo
	Bot  *Bot
	Work *forgetest.Work // the agent's

	t        testing.TB
	admin    *forgetest.Work
	branches int
}

// NewStory makes a repository that holds files, and starts its bot with env.
func NewStory(t testing.TB, host forgetest.Host, files map[string]string, env ...string) *Story {
	t.Helper()
	return NewStoryWith(t, host, files, StartBot(t, host, env...))
}

// NewStoryWith is NewStory for a bot that the caller has made, or shares.
func NewStoryWith(t testing.TB, host forgetest.Host, files map[string]string, bot *Bot) *Story {
	t.Helper()
	s := &Story{t: t, Cast: host.Cast(), Host: host, Repo: host.NewRepo(t, files), Bot: bot}
	s.Repo.Hook(t, bot.HookURL(host), false)
	s.Repo.Protect(t, "main", "humangate")
	s.Work = forgetest.Clone(t, s.Repo, s.Agent)
	return s
}

// Open has the agent commit files on a new branch, and open a pull request into main.
func (s *Story) Open(files map[string]string) *Pull {
	s.t.Helper()
	return s.OpenInto("main", files)
}

// OpenInto is Open for any target.
func (s *Story) OpenInto(target string, files map[string]string) *Pull {
	s.t.Helper()
	return s.Pull(s.Repo.Open(s.t, s.Agent, s.Branch(target, files), target))
}

// OpenDraft is Open for a draft.
func (s *Story) OpenDraft(files map[string]string) *Pull {
	s.t.Helper()
	return s.Pull(s.Repo.OpenDraft(s.t, s.Agent, s.Branch("main", files), "main"))
}

// Branch has the agent commit files on top of the branch from, and push them
// as a new branch, whose name it returns.
func (s *Story) Branch(from string, files map[string]string) string {
	s.t.Helper()
	s.branches++
	name := fmt.Sprint("change-", s.branches)
	s.Work.Branch(s.t, name, s.fetch(s.Work, from))
	s.Work.Commit(s.t, files)
	s.Work.PushTo(s.t, s.Repo.CloneURL(s.Agent), name)
	return name
}

// Advance has the admin commit files straight to a branch, past its protection,
// and returns the commit's id.
func (s *Story) Advance(branch string, files map[string]string) string {
	s.t.Helper()
	if s.admin == nil {
		s.admin = forgetest.Clone(s.t, s.Repo, s.Admin)
	}
	s.admin.Branch(s.t, branch, s.fetch(s.admin, branch))
	id := s.admin.Commit(s.t, files)
	s.admin.PushTo(s.t, s.Repo.CloneURL(s.Admin), branch)
	return id
}

// fetch returns a name, in work, for the live tip of a branch.
func (s *Story) fetch(work *forgetest.Work, branch string) string {
	s.t.Helper()
	tip := "refs/remotes/origin/" + branch
	work.Git(s.t, "fetch", "--quiet", s.Repo.CloneURL(s.Admin), "+refs/heads/"+branch+":"+tip)
	return tip
}

// Pull returns a pull request that the test opened in its own way.
func (s *Story) Pull(number int) *Pull {
	s.t.Helper()
	pull := s.Repo.Pull(s.t, number)
	p := &Pull{Number: number, Branch: pull.From, Context: "humangate", story: s, t: s.t}
	if pull.Target != s.Repo.Ref().DefaultBranch {
		p.Context += "/" + pull.Target
	}
	return p
}

// WaitSwept waits for the repository's first sweep, which would otherwise race
// with what the test does next. Its checks are made at the bot's next look.
func (s *Story) WaitSwept() {
	s.t.Helper()
	s.Bot.WaitLog(`first sweep" repository=` + s.Repo.Ref().FullName())
}

// Files returns n files in a folder, dir/file-01.txt and so on, no two alike.
func Files(dir string, n int) map[string]string {
	files := make(map[string]string, n)
	for i := range n {
		name := fmt.Sprintf("%s/file-%02d.txt", dir, i+1)
		files[name] = name + "\n"
	}
	return files
}

// Join returns all files of the sets. Where two have a path, the later wins.
func Join(sets ...map[string]string) map[string]string {
	files := map[string]string{}
	for _, set := range sets {
		maps.Copy(files, set)
	}
	return files
}
