package forgetest

import (
	"testing"

	"humangate/forge"
	"humangate/forge/forgetest/internal/standin"
	"humangate/gate"
)

type (
	// GitHubTraffic watches and disturbs requests, with SetDelay, SetRateLimits,
	// TripLimit, Inject, Requests and ResetRequests.
	GitHubTraffic = standin.Traffic
	// GitHubRequest is a REST, GraphQL or git request. Its method Paid says whether it has used up quota.
	GitHubRequest = standin.Request
	// GitHubFault is a failure to inject.
	GitHubFault = standin.Fault
	// GitHubInjection is a fault in force.
	GitHubInjection = standin.Injection
	// GitHubLimit is a rate limit to trip.
	GitHubLimit = standin.Limit
	// GitHubDelivery is an event for the webhook, with its reply's code and latency.
	GitHubDelivery = standin.Delivery
	// GitHubStatus is a commit status, with the exact time at which it took effect.
	GitHubStatus = standin.Status
	// GitHubCommit is a commit to import.
	GitHubCommit = standin.Commit
)

// The routes of git's requests. A REST route is its method and path as GitHub's
// description spells them: "POST /repos/{owner}/{repo}/statuses/{sha}".
const (
	GitHubGitAdvertise = standin.GitAdvertise
	GitHubGitListRefs  = standin.GitListRefs
	GitHubGitFetch     = standin.GitFetch
)

// GitHubGraphQL is the route of every GraphQL query.
const GitHubGraphQL = standin.GraphQL

// What can become of a [GitHubDelivery].
const (
	GitHubSent    = standin.Sent
	GitHubHeld    = standin.Held
	GitHubDropped = standin.Dropped
)

// Import makes commits as if they had been pushed, and returns their ids. A
// thousand take as few processes as one.
func (r *GitHubRepo) Import(t testing.TB, as Account, commits ...GitHubCommit) []string {
	t.Helper()
	ids, err := r.repo.Import(as.Person, commits)
	githubMust(t, err)
	return ids
}

// OnStatus has f called with each new status, before its poster gets the reply.
func (r *GitHubRepo) OnStatus(f func(GitHubStatus)) {
	r.repo.OnStatus(f)
}

// ExpireTokens ends the installation tokens issued so far, sooner than the bot was told.
// Its next call gets it a new one, for which none of its ETags is good.
func (r *GitHubRepo) ExpireTokens() {
	r.repo.ExpireTokens()
}

// HideStacks makes GraphQL that of an Enterprise server from before native stacks.
func (g *GitHub) HideStacks() {
	g.server.HideStacks()
}

// DeleteAccount removes an account. GraphQL then gives what it wrote no author.
func (g *GitHub) DeleteAccount(who Account) {
	g.server.DeleteUser(who.Person)
}

// WithholdPermission takes a permission, such as "members", from the App.
func (r *GitHubRepo) WithholdPermission(name string) {
	r.repo.WithholdPermission(name)
}

// SetInstalled adds the repository to the App's installation, or removes it.
func (r *GitHubRepo) SetInstalled(t testing.TB, installed bool) {
	t.Helper()
	githubMust(t, r.repo.SetInstalled(r.host.cast.Admin.Person, installed))
}

// OpenToGit lets anyone fetch the repository, as from a public one. To the API it stays private.
func (r *GitHubRepo) OpenToGit() {
	r.repo.OpenToGit()
}

// ProtectPinned is Protect where only the App's own status counts.
func (r *GitHubRepo) ProtectPinned(branch, context string) {
	r.repo.Protect(branch, context, true)
}

// Lag makes the next reads of a pull request, which needn't exist yet, fall behind
// its events: so many are 404, and so many show its previous head, once it has one.
func (r *GitHubRepo) Lag(number, missing, stale int) {
	r.repo.Lag(number, missing, stale)
}

// NewTeamWithPending is NewTeam with people who haven't accepted their invitation.
func (r *GitHubRepo) NewTeamWithPending(t testing.TB, active, pending []Account) string {
	t.Helper()
	people := func(accounts []Account) (all []gate.Person) {
		for _, a := range accounts {
			all = append(all, a.Person)
		}
		return all
	}
	name, err := r.repo.NewTeam(people(active), people(pending))
	githubMust(t, err)
	return name
}

