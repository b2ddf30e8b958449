package pages

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/records"
	"humangate/bot/internal/signin"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// namedForge goes by a repository's name. The visitor is an admin of all but
// "hidden", which they can't read, "down", which fails, and "theirs", which they only read.
type namedForge struct{ openForge }

func (namedForge) CanRead(_ context.Context, _ *signin.Visitor, repo forge.Repo) (bool, error) {
	if repo.Name == "down" {
		return false, errors.New("the forge is down")
	}
	return repo.Name != "hidden", nil
}

func (namedForge) Member(_ context.Context, repo forge.Repo, who gate.Person, _ []string) (gate.Member, error) {
	if repo.Name == "theirs" {
		return gate.Member{Person: who, Role: gate.RoleRead}, nil
	}
	return gate.Member{Person: who, Role: gate.RoleAdmin}, nil
}

func (namedForge) Policy(context.Context, forge.Repo) (gate.Policy, error) {
	return gate.Policy{Approvers: []string{"role:admin"}}, nil
}

func (namedForge) Patch(context.Context, forge.Repo, string, []gate.File, int) (git.Patch, error) {
	return git.Patch{}, errors.New("it has no diffs")
}

// desk is one visitor's browser before stored gates. No worker runs, so commands stay in their inboxes.
type desk struct {
	*bottest.Scene
	t         *testing.T
	forges    map[string]Forge
	templates *template.Template
	cookies   map[string]*http.Cookie
	signedOut bool
	gates     int
}

func newDesk(t *testing.T) *desk {
	t.Helper()
	templates, err := parseTemplates("")
	bottest.Must(t, err)
	s := bottest.New(t, fakeforge.Gitea)
	return &desk{Scene: s, t: t, forges: map[string]Forge{s.Known.Forge: namedForge{}}, templates: templates, cookies: map[string]*http.Cookie{}}
}

// adding returns a change that adds files. Those under tmp/ are outside its hash.
func adding(paths ...string) gate.Change {
	var c gate.Change
	for _, path := range paths {
		f := gate.File{Path: gate.Path(path), Op: gate.Added, Class: gate.Ordinary, Hashed: true,
			Rows: []gate.Row{{OldMode: "000000", NewMode: "100644", NewID: "1", Path: gate.Path(path)}}}
		if strings.HasPrefix(path, "tmp/") {
			f.Class, f.Hashed = gate.Scratch, false
		}
		c.Files = append(c.Files, f)
	}
	return c.WithFiles(c.Files)
}

// open stores a waiting gate in a repository of its own, after edits.
func (d *desk) open(name string, c gate.Change, edits ...func(*records.Gate)) records.Gate {
	d.gates++
	repo := records.Repo{Forge: d.Known.Forge, Repo: forge.Repo{ID: int64(1000 + d.gates), Owner: "org", Name: name}}
	sum := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, d.gates)))
	g := records.Gate{Place: records.Place{PullID: repo.ID().Pull(d.gates), Repository: repo.Repo.FullName()}, Record: gate.Record{
		State: gate.Waiting, Change: c, Pull: gate.Pull{Number: d.gates, Author: gate.Person{ID: 2, Login: "agent"}, Target: "main"},
		Gate: &gate.Gate{ID: sum[:32], Digest: sum[32:44], Hash: c.Hash, OpenedAt: time.Unix(int64(d.gates), 0),
			Terms: gate.Terms{Quorums: []gate.Quorum{{Approvers: []string{"role:admin"}, Approvals: 1}}}}}}
	for _, edit := range edits {
		edit(&g)
	}
	d.Commit(func(tx *store.Tx) { repo.Save(tx); g.Save(tx) })
	return g
}

// ask has handle answer a request for address, which is a form's if there are fields.
func (d *desk) ask(handle handler, address string, fields url.Values) *httptest.ResponseRecorder {
	d.t.Helper()
	req, reply := httptest.NewRequest(http.MethodGet, address, strings.NewReader(fields.Encode())), httptest.NewRecorder()
	if fields != nil {
		req.Method = http.MethodPost
		req.Header.Set("Content-Type", echo.MIMEApplicationForm)
	}
	for _, cookie := range d.cookies {
		req.AddCookie(cookie)
	}
	c := echo.New().NewContext(req, reply)
	c.SetParamNames("id")
	c.SetParamValues(strings.Split(req.URL.Path+"//", "/")[2])
	r := &request{Context: c, ctx: d.t.Context(), templates: d.templates, log: bottest.Log,
		visitor: &signin.Visitor{Account: records.Account{Forge: d.Known.Forge, Person: gate.Person{ID: 1, Login: "admin"}}, Provider: &signin.Provider{}}}
	bottest.Must(d.t, r.answerError(handle(r), new(authHandler).offerSignIn))
	for _, cookie := range reply.Result().Cookies() {
		if d.cookies[cookie.Name] = cookie; cookie.MaxAge < 0 {
			delete(d.cookies, cookie.Name)
		}
	}
	return reply
}

func (d *desk) decisions() decisionHandler { return decisionHandler{store: d.Store, forges: d.forges} }

func (d *desk) inbox() string {
	return d.ask(overviewHandler{d.Store, d.forges}.inbox, "/", nil).Body.String()
}

func (d *desk) page(g records.Gate, query string) string {
	h := gateHandler{store: d.Store, diffs: differ{store: d.Store, slots: make(chan struct{}, 1)}}
	return d.ask(withGate(d.Store, d.forges, h.show), pathOf(g)+query, nil).Body.String()
}

// press sends g's form with text, and with others ticked.
func (d *desk) press(g records.Gate, a action, text string, others ...records.Gate) *httptest.ResponseRecorder {
	fields := url.Values{"action": {string(a)}, "digest": {g.Record.Gate.Digest}, "text": {text}, "to": {"writer"}}
	for _, other := range others {
		fields.Add("with", nameOf(other))
	}
	return d.ask(new(authHandler).keepingForm(func(r *request) error {
		if d.signedOut {
			return signin.ErrSignedOut
		}
		bottest.Must(d.t, r.Request().ParseForm())
		return d.decisions().decide(r)
	}), pathOf(g), fields)
}

// sent returns the commands that wait in a gate's inbox.
func (d *desk) sent(g records.Gate) (inputs []gate.Input) {
	d.t.Helper()
	notes, err := g.Inbox().Range(d.t.Context(), d.Store, store.Span{})
	bottest.Must(d.t, err)
	for _, note := range notes {
		inputs = append(inputs, *note.Value.Input)
	}
	return inputs
}

func pathOf(g records.Gate) string { return "/gates/" + g.Record.Gate.ID }

func nameOf(g records.Gate) string { return g.Record.Gate.ID + ":" + g.Record.Gate.Digest }

func mustSay(t *testing.T, page string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(page, word) {
			t.Fatalf("%.200q is missing from:\n%s", word, page)
		}
	}
}

func mustNotSay(t *testing.T, page string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(page, word) {
			t.Fatalf("%.200q should not be in:\n%s", word, page)
		}
	}
}
