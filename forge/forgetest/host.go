// Package forgetest runs forges for tests: a real Gitea, and a strict stand-in
// for GitHub. Both are a [Host], so one story runs on either, and one
// conformance suite holds both adapters to [forge.Forge].
package forgetest

import (
	"testing"

	"humangate/forge"
	"humangate/gate"
)

// Host is a running forge on loopback. Parallel tests may share one: each makes
// its own repositories. Methods that take a test fail it on any error.
type Host interface {
	// Name is "gitea" or "github".
	Name() string
	// URL is the address that a person or the bot is configured with.
	URL() string
	// Env returns the HUMANGATE_ variables, as NAME=value, that connect the bot.
	Env() []string
	// Adapter returns the bot's adapter, configured as Env says.
	Adapter() forge.Forge
	// Cast returns the accounts that every repository of this host starts with.
	Cast() Cast
	// NewAccount makes an account with no rights, for a test that will change it.
	NewAccount(t testing.TB) Account
	// RenameAccount gives an account another login, and returns it as it is now.
	RenameAccount(t testing.TB, who Account) Account
	// NewRepo makes a private repository in an organization, with the cast's
	// roles, the bot's access, and a first commit on main that holds files.
	// It has no webhook and no protection yet.
	NewRepo(t testing.TB, files map[string]string) Repo
}

// Account is a user with an API token, which git takes as a password too.
type Account struct {
	gate.Person
	Token    string
	Password string // for signing in with a browser
}

// Cast is the people of a story.
type Cast struct {
	Bot        gate.Person
	Admin      Account
	Maintainer Account // matches role:maintain
	Second     Account // another maintainer
	Writer     Account
	Agent      Account // a writer, who opens the pull requests
	Reader     Account
	Stranger   Account // has no access
}

// Repo is a repository, as people use and see it.
type Repo interface {
	Settings
	Pulls
	Talk

	// Ref returns the repository as it is named now.
	Ref() forge.Repo
	// CloneURL returns an address for git that holds the account's credentials.
	CloneURL(as Account) string
	// Fork gives the account a fork, once, and returns its CloneURL.
	Fork(t testing.TB, as Account) string
	// DeleteBranch deletes a branch as the forge's button does.
	DeleteBranch(t testing.TB, as Account, branch string)
	// PostStatus posts a commit status as that account.
	PostStatus(t testing.TB, as Account, commit, context string, signal gate.Signal)
	// Statuses returns every status ever posted on a commit, oldest first.
	Statuses(t testing.TB, commit string) []Status
}

// Settings is what an admin does.
type Settings interface {
	// Hook sends the events that the bot needs to url, signed with the secret in
	// Env, as JSON or as a form. It replaces any earlier hook; "" removes it.
	Hook(t testing.TB, url string, form bool)
	// Protect requires a status context for merging into branch. Admin can
	// still push and force-push to it.
	Protect(t testing.TB, branch, context string)
	// SetRole grants, changes or, with RoleNone, takes away access.
	SetRole(t testing.TB, who Account, role gate.Role)
	// NewTeam makes a team with write access that the bot can read, and returns "org/team".
	NewTeam(t testing.TB, members ...Account) string
	// Rename gives the repository a new name.
	Rename(t testing.TB)
	// Transfer moves it to another organization, where all keep their roles.
	Transfer(t testing.TB)
}

// Pulls is the life of a pull request.
type Pulls interface {
	// Open opens a pull request from a pushed branch, or from "login:branch" of
	// a fork, and returns its number.
	Open(t testing.TB, as Account, from, target string) int
	// OpenDraft is Open for a draft, which Ready ends.
	OpenDraft(t testing.TB, as Account, from, target string) int
	Ready(t testing.TB, as Account, number int)
	Retarget(t testing.TB, as Account, number int, target string)
	Close(t testing.TB, as Account, number int)
	Reopen(t testing.TB, as Account, number int)
	// Merge reports whether the forge merged it: false means that protection refused.
	Merge(t testing.TB, as Account, number int) bool
	// Pull returns the pull request as the forge has it now.
	Pull(t testing.TB, number int) gate.Pull
}

// Talk is the conversation on a pull request.
type Talk interface {
	Comment(t testing.TB, as Account, number int, body string) (id int64)
	EditComment(t testing.TB, as Account, id int64, body string)
	DeleteComment(t testing.TB, as Account, id int64)
	// Review submits a review, with or without the forge's own approval.
	Review(t testing.TB, as Account, number int, body string, approve bool)
	// Comments returns the comments, oldest first.
	Comments(t testing.TB, number int) []forge.Comment
	// ThumbsUp returns who gave a comment a 👍.
	ThumbsUp(t testing.TB, id int64) []gate.Person
}

// Status is a commit status as it was posted.
type Status struct {
	gate.Status
	Context string
	Creator gate.Person
}
