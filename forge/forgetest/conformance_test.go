package forgetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// conformance is the contract of [forge.Forge], a part a line.
var conformance = []struct {
	name  string
	check func(*testing.T, *scene)
}{
	{"site", conformSite},
	{"pull requests", conformPulls},
	{"titles", conformTitles},
	{"statuses", conformStatuses},
	{"comments", conformComments},
	{"reviews", conformReviews},
	{"lists", conformLists},
	{"people", conformPeople},
	{"teams", conformTeams},
	{"renames", conformRenames},
	{"events", conformEvents},
	{"merging", conformMerging},
	{"merged pull requests", conformMergedPulls},
	{"queued pull requests", conformQueuedPulls},
	{"pushes", conformPushes},
	{"pushers", conformPushers},
	{"pushers of a branch that lives on", conformReusedBranch},
	{"no answer is no empty answer", conformFailures},
}

func TestBothAdaptersKeepTheContract(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) Host{
		"gitea":        func(t *testing.T) Host { return sharedGitea(t) },
		"github app":   func(t *testing.T) Host { return ownGitHub(t, GitHubOptions{NoRateLimits: true}) },
		"github token": func(t *testing.T) Host { return ownGitHub(t, GitHubOptions{NoRateLimits: true, Token: true}) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conform(t, start(t))
		})
	}
}

func TestTheFakeForgeKeepsTheContract(t *testing.T) {
	t.Parallel()
	for _, kind := range []fakeforge.Kind{fakeforge.Gitea, fakeforge.GitHub} {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			conform(t, fakeHost{fakeforge.New(kind)})
		})
	}
}

func conform(t *testing.T, host Host) {
	for _, part := range conformance {
		t.Run(part.name, func(t *testing.T) {
			t.Parallel()
			part.check(t, newScene(t, host))
		})
	}
}

// scene is a repository of its own, and the adapter under test.
type scene struct {
	Cast
	host  Host
	repo  Repo
	forge forge.Forge
	work  workingCopy // the agent's, once push has needed it
}

func newScene(t *testing.T, host Host) *scene {
	t.Helper()
	return &scene{Cast: host.Cast(), host: host, forge: host.Adapter(), repo: host.NewRepo(t, map[string]string{"README.md": "hello\n"})}
}

// push has the agent push a branch with one more file than main, and returns its head.
func (s *scene) push(t *testing.T, branch string) string {
	t.Helper()
	if s.work == nil {
		s.work = clone(t, s.repo, s.Agent)
	}
	s.work.Branch(t, branch, "origin/main")
	head := s.work.Commit(t, map[string]string{branch + ".txt": branch + "\n"})
	s.work.Push(t)
	return head
}

func (s *scene) open(t *testing.T, branch string) (number int, head string) {
	t.Helper()
	head = s.push(t, branch)
	return s.repo.Open(t, s.Agent, branch, "main"), head
}

func (s *scene) pull(t *testing.T, number int) gate.Pull {
	t.Helper()
	repo, pull, err := s.forge.Pull(t.Context(), s.repo.Ref(), number)
	noError(t, err)
	wantSame(t, "the pull request's repository", repo, s.repo.Ref())
	return pull
}

func (s *scene) role(t *testing.T, who gate.Person) gate.Role {
	t.Helper()
	member, err := s.forge.Member(t.Context(), s.repo.Ref(), who)
	noError(t, err)
	return member.Role
}

func (s *scene) onGitea() bool { return s.host.Name() == "gitea" }

// maintain is the role of the cast's maintainers.
func (s *scene) maintain() gate.Role {
	if s.onGitea() {
		return gate.RoleAdmin
	}
	return gate.RoleMaintain
}

// pastOnePage is more items than one page of the forge holds.
func (s *scene) pastOnePage() int {
	if s.onGitea() {
		return 51
	}
	return 101
}

var anyPersonOrder = cmpopts.SortSlices(func(a, b gate.Person) int { return cmp.Compare(a.ID, b.ID) })

