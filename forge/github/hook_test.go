package github

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"humangate/forge"
	"humangate/forge/internal/payload"
)

const (
	secret = "a webhook secret"
	commit = "0123456789abcdef0123456789abcdef01234567"

	envelope = `"repository": {"id": 1, "name": "kb", "owner": {"login": "acme"}, "default_branch": "main"}, "sender": {"id": 5, "login": "maintainer"}`
	aPull    = `"pull_request": {"number": 7, "state": "open", "head": {"ref": "topic", "sha": "` + commit + `"}, "base": {"ref": "main"}}`
	aComment = `"issue": {"number": 7, "pull_request": {}}, "comment": {"id": 9, "body": "/approve", "user": {"id": 5}}`
	aReview  = `"review": {"id": 9, "state": "approved", "user": {"id": 5}}`
	aPush    = `"ref": "refs/heads/main", "after": "` + commit + `"`
	aGroup   = `"merge_group": {"head_sha": "` + commit + `", "base_sha": "` + commit + `", "head_ref": "refs/heads/odd", "base_ref": "refs/heads/main"}`

	malformed forge.Kind = "malformed"
)

func object(fields ...string) string  { return "{" + strings.Join(append(fields, envelope), ", ") + "}" }
func action(name string) string       { return `"action": "` + name + `"` }
func swap(s, old, with string) string { return strings.Replace(s, old, with, 1) }

// deliveries has what the stand-in never sends. The conformance suite has the rest.
var deliveries = []struct {
	name, event, body string
	want              forge.Kind
}{
	{"a draft again", "pull_request", object(action("converted_to_draft"), aPull), forge.PullChanged},
	{"a SHA-256 head", "pull_request", object(action("opened"), swap(aPull, commit, strings.Repeat("ab", 32))), forge.PullChanged},
	{"a comment", "issue_comment", object(action("created"), aComment), forge.CommentCreated},
	{"a review", "pull_request_review", object(action("submitted"), aPull, aReview), forge.Reviewed},
	{"a push", "push", object(aPush), forge.BranchMoved},
	{"a status", "status", object(`"sha": "` + commit + `"`), forge.StatusPosted},
	{"a group with an odd ref", "merge_group", object(action("checks_requested"), aGroup), forge.GroupQueued},
	{"a new installation", "installation", `{"action": "created", "installation": {"id": 3}}`, forge.InstallChanged},
	{"a deleted repository", "repository", object(action("deleted")), forge.RepoChanged},

	{"a ping", "ping", `{"zen": "Anything."}`, forge.Ignored},
	{"an unknown event that reuses our field names", "novel", object(`"comment": 3, "ref": []`), forge.Ignored},
	{"a label", "pull_request", object(action("labeled"), aPull), forge.Ignored},
	{"a comment on an issue", "issue_comment", object(action("created"), swap(aComment, `, "pull_request": {}`, "")), forge.Ignored},
	{"a comment in another's name", "issue_comment", object(action("created"), swap(aComment, `"id": 5`, `"id": 6`)), forge.Ignored},
	{"a line comment in another's name", "pull_request_review_comment", object(action("created"), aPull, `"comment": {"id": 9, "user": {"id": 6}}`), forge.Ignored},
	{"a review whose text was not edited", "pull_request_review", object(action("edited"), aPull, aReview), forge.Ignored},
	{"a tag", "push", object(swap(aPush, "heads", "tags")), forge.Ignored},

	{"nothing", "push", "", malformed},
	{"half a body", "ping", `{"zen": `, malformed},
	{"a list", "push", `[]`, malformed},
	{"no type", "", object(aPush), malformed},
	{"no repository", "push", "{" + aPush + "}", malformed},
	{"a name that is a path", "push", swap(object(aPush), `"kb"`, `"../kb"`), malformed},
	{"a head that is an option", "pull_request", object(action("opened"), swap(aPull, commit, "--upload-pack=x")), malformed},
	{"a target that is a refspec", "pull_request", object(action("opened"), swap(aPull, `"main"`, `"main:other"`)), malformed},
	{"a review under another type", "pull_request", object(action("edited"), aPull, aReview), malformed},
	{"a comment as one on a line", "pull_request_review_comment", object(action("created"), aComment), malformed},
	{"a comment under another type", "repository", object(action("deleted"), aComment), malformed},
	{"an edit that says it is new", "issue_comment", object(action("created"), aComment, `"changes": {}`), malformed},
}

