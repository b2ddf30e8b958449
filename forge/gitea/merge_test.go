package gitea

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"humangate/forge"
)

func TestARefusedMergeIsPutInPlainWords(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		style          string
		status         int
		message, words string
		passing        bool
	}{
		{"merge", 405, "Please try again later", "most likely because it conflicts", true},
		{"merge", 409, "merge push out of date", "keeps moving", true},
		{"merge", 409, "PushRejected with remote message: error: cannot lock ref 'refs/heads/main'", "keeps moving", true},
		{"merge", 409, "", "it conflicts with its target", false},
		{"merge", 405, "Work in progress PRs cannot be merged", "is a draft", false},
		{"merge", 405, "User not allowed to merge PR", "allow-list", false},
		{"merge", 405, "Not all required status checks successful", "another required check", false},
		{"merge", 405, "Does not have enough approvals", "approving reviews", false},
		{"merge", 405, "@someone is new", "Gitea says `@someone is new`", false},
		{"fast-forward-only", 500, "", "only fast-forwards", true},
		{"merge", 500, "", "", false},
	} {
		f := behind(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				fmt.Fprintf(w, `{"id": 1, "name": "kb", "owner": {"login": "acme"}, "default_merge_style": %q}`, c.style)
				return
			}
			w.WriteHeader(c.status)
			fmt.Fprintf(w, `{"message": %q}`, c.message)
		})
		err := f.TryMerge(t.Context(), kb, 7, commit)
		declined, ok := errors.AsType[*forge.DeclinedError](err)
		if err == nil || ok != (c.words != "") || ok && (!strings.Contains(declined.Why, c.words) || declined.Passing != c.passing) {
			t.Errorf("%d %q gives %v", c.status, c.message, err)
		}
		if awaited := c.words == "another required check" || c.words == "approving reviews"; ok && declined.Pending != awaited {
			t.Errorf("%q: Pending is %t", c.message, declined.Pending)
		}
	}
}