func conformSite(t *testing.T, s *scene) {
	ctx, ref := t.Context(), s.repo.Ref()
	wantSame(t, "the name", s.forge.Name(), s.host.Name())
	self, err := s.forge.Self(ctx)
	noError(t, err)
	wantSame(t, "the bot", self, s.Bot)

	page, pulls := s.host.URL()+"/"+ref.FullName(), map[string]string{"gitea": "/pulls/7", "github": "/pull/7"}
	wantSame(t, "a pull request's page", s.forge.PullURL(ref, 7), page+pulls[s.host.Name()])
	wantSame(t, "a diff's page", s.forge.CompareURL(ref, "a1", "b2"), page+"/compare/a1...b2")

	for _, asked := range []forge.Repo{ref, {Owner: ref.Owner, Name: ref.Name}} {
		found, err := s.forge.Repo(ctx, asked)
		noError(t, err)
		wantSame(t, "the repository", found, ref)
	}
	installed, err := s.forge.Installed(ctx)
	noError(t, err)
	if app := ref.Installation != 0; slices.Contains(installed, ref) != app || !app && len(installed) > 0 {
		t.Errorf("with installation %d, the installed repositories are %+v", ref.Installation, installed)
	}

	remote, err := s.forge.Remote(ctx, ref)
	noError(t, err)
	wantSame(t, "git's address, which has no secret", remote.URL, page+".git")
	wantMainAt(t, s.host, remote)
}

func conformPulls(t *testing.T, s *scene) {
	open := func(want ...int) {
		t.Helper()
		numbers, err := s.forge.OpenPulls(t.Context(), s.repo.Ref())
		noError(t, err)
		wantSame(t, "the open pull requests", numbers, want)
	}
	open()
	head := s.push(t, "fix/topic")
	n := s.repo.OpenDraft(t, s.Agent, "fix/topic", "main")
	want := gate.Pull{Number: n, Author: s.Agent.Person, Head: head, From: "fix/topic", Target: "main", Draft: true}
	wantSame(t, "a draft", s.pull(t, n), want)

	s.repo.Ready(t, s.Agent, n)
	want.Draft, want.Head = false, s.work.Commit(t, map[string]string{"more.txt": "more\n"})
	s.work.pushAll(t, "HEAD", "origin/main:refs/heads/Release/1")
	s.repo.Retarget(t, s.Agent, n, "Release/1")
	want.Target = "Release/1"
	wantSame(t, "ready, pushed to and retargeted", s.pull(t, n), want)

	s.work.PushTo(t, s.repo.Fork(t, s.Reader), "HEAD:refs/heads/idea")
	forked := s.repo.Open(t, s.Reader, s.Reader.Login+":idea", "main")
	wantSame(t, "from a fork", s.pull(t, forked), gate.Pull{
		Number: forked, Author: s.Reader.Person, Head: want.Head, From: "idea", Fork: s.Reader.Login + "/" + s.repo.Ref().Name, Target: "main",
	})
	open(n, forked)

	s.repo.Close(t, s.Agent, n)
	want.Closed, want.ClosedAt = true, s.pull(t, n).ClosedAt
	wantSame(t, "when it was closed", want.ClosedAt, time.Now(), cmpopts.EquateApproxTime(Patience))
	wantSame(t, "closed", s.pull(t, n), want)
	s.repo.DeleteBranch(t, s.Agent, "fix/topic")
	wantSame(t, "without its branch", s.pull(t, n), want)
	open(forked)
	wantSame(t, "the merge", s.repo.Merge(t, s.Maintainer, forked), true)
	merged := s.pull(t, forked)
	wantSame(t, "merged and closed", merged.Merged && merged.Closed, true)
	open()

	_, _, err := s.forge.Pull(t.Context(), s.repo.Ref(), 99)
	wantError(t, "a number that nothing has", err, forge.ErrNotFound)
	former := s.repo.Ref()
	former.ID += 1 << 20
	_, _, err = s.forge.Pull(t.Context(), former, n)
	wantError(t, "a name that is another repository's now", err, forge.ErrNotFound)
}

