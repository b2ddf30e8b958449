package forgetest

import (
	"bytes"
	"crypto/rand"
	"net/http"
	"strings"
	"testing"

	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// fakeHost is the fake forge as a [Host], for the conformance suite.
type fakeHost struct{ forge *fakeforge.Forge }

func (h fakeHost) Name() string         { return h.forge.Name }
func (fakeHost) URL() string            { return fakeforge.URL }
func (fakeHost) Env() []string          { return nil }
func (h fakeHost) Adapter() forge.Forge { return h.forge.Client(nil).Adapter() }

func (h fakeHost) Cast() Cast {
	c := h.forge.Cast
	return Cast{Bot: c.Bot, Admin: Account{Person: c.Admin}, Maintainer: Account{Person: c.Maintainer}, Second: Account{Person: c.Second},
		Writer: Account{Person: c.Writer}, Agent: Account{Person: c.Agent}, Reader: Account{Person: c.Reader}, Stranger: Account{Person: c.Stranger}}
}

func (h fakeHost) NewAccount(testing.TB) Account {
	return Account{Person: h.forge.NewAccount(rand.Text())}
}

func (h fakeHost) RenameAccount(_ testing.TB, who Account) Account {
	return Account{Person: h.forge.RenameAccount(who.Person, rand.Text())}
}

func (h fakeHost) NewRepo(_ testing.TB, files map[string]string) Repo {
	return fakeRepo{h.forge.NewRepo(files), h.forge.Cast.Admin}
}

type fakeRepo struct {
	repo  *fakeforge.Repo
	admin gate.Person
}

func (r fakeRepo) Ref() forge.Repo                               { return r.repo.Ref() }
func (fakeRepo) CloneURL(Account) string                         { return "origin" }
func (fakeRepo) Fork(_ testing.TB, as Account) string            { return as.Login + ":" }
func (r fakeRepo) Protect(_ testing.TB, branch, context string)  { r.repo.Protect(branch, context) }
func (r fakeRepo) Rename(testing.TB)                             { r.repo.Move(r.admin, r.Ref().Owner, rand.Text()) }
func (r fakeRepo) Transfer(testing.TB)                           { r.repo.Move(r.admin, rand.Text(), r.Ref().Name) }
func (r fakeRepo) Ready(_ testing.TB, as Account, n int)         { r.repo.Ready(as.Person, n) }
func (r fakeRepo) Close(_ testing.TB, as Account, n int)         { r.repo.Close(as.Person, n) }
func (r fakeRepo) Reopen(_ testing.TB, as Account, n int)        { r.repo.Reopen(as.Person, n) }
func (r fakeRepo) Merge(_ testing.TB, as Account, n int) bool    { return r.repo.Merge(as.Person, n) }
func (r fakeRepo) Pull(_ testing.TB, n int) gate.Pull            { return r.repo.Pull(n) }
func (r fakeRepo) Comments(_ testing.TB, n int) []forge.Comment  { return r.repo.Comments(n) }
func (r fakeRepo) ThumbsUp(_ testing.TB, id int64) []gate.Person { return r.repo.ThumbsUp(id) }
func (r fakeRepo) Dequeue(_ testing.TB, as Account, n int)       { r.repo.Dequeue(as.Person, n) }
func (r fakeRepo) Groups(target string) []forge.Group            { return r.repo.Groups(target) }
func (r fakeRepo) MergeGroup(_ testing.TB, target string) bool {
	return r.repo.MergeGroup(r.admin, target)
}

func (r fakeRepo) Hook(t testing.TB, url string, _ bool) {
	if url == "" {
		r.repo.Hook(nil)
		return
	}
	// The suite's receiver only parses, so it can be called while the forge is locked.
	r.repo.Hook(func(d fakeforge.Delivery) {
		header, body := d.Signed()
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		req.Header = header
		reply, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		reply.Body.Close()
	})
}

func (r fakeRepo) DeleteBranch(_ testing.TB, as Account, branch string) {
	r.repo.DeleteBranch(as.Person, branch)
}

func (r fakeRepo) PostStatus(_ testing.TB, as Account, commit, context string, signal gate.Signal) {
	r.repo.PostStatus(as.Person, commit, context, signal)
}

func (r fakeRepo) Statuses(_ testing.TB, commit string) (all []Status) {
	for _, s := range r.repo.Statuses() {
		if s.Commit == commit {
			all = append(all, Status{Status: s.Status.Status, Context: s.Context, Creator: s.By})
		}
	}
	return all
}

func (r fakeRepo) SetRole(_ testing.TB, who Account, role gate.Role) {
	r.repo.SetRole(who.Person, role)
}

func (r fakeRepo) NewTeam(_ testing.TB, members ...Account) string {
	var people []gate.Person
	for _, member := range members {
		people = append(people, member.Person)
	}
	return r.repo.NewTeam(people...)
}

func (r fakeRepo) Open(_ testing.TB, as Account, from, target string) int {
	return r.repo.Open(as.Person, from, target, false)
}

func (r fakeRepo) OpenDraft(_ testing.TB, as Account, from, target string) int {
	return r.repo.Open(as.Person, from, target, true)
}

func (r fakeRepo) Retarget(_ testing.TB, as Account, n int, target string) {
	r.repo.Retarget(as.Person, n, target)
}

// Stack gives each layer the trunk as its target, which is all that the bot sees of a stack.
func (r fakeRepo) Stack(_ testing.TB, as Account, numbers ...int) {
	for _, n := range numbers[1:] {
		r.repo.Retarget(as.Person, n, r.repo.Pull(numbers[0]).Target)
	}
}

func (r fakeRepo) Comment(_ testing.TB, as Account, n int, body string) int64 {
	return r.repo.Comment(as.Person, n, body)
}

func (r fakeRepo) CommentViaApp(t testing.TB, as Account, n int, body string) int64 {
	as.Bot = true
	return r.Comment(t, as, n, body)
}

func (r fakeRepo) EditComment(_ testing.TB, as Account, id int64, body string) {
	r.repo.EditComment(as.Person, id, body)
}

func (r fakeRepo) DeleteComment(_ testing.TB, as Account, id int64) {
	r.repo.DeleteComment(as.Person, id)
}

func (r fakeRepo) Review(_ testing.TB, as Account, n int, body string, approve bool) {
	r.repo.Review(as.Person, n, body, approve)
}

func (r fakeRepo) Enqueue(_ testing.TB, as Account, n int) forge.Group {
	return r.repo.Enqueue(as.Person, n)
}

func (r fakeRepo) AllowMerge(_ testing.TB, branch string, people ...gate.Person) {
	r.repo.Protect(branch, "humangate", people...)
}

func (fakeRepo) SetMergeStyle(t testing.TB, style string) {
	if style != "squash" {
		t.Fatalf("the fake forge can't merge in the style %q", style)
	}
}

// fakeWork is a [workingCopy] that was cloned when main was at a commit.
type fakeWork struct {
	repo               *fakeforge.Repo
	as                 gate.Person
	main, branch, head string
}

func (w *fakeWork) resolve(name string) string {
	return map[string]string{"HEAD": w.head, "origin/main": w.main}[name]
}

func (w *fakeWork) Branch(_ testing.TB, name, from string) { w.branch, w.head = name, w.resolve(from) }
func (w *fakeWork) Push(t testing.TB)                      { w.PushTo(t, "origin", "HEAD") }
func (w *fakeWork) commitsOnMain(testing.TB) int           { return len(w.repo.Log(w.repo.Tip("main"))) }

func (w *fakeWork) Commit(_ testing.TB, files map[string]string) string {
	w.head = w.repo.Commit(w.head, files)
	return w.head
}

func (w *fakeWork) PushTo(_ testing.TB, url, refspec string) {
	from, to, named := strings.Cut(refspec, ":")
	branch, isBranch := strings.CutPrefix(to, "refs/heads/")
	switch {
	case !named:
		branch = w.branch
	case !isBranch:
		w.repo.PushTag(w.as)
		return
	}
	w.repo.Push(w.as, strings.TrimPrefix(url, "origin")+branch, w.resolve(from))
}

func (w *fakeWork) pushAll(t testing.TB, refspecs ...string) {
	for _, refspec := range refspecs {
		w.PushTo(t, "origin", refspec)
	}
}