func sign(algorithm func() hash.Hash, key, body string) string {
	mac := hmac.New(algorithm, []byte(key))
	mac.Write([]byte(body))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func deliver(event, body string, form bool) (forge.Event, error) {
	header := http.Header{"X-Github-Event": {event}, "Content-Type": {"application/json"}}
	if form {
		header.Set("Content-Type", "application/x-www-form-urlencoded; charset=utf-8")
		body = "payload=" + url.QueryEscape(body)
	}
	header.Set("X-Hub-Signature-256", "sha256="+sign(sha256.New, secret, body))
	return (&Forge{secret: secret}).Parse(header, []byte(body))
}

func TestParseTellsUsedIgnoredAndMalformedApart(t *testing.T) {
	t.Parallel()
	for _, d := range deliveries {
		for _, form := range []bool{false, true} {
			event, err := deliver(d.event, d.body, form)
			if errors.Is(err, forge.ErrMalformed) {
				event.Kind, err = malformed, nil
			}
			if event.Kind != d.want || err != nil {
				t.Errorf("%s (as a form: %t) is %q, %v; want %q", d.name, form, event.Kind, err, d.want)
			}
		}
	}
}

func TestParseTakesOnlyTheRightSignature(t *testing.T) {
	t.Parallel()
	body := object(aPush)
	right := sign(sha256.New, secret, body)
	for name, c := range map[string]struct{ secret, header, value string }{
		"none":                   {secret, "Accept", "*/*"},
		"an empty one":           {secret, "X-Hub-Signature-256", "sha256="},
		"half of one":            {secret, "X-Hub-Signature-256", "sha256=" + right[:32]},
		"no prefix":              {secret, "X-Hub-Signature-256", right},
		"another secret's":       {secret, "X-Hub-Signature-256", "sha256=" + sign(sha256.New, "other", body)},
		"SHA-1":                  {secret, "X-Hub-Signature", "sha1=" + sign(sha1.New, secret, body)},
		"no secret on both ends": {"", "X-Hub-Signature-256", "sha256=" + sign(sha256.New, "", body)},
	} {
		header := http.Header{"X-Github-Event": {"push"}, c.header: {c.value}}
		if _, err := (&Forge{secret: c.secret}).Parse(header, []byte(body)); !errors.Is(err, forge.ErrSignature) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, d := range deliveries {
		f.Add(d.event, d.body)
	}
	f.Fuzz(func(t *testing.T, eventType, body string) {
		event, err := deliver(eventType, body, false)
		if fromForm, formErr := deliver(eventType, body, true); fmt.Sprint(fromForm, formErr) != fmt.Sprint(event, err) {
			t.Fatalf("JSON gives %+v, %v, and a form %+v, %v", event, err, fromForm, formErr)
		}
		sound := event.Repo.ID > 0 && strings.Count(event.Repo.FullName(), "/") == 1
		switch event.Kind {
		case forge.Ignored, forge.InstallChanged:
			sound = err == nil || errors.Is(err, forge.ErrMalformed) && len(err.Error()) < 1000
		case forge.PullChanged, forge.PullClosed, forge.Reviewed:
			sound = sound && event.Pull.Number > 0 && payload.IsCommit(event.Pull.Head) && payload.IsBranch(event.Pull.Target)
		case forge.CommentCreated:
			sound = sound && event.Pull.Number > 0 && event.Sender.ID != 0 && event.Sender.ID == event.Comment.Author.ID
		case forge.BranchMoved:
			sound = sound && payload.IsBranch(event.Branch)
		case forge.StatusPosted:
			sound = sound && payload.IsCommit(event.Commit)
		case forge.GroupQueued, forge.GroupDestroyed:
			sound = sound && payload.IsCommit(event.Group.Head) && payload.IsCommit(event.Group.Base) && payload.IsBranch(event.Group.Target)
		}
		if !sound {
			t.Fatalf("got %+v, %v", event, err)
		}
	})
}