func conformStatuses(t *testing.T, s *scene) {
	ctx, ref, head := t.Context(), s.repo.Ref(), s.push(t, "topic")
	newest := func(name string, want gate.Status, by gate.Person) {
		t.Helper()
		status, err := s.forge.Status(ctx, ref, head, name)
		noError(t, err)
		wantSame(t, "the status "+name, status.Status, want)
		wantSame(t, "its creator", status.By, by)
	}
	own := func(name string, want gate.Status) {
		t.Helper()
		status, err := s.forge.(forge.Actions).OwnStatus(ctx, ref, head, name)
		noError(t, err)
		wantSame(t, "the bot's own status "+name, status.Status, want)
	}
	newest("humangate", gate.Status{}, gate.Person{})
	own("humangate", gate.Status{})

	// Within one second, so that an order by time can't tell them apart.
	var last gate.Status
	for _, signal := range []gate.Signal{gate.Success, gate.Pending, gate.Error, gate.Failure} {
		last = gate.Status{Signal: signal, Description: strings.Repeat("é", 140), URL: s.forge.PullURL(ref, 1) + "#" + string(signal) + strings.Repeat("aZ0-_.", 200)}
		noError(t, s.forge.SetStatus(ctx, ref, head, "humangate", last))
		newest("humangate", last, s.Bot)
	}
	wantSame(t, "what people see", s.repo.Statuses(t, head)[3], Status{Status: last, Context: "humangate", Creator: s.Bot})

	s.repo.PostStatus(t, s.Writer, head, "HumanGate", gate.Success)
	if s.onGitea() {
		newest("humangate", last, s.Bot)
	} else {
		newest("humangate", gate.Status{Signal: gate.Success}, s.Writer.Person)
	}
	s.repo.PostStatus(t, s.Agent, head, "humangate", gate.Success)
	for i := range s.pastOnePage() {
		s.repo.PostStatus(t, s.Admin, head, fmt.Sprint("ci/", i), gate.Pending)
	}
	newest("humangate", gate.Status{Signal: gate.Success}, s.Agent.Person)
	newest(fmt.Sprint("ci/", s.pastOnePage()-1), gate.Status{Signal: gate.Pending}, s.Admin.Person)
	newest("humangate/other", gate.Status{}, gate.Person{})
	own("humangate", last)
	own("ci/0", gate.Status{})
	last.Description = "after a page of others"
	noError(t, s.forge.SetStatus(ctx, ref, head, "humangate", last))
	own("humangate", last)

	if s.forge.SetStatus(ctx, ref, strings.Repeat("1", 40), "humangate", last) == nil {
		t.Error("a status was posted on a commit that doesn't exist")
	}
}

func conformComments(t *testing.T, s *scene) {
	ctx, ref := t.Context(), s.repo.Ref()
	n, _ := s.open(t, "topic")
	listed := func() []forge.Comment {
		t.Helper()
		comments, err := s.forge.Comments(ctx, ref, n)
		noError(t, err)
		wantSame(t, "the comments", comments, s.repo.Comments(t, n))
		return comments
	}
	wantSame(t, "a new conversation", listed(), nil)

	body := "<!-- humangate:card {} -->\n👍 `é`\n" + strings.Repeat("x", 60000)
	card, err := s.forge.CreateComment(ctx, ref, n, body)
	noError(t, err)
	command := s.repo.Comment(t, s.Maintainer, n, "/approve")
	s.repo.Review(t, s.Second, n, "a review is no comment", false)
	wantSame(t, "two comments", listed(), []forge.Comment{
		{ID: card, Author: s.Bot, Body: body, Created: time.Now(), Updated: time.Now()},
		{ID: command, Author: s.Maintainer.Person, Body: "/approve", Created: time.Now(), Updated: time.Now()},
	}, cmpopts.EquateApproxTime(Patience), cmpopts.IgnoreFields(forge.Comment{}, "Edited"))

	// Nearly every place at which a server may split this is inside a character.
	wide := strings.Repeat("−😀é", 6000)
	noError(t, s.forge.EditComment(ctx, ref, card, wide))
	wantSame(t, "whether a long text that is not ASCII comes back whole", listed()[0].Body == wide, true)

	noError(t, s.forge.EditComment(ctx, ref, card, "edited"))
	s.repo.EditComment(t, s.Writer, command, "/deny")
	edited := listed()
	wantSame(t, "the bodies", []string{edited[0].Body, edited[1].Body}, []string{"edited", "/deny"})
	wantSame(t, "the author, after another's edit", edited[1].Author, s.Maintainer.Person)

	noError(t, s.forge.ThumbsUp(ctx, ref, command))
	noError(t, s.forge.ThumbsUp(ctx, ref, command))
	wantSame(t, "thumbs", s.repo.ThumbsUp(t, command), []gate.Person{s.Bot})

	noError(t, s.forge.DeleteComment(ctx, ref, card))
	wantError(t, "editing what is gone", s.forge.EditComment(ctx, ref, card, "again"), forge.ErrNotFound)
	wantError(t, "deleting what is gone", s.forge.DeleteComment(ctx, ref, card), forge.ErrNotFound)
	wantError(t, "reacting to what is gone", s.forge.ThumbsUp(ctx, ref, card), forge.ErrNotFound)

	// The first page is full and unchanged when the second begins.
	for range s.pastOnePage() - 2 {
		s.repo.Comment(t, s.Admin, n, "more")
	}
	listed()
	s.repo.Comment(t, s.Admin, n, "the last")
	wantSame(t, "how many", len(listed()), s.pastOnePage())
}