// CommentViaApp is Comment by another App that acts for the person.
func (r *GitHubRepo) CommentViaApp(t testing.TB, as Account, number int, body string) int64 {
	t.Helper()
	id, err := r.repo.Comment(as.Person, number, body, true)
	githubMust(t, err)
	return id
}

// Stack makes a native stack of pull requests, bottom first, each of which
// targets the branch of the one below.
func (r *GitHubRepo) Stack(t testing.TB, as Account, numbers ...int) {
	t.Helper()
	githubMust(t, r.repo.Stack(as.Person, numbers...))
}

// Enqueue adds a pull request, which must pass its required checks, to its
// target's merge queue. A push, a retarget or closing takes it out again.
func (r *GitHubRepo) Enqueue(t testing.TB, as Account, number int) forge.Group {
	t.Helper()
	githubMust(t, r.repo.Enqueue(as.Person, number))
	for _, group := range r.Groups(r.Pull(t, number).Target) {
		if group.Number == number {
			return group
		}
	}
	t.Fatalf("pull request %d is not in the queue of its trunk", number)
	return forge.Group{}
}

// Dequeue takes a pull request out of its queue. The groups behind it are built anew.
func (r *GitHubRepo) Dequeue(t testing.TB, as Account, number int) {
	t.Helper()
	githubMust(t, r.repo.Dequeue(as.Person, number))
}

// Groups returns the groups in target's merge queue, first to last.
func (r *GitHubRepo) Groups(target string) []forge.Group {
	return r.repo.Groups(target)
}

// MergeGroup merges the first group of target's queue, unless protection refuses.
func (r *GitHubRepo) MergeGroup(t testing.TB, target string) bool {
	t.Helper()
	return r.MergeGroups(t, target, 1)
}

// MergeGroups merges the first count groups in one push, unless protection refuses the last of them.
func (r *GitHubRepo) MergeGroups(t testing.TB, target string, count int) bool {
	t.Helper()
	return githubAllowed(t, r.repo.MergeGroups(r.host.cast.Admin.Person, target, count))
}

// SetQueueStyle sets how the merge queue builds its groups: "merge", as at first, "squash" or "rebase".
func (r *GitHubRepo) SetQueueStyle(style string) {
	r.repo.SetQueueStyle(style)
}

// ForceMerge merges a pull request in a style, "merge", "squash" or "rebase", and
// returns the target's new tip. For an admin the required checks needn't pass.
func (r *GitHubRepo) ForceMerge(t testing.TB, as Account, number int, style string) (tip string) {
	t.Helper()
	tip, err := r.repo.ForceMerge(as.Person, number, style)
	githubMust(t, err)
	return tip
}

// Publish lets anyone read who pushed to the repository and to its forks, as in a public one.
func (r *GitHubRepo) Publish() {
	r.repo.Publish()
}

// ForgetPushes has GitHub no longer tell of the pushes so far.
func (r *GitHubRepo) ForgetPushes() {
	r.repo.ForgetActivity()
}

// DropDeliveries loses new deliveries that match, until stop is called. A nil
// match takes all; any other must not call the stand-in.
func (r *GitHubRepo) DropDeliveries(match func(GitHubDelivery) bool) (stop func()) {
	return r.repo.Divert(standin.Dropped, match)
}

// HoldDeliveries is DropDeliveries, but keeps them for ReleaseDeliveries.
func (r *GitHubRepo) HoldDeliveries(match func(GitHubDelivery) bool) (stop func()) {
	return r.repo.Divert(standin.Held, match)
}

// ReleaseDeliveries starts sending all held deliveries, side by side. For an
// order of your own, use Deliver.
func (r *GitHubRepo) ReleaseDeliveries() {
	r.repo.Release()
}

// Deliver sends one delivery now, whether it was held, dropped or sent before,
// and returns it with its reply.
func (r *GitHubRepo) Deliver(t testing.TB, id string) GitHubDelivery {
	t.Helper()
	delivery, err := r.repo.Deliver(id)
	githubMust(t, err)
	return delivery
}

// Deliveries returns all deliveries, in the order of their events. Events that
// happen while there is no hook make none.
func (r *GitHubRepo) Deliveries() []GitHubDelivery {
	return r.repo.Deliveries()
}

// SettleDeliveries waits until no delivery is being sent.
func (r *GitHubRepo) SettleDeliveries() {
	r.repo.Settle()
}
