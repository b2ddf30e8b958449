package forgetest

import (
	"errors"
	"strings"
	"testing"

	"humangate/forge"
	"humangate/forge/forgetest/internal/standin"
	"humangate/gate"
)

// GitHubRepo is a [Repo] on the stand-in. Its [GitHubTraffic] covers only the
// requests about it, so parallel tests don't disturb each other.
type GitHubRepo struct {
	*GitHubTraffic
	host *GitHub
	repo *standin.Repo
}

// Ref implements [Repo].
func (r *GitHubRepo) Ref() forge.Repo {
	return r.repo.Ref()
}

// CloneURL implements [Repo].
func (r *GitHubRepo) CloneURL(as Account) string {
	return r.cloneURL(r.repo, as)
}

func (r *GitHubRepo) cloneURL(repo *standin.Repo, as Account) string {
	site := strings.Replace(r.host.URL(), "://", "://"+as.Login+":"+as.Token+"@", 1)
	return site + "/" + repo.Ref().FullName() + ".git"
}

// Fork implements [Repo].
func (r *GitHubRepo) Fork(t testing.TB, as Account) string {
	t.Helper()
	fork, err := r.repo.Fork(as.Person)
	githubMust(t, err)
	return r.cloneURL(fork, as)
}

// DeleteBranch implements [Repo].
func (r *GitHubRepo) DeleteBranch(t testing.TB, as Account, branch string) {
	t.Helper()
	githubMust(t, r.repo.DeleteBranch(as.Person, branch))
}

// PostStatus implements [Repo].
func (r *GitHubRepo) PostStatus(t testing.TB, as Account, commit, context string, signal gate.Signal) {
	t.Helper()
	githubMust(t, r.repo.PostStatus(as.Person, commit, context, signal))
}

// Statuses implements [Repo].
func (r *GitHubRepo) Statuses(_ testing.TB, commit string) []Status {
	var all []Status
	for _, s := range r.repo.Statuses(commit) {
		all = append(all, Status{Status: s.Status, Context: s.Context, Creator: s.Creator})
	}
	return all
}

// Hook implements [Repo].
func (r *GitHubRepo) Hook(_ testing.TB, url string, form bool) {
	r.repo.Point(url, form)
}

// Protect implements [Repo].
func (r *GitHubRepo) Protect(_ testing.TB, branch, context string) {
	r.repo.Protect(branch, context, false)
}

// SetRole implements [Repo].
func (r *GitHubRepo) SetRole(t testing.TB, who Account, role gate.Role) {
	t.Helper()
	githubMust(t, r.repo.SetRole(who.Person, role))
}

// NewTeam implements [Repo].
func (r *GitHubRepo) NewTeam(t testing.TB, members ...Account) string {
	t.Helper()
	return r.NewTeamWithPending(t, members, nil)
}

// Rename implements [Repo].
func (r *GitHubRepo) Rename(t testing.TB) {
	t.Helper()
	githubMust(t, r.repo.Rename(r.host.cast.Admin.Person))
}

// Transfer implements [Repo].
func (r *GitHubRepo) Transfer(t testing.TB) {
	t.Helper()
	githubMust(t, r.repo.Transfer(r.host.cast.Admin.Person))
}

// SetArchived archives the repository, or brings it back. It sends no delivery.
func (r *GitHubRepo) SetArchived(archived bool) {
	r.repo.SetArchived(archived)
}

// NewEmptyRepo makes a repository without a commit, to which only the bot has access.
func (g *GitHub) NewEmptyRepo(t testing.TB) *GitHubRepo {
	t.Helper()
	repo, err := g.server.NewRepo()
	githubMust(t, err)
	return &GitHubRepo{GitHubTraffic: repo.Traffic, host: g, repo: repo}
}

// Open implements [Repo]. It starts no process, so a thousand are cheap.
func (r *GitHubRepo) Open(t testing.TB, as Account, from, target string) int {
	t.Helper()
	number, err := r.repo.Open(as.Person, from, target, false)
	githubMust(t, err)
	return number
}

// OpenDraft implements [Repo].
func (r *GitHubRepo) OpenDraft(t testing.TB, as Account, from, target string) int {
	t.Helper()
	number, err := r.repo.Open(as.Person, from, target, true)
	githubMust(t, err)
	return number
}

// Ready implements [Repo].
func (r *GitHubRepo) Ready(t testing.TB, as Account, number int) {
	t.Helper()
	githubMust(t, r.repo.Ready(as.Person, number))
}

// Retarget implements [Repo].
func (r *GitHubRepo) Retarget(t testing.TB, as Account, number int, target string) {
	t.Helper()
	githubMust(t, r.repo.Retarget(as.Person, number, target))
}

// Close implements [Repo].
func (r *GitHubRepo) Close(t testing.TB, as Account, number int) {
	t.Helper()
	githubMust(t, r.repo.Close(as.Person, number))
}

// Reopen implements [Repo].
func (r *GitHubRepo) Reopen(t testing.TB, as Account, number int) {
	t.Helper()
	githubMust(t, r.repo.Reopen(as.Person, number))
}

// Merge implements [Repo].
func (r *GitHubRepo) Merge(t testing.TB, as Account, number int) bool {
	t.Helper()
	return githubAllowed(t, r.repo.Merge(as.Person, number))
}

func githubAllowed(t testing.TB, err error) bool {
	t.Helper()
	if errors.Is(err, standin.ErrBlocked) {
		return false
	}
	githubMust(t, err)
	return true
}

// Pull implements [Repo].
func (r *GitHubRepo) Pull(t testing.TB, number int) gate.Pull {
	t.Helper()
	pull, err := r.repo.Pull(number)
	githubMust(t, err)
	return pull
}

// Comment implements [Repo].
func (r *GitHubRepo) Comment(t testing.TB, as Account, number int, body string) int64 {
	t.Helper()
	id, err := r.repo.Comment(as.Person, number, body, false)
	githubMust(t, err)
	return id
}

// EditComment implements [Repo].
func (r *GitHubRepo) EditComment(t testing.TB, as Account, id int64, body string) {
	t.Helper()
	githubMust(t, r.repo.EditComment(as.Person, id, body))
}

// DeleteComment implements [Repo].
func (r *GitHubRepo) DeleteComment(t testing.TB, as Account, id int64) {
	t.Helper()
	githubMust(t, r.repo.DeleteComment(as.Person, id))
}

// Review implements [Repo].
func (r *GitHubRepo) Review(t testing.TB, as Account, number int, body string, approve bool) {
	t.Helper()
	githubMust(t, r.repo.Review(as.Person, number, body, approve))
}

// Comments implements [Repo].
func (r *GitHubRepo) Comments(t testing.TB, number int) []forge.Comment {
	t.Helper()
	comments, err := r.repo.Comments(number)
	githubMust(t, err)
	return comments
}

// ThumbsUp implements [Repo].
func (r *GitHubRepo) ThumbsUp(t testing.TB, id int64) []gate.Person {
	t.Helper()
	people, err := r.repo.ThumbsUp(id)
	githubMust(t, err)
	return people
}