func conformPeople(t *testing.T, s *scene) {
	ctx, ref := t.Context(), s.repo.Ref()
	var writers []gate.Member
	for _, want := range []gate.Member{
		{Person: s.Admin.Person, Role: gate.RoleAdmin},
		{Person: s.Maintainer.Person, Role: s.maintain()}, {Person: s.Second.Person, Role: s.maintain()},
		{Person: s.Writer.Person, Role: gate.RoleWrite}, {Person: s.Agent.Person, Role: gate.RoleWrite},
		{Person: s.Reader.Person, Role: gate.RoleRead}, {Person: s.Stranger.Person},
	} {
		for _, asked := range []gate.Person{want.Person, {Login: strings.ToUpper(want.Login)}, {ID: want.ID}} {
			member, err := s.forge.Member(ctx, ref, asked)
			noError(t, err)
			wantSame(t, fmt.Sprintf("the member %+v", asked), member, want)
		}
		if want.Role >= gate.RoleWrite {
			writers = append(writers, want)
		}
	}
	listed, err := s.forge.Writers(ctx, ref)
	noError(t, err)
	listed = slices.DeleteFunc(listed, func(m gate.Member) bool { return m.ID == s.Bot.ID })
	wantSame(t, "the writers", listed, writers, cmpopts.SortSlices(func(a, b gate.Member) int { return cmp.Compare(a.ID, b.ID) }))

	wantError(t, "a login that nobody has", errorOf(s.forge.Member(ctx, ref, gate.Person{Login: "nobody-at-all"})), forge.ErrNotFound)
	if organization, err := s.forge.Member(ctx, ref, gate.Person{Login: ref.Owner}); !errors.Is(err, forge.ErrNotFound) {
		noError(t, err)
		wantSame(t, "the organization itself", organization.Role, gate.RoleNone)
	}
	wantSame(t, "a reader under an admin's login", s.role(t, gate.Person{ID: s.Reader.ID, Login: s.Admin.Login}), gate.RoleRead)
	wantSame(t, "a deleted account whose login is an admin's now", s.role(t, gate.Person{ID: 1 << 40, Login: s.Admin.Login}), gate.RoleNone)

	viaApp := s.Maintainer.Person
	viaApp.Bot = true
	member, err := s.forge.Member(ctx, ref, viaApp)
	noError(t, err)
	wantSame(t, "an app acting for a person", member.Person, viaApp)

	before := s.host.NewAccount(t)
	s.repo.SetRole(t, before, gate.RoleMaintain)
	after := s.host.RenameAccount(t, before)
	member, err = s.forge.Member(ctx, ref, before.Person)
	noError(t, err)
	wantSame(t, "asked for by a former login", member,
		gate.Member{Person: gate.Person{ID: before.ID, Login: after.Login, Formerly: []string{before.Login}}, Role: s.maintain()})
	s.repo.SetRole(t, after, gate.RoleNone)
	wantSame(t, "a right that was just lost", s.role(t, after.Person), gate.RoleNone)
}

