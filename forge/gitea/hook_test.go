package gitea

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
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

	envelope   = `"repository": {"id": 1, "name": "kb", "owner": {"login": "acme"}, "default_branch": "main"}, "sender": {"id": 5, "login": "maintainer"}`
	aPull      = `"pull_request": {"number": 7, "state": "open", "head": {"ref": "topic", "sha": "` + commit + `"}, "base": {"ref": "main"}}`
	aRejection = `"action": "reviewed", "review": {"type": "pull_request_review_rejected", "content": "/deny"}, ` + aPull
	aPush      = `"ref": "refs/heads/main", "after": "` + commit + `"`

	malformed forge.Kind = "malformed"
)

func object(fields string) string { return "{" + fields + ", " + envelope + "}" }

// deliveries has the edge cases. The conformance suite has real deliveries of the rest.
var deliveries = []struct {
	name, event, body string
	want              forge.Kind
}{
	{"a push to a pull request", "pull_request", object(`"action": "synchronized", ` + aPull), forge.PullChanged},
	{"changes requested", "pull_request_rejected", object(aRejection), forge.Reviewed},
	{"a comment", "issue_comment", object(`"action": "created", "issue": {"number": 7, "pull_request": {}}, "comment": {"id": 9, "user": {"id": 5}}`), forge.CommentCreated},
	{"a test delivery", "push", object(`"ref": "main", "after": "` + commit + `"`), forge.BranchMoved},
	{"a deleted branch", "delete", object(`"ref": "topic", "ref_type": "branch"`), forge.BranchMoved},
	{"a deleted repository", "repository", object(`"action": "deleted"`), forge.RepoChanged},

	{"a deleted tag", "delete", object(`"ref": "v1", "ref_type": "tag"`), forge.Ignored},
	{"an assignment", "pull_request", object(`"action": "assigned", ` + aPull), forge.Ignored},
	{"a comment on an issue", "issue_comment", object(`"action": "created", "issue": {"number": 7, "pull_request": null}, "comment": {"id": 9}`), forge.Ignored},
	{"an unknown event", "wiki", object(`"comment": "a page's message"`), forge.Ignored},

	{"nothing", "push", "", malformed},
	{"no type", "", object(aPush), malformed},
	{"a rejection under the type of an approval", "pull_request_approved", object(aRejection), malformed},
	{"a new branch under the type of a status", "status", object(`"sha": "` + commit + `", "ref": "topic", "ref_type": "branch"`), malformed},
	{"a branch with a line break", "delete", object(`"ref": "a\nb", "ref_type": "branch"`), malformed},
}

func sign(key, body string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(body))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func asForm(header http.Header, body string) string {
	header.Set("Content-Type", "application/x-www-form-urlencoded")
	return "payload=" + url.QueryEscape(body)
}

func deliver(event, body string, form bool) (forge.Event, error) {
	header := http.Header{"X-Gitea-Event": {event}, "X-Gitea-Signature": {sign(secret, body)}}
	if form {
		body = asForm(header, body)
	}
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
			if event.Kind != d.want || event.Approves || err != nil {
				t.Errorf("%s (as a form: %t) is %+v, %v; want %q", d.name, form, event, err, d.want)
			}
		}
	}
}

func TestParseTakesOnlyTheRightSignature(t *testing.T) {
	t.Parallel()
	header, body := http.Header{"X-Gitea-Event": {"push"}}, object(aPush)
	form := asForm(header, body)
	for name, c := range map[string]struct{ secret, signature, body string }{
		"none":                     {secret, "", form},
		"another secret's":         {secret, sign("other", body), form},
		"of the form, as GitHub's": {secret, sign(secret, form), form},
		"of a second payload":      {secret, sign(secret, body), "payload=%7B%7D&" + form},
		"no secret on both ends":   {"", sign("", body), form},
	} {
		header.Set("X-Gitea-Signature", c.signature)
		if _, err := (&Forge{secret: c.secret}).Parse(header, []byte(c.body)); !errors.Is(err, forge.ErrSignature) {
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
		case forge.Ignored:
			sound = err == nil || errors.Is(err, forge.ErrMalformed) && len(err.Error()) < 1000
		case forge.PullChanged, forge.PullClosed:
			sound = sound && event.Pull.Number > 0 && payload.IsCommit(event.Pull.Head) && payload.IsBranch(event.Pull.Target)
		case forge.CommentCreated, forge.Reviewed:
			sound = sound && event.Pull.Number > 0 && event.Sender.ID != 0 && event.Sender.ID == event.Comment.Author.ID
		case forge.BranchMoved:
			sound = sound && payload.IsBranch(event.Branch)
		}
		if !sound {
			t.Fatalf("got %+v, %v", event, err)
		}
	})
}