func conformTeams(t *testing.T, s *scene) {
	ctx, ref, newcomer := t.Context(), s.repo.Ref(), s.host.NewAccount(t)
	team := s.repo.NewTeam(t, newcomer, s.Maintainer)
	members, err := s.forge.Team(ctx, ref, strings.ToUpper(team))
	noError(t, err)
	members = slices.DeleteFunc(members, func(p gate.Person) bool { return p.ID == s.Bot.ID })
	wantSame(t, "the members", members, []gate.Person{newcomer.Person, s.Maintainer.Person}, anyPersonOrder)
	for _, c := range []struct {
		who gate.Person
		in  bool
	}{
		{newcomer.Person, true}, {s.Writer.Person, false},
		{gate.Person{ID: newcomer.ID, Login: "formerly"}, true}, {gate.Person{ID: s.Writer.ID, Login: newcomer.Login}, false},
	} {
		in, err := s.forge.InTeam(ctx, ref, team, c.who)
		noError(t, err)
		wantSame(t, fmt.Sprintf("%+v is in the team", c.who), in, c.in)
	}
	wantSame(t, "a role that only the team gives", s.role(t, newcomer.Person), gate.RoleWrite)
	wantSame(t, "a higher role of one's own", s.role(t, s.Maintainer.Person), s.maintain())
	writers, err := s.forge.Writers(ctx, ref)
	noError(t, err)
	if !slices.ContainsFunc(writers, func(m gate.Member) bool { return m.ID == newcomer.ID && m.Role == gate.RoleWrite }) {
		t.Errorf("the team's member is not among the writers %+v", writers)
	}
	for _, missing := range []string{team[:len(team)-1], "no-such-org/team", ref.Owner, ref.Owner + "/..", team + "/members"} {
		wantError(t, "the team "+missing, errorOf(s.forge.Team(ctx, ref, missing)), forge.ErrForbidden)
		wantError(t, "a member of "+missing, errorOf(s.forge.InTeam(ctx, ref, missing, newcomer.Person)), forge.ErrForbidden)
	}
}

// conformRenames keeps using the first name, as a job does that was queued before the move.
func conformRenames(t *testing.T, s *scene) {
	ctx, old := t.Context(), s.repo.Ref()
	n, head := s.open(t, "topic")
	for i, move := range []func(testing.TB){s.repo.Rename, s.repo.Transfer} {
		move(t)
		found, err := s.forge.Repo(ctx, old)
		noError(t, err)
		wantSame(t, "the repository by its id", found, s.repo.Ref())
		found, _, err = s.forge.Pull(ctx, old, n)
		noError(t, err)
		wantSame(t, "the pull request's repository", found, s.repo.Ref())

		// A redirect must not turn a write into a read.
		noError(t, s.forge.SetStatus(ctx, old, head, "humangate", gate.Status{Signal: gate.Failure}))
		noError(t, errorOf(s.forge.CreateComment(ctx, old, n, "still here")))
		wantSame(t, "statuses and comments", []int{len(s.repo.Statuses(t, head)), len(s.repo.Comments(t, n))}, []int{i + 1, i + 1})
		wantSame(t, "a role", s.role(t, s.Maintainer.Person), s.maintain())
	}
}

func conformMerging(t *testing.T, s *scene) {
	ctx, ref := t.Context(), s.repo.Ref()
	s.repo.Protect(t, "main", "humangate")
	n, head := s.open(t, "topic")
	green := func(commit string) {
		t.Helper()
		noError(t, s.forge.SetStatus(ctx, ref, commit, "humangate", gate.Status{Signal: gate.Success}))
	}
	switch adapter := s.forge.(type) {
	case forge.Merger:
		repo := s.repo.(mergingRepo)
		repo.AllowMerge(t, "main", s.Maintainer.Person)
		repo.SetMergeStyle(t, "squash")
		green(head)
		wantError(t, "from outside the allow-list", adapter.Merge(ctx, ref, n, head), forge.ErrRefused)
		repo.AllowMerge(t, "main", s.Bot)
		pushed := s.work.Commit(t, map[string]string{"late.txt": "late\n"})
		s.work.Push(t)
		wantError(t, "without a status", adapter.Merge(ctx, ref, n, pushed), forge.ErrRefused)
		green(pushed)
		wantError(t, "a head that has moved on", adapter.Merge(ctx, ref, n, head), forge.ErrRefused)
		wantError(t, "no head", adapter.Merge(ctx, ref, n, ""), forge.ErrRefused)
		wantSame(t, "merged so far", s.pull(t, n).Merged, false)
		if !Poll(func() bool { return adapter.Merge(ctx, ref, n, pushed) == nil }) { // a busy Gitea tests the merge for long
			t.Fatal(adapter.Merge(ctx, ref, n, pushed))
		}
		wantSame(t, "commits after a squash", s.work.commitsOnMain(t), 2)
	case forge.Queuer:
		repo := s.repo.(queueingRepo)
		queued := func() {
			t.Helper()
			groups, err := adapter.Groups(ctx, ref)
			noError(t, err)
			wantSame(t, "the groups", groups, repo.Groups("main"))
		}
		queued()
		second, secondHead := s.open(t, "second")
		green(head)
		green(secondHead)
		first := repo.Enqueue(t, s.Agent, n)
		wantSame(t, "the second group's base", repo.Enqueue(t, s.Agent, second).Base, first.Head)
		queued()
		repo.Dequeue(t, s.Agent, n)
		queued()
		wantSame(t, "merged without a status on the group", repo.MergeGroup(t, "main"), false)
		green(repo.Groups("main")[0].Head)
		wantSame(t, "merged with one", repo.MergeGroup(t, "main"), true)
		queued()
	default:
		t.Fatal("the adapter neither merges nor has a queue")
	}
}

func conformFailures(t *testing.T, s *scene) {
	n, head := s.open(t, "topic")
	comment := s.repo.Comment(t, s.Admin, n, "hello")
	calls := func(ctx context.Context, repo forge.Repo) map[string]error {
		_, _, pullErr := s.forge.Pull(ctx, repo, n)
		_, statusErr := s.forge.Status(ctx, repo, head, "humangate")
		_, ownErr := s.forge.(forge.Actions).OwnStatus(ctx, repo, head, "humangate")
		return map[string]error{
			"Repo":          errorOf(s.forge.Repo(ctx, repo)),
			"Pull":          pullErr,
			"OpenPulls":     errorOf(s.forge.OpenPulls(ctx, repo)),
			"Status":        statusErr,
			"OwnStatus":     ownErr,
			"SetStatus":     s.forge.SetStatus(ctx, repo, head, "humangate", gate.Status{Signal: gate.Success}),
			"Comments":      errorOf(s.forge.Comments(ctx, repo, n)),
			"CreateComment": errorOf(s.forge.CreateComment(ctx, repo, n, "text")),
			"EditComment":   s.forge.EditComment(ctx, repo, comment, "text"),
			"DeleteComment": s.forge.DeleteComment(ctx, repo, comment),
			"ThumbsUp":      s.forge.ThumbsUp(ctx, repo, comment),
			"Member":        errorOf(s.forge.Member(ctx, repo, s.Maintainer.Person)),
			"Writers":       errorOf(s.forge.Writers(ctx, repo)),
		}
	}
	gone := s.repo.Ref()
	gone.ID, gone.Name = gone.ID+1<<20, "gone"
	for name, err := range calls(t.Context(), gone) {
		wantError(t, name+" in a repository that is gone", err, forge.ErrNotFound)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, err := range calls(cancelled, s.repo.Ref()) {
		wantError(t, name+" after its context ended", err, context.Canceled)
	}
	wantSame(t, "statuses and comments", []int{len(s.repo.Statuses(t, head)), len(s.repo.Comments(t, n))}, []int{0, 1})
}
