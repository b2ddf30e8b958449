package git

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"humangate/forge"
)

func TestATagIsExactlyThatTagPeeled(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	first := o.commit("main", revisions{"a": plain("1")})
	second := o.commit("v3", revisions{"a": plain("2")}, first)
	o.git("", "tag", "v1", first)
	o.git("", "tag", "v1.1", second)
	o.git("", "tag", "--message=two", "v2", second)
	o.git("", "tag", "--message=of a tag", "v2.0", "v2")
	o.git("", "tag", "v3.0", second)
	o.git("", "branch", "v1", second)
	o.git("", "branch", "refs/tags/v4", second)
	cases := map[string]string{"v1": first, "v1.1": second, "v2": second, "v2.0": second, "v3": "", "v4": "", "V1": "", "v": ""}
	for tag, want := range cases {
		got, err := o.mirrors.Tag(t.Context(), o.remote, tag)
		if got != want || (err != nil) != (want == "") || err != nil && !errors.Is(err, forge.ErrNotFound) {
			t.Errorf("%s: got %q, %v; want %q", tag, got, err, want)
		}
	}
	for _, tag := range []string{"", "v1 v2", "v1\n"} {
		if _, err := o.mirrors.Tag(t.Context(), o.remote, tag); !errors.Is(err, forge.ErrNotFound) {
			t.Errorf("%q: got %v", tag, err)
		}
	}
	if n := o.asked(""); n != len(cases) {
		t.Errorf("%d lookups took %d requests", len(cases), n)
	}
}

func TestATagIsFoundInAnotherFormatAndAfterARename(t *testing.T) {
	t.Parallel()
	o := newOriginOf(t, formatSHA256)
	want := o.commit("main", revisions{"a": plain("1")})
	o.git("", "tag", "v1", want)
	o.interfere(func(w http.ResponseWriter, r *http.Request, _ string) bool {
		rest, old := strings.CutPrefix(r.URL.RequestURI(), "/old.git")
		if old {
			http.Redirect(w, r, "/repo.git"+rest, http.StatusMovedPermanently)
		}
		return old
	})
	renamed := o.remote
	renamed.URL = strings.Replace(renamed.URL, "repo.git", "old.git", 1)
	for _, at := range []forge.Remote{o.remote, renamed} {
		if got, err := o.mirrors.Tag(t.Context(), at, "v1"); got != want || err != nil {
			t.Errorf("%s: got %q, %v", at.URL, got, err)
		}
	}
}

func TestALookupOfATagStaysOnItsSiteAndWithinItsLimit(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	o.interfere(func(w http.ResponseWriter, r *http.Request, _ string) bool {
		http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusTemporaryRedirect)
		return true
	})
	if got, err := o.mirrors.Tag(t.Context(), o.remote, "v1"); got != "" || err == nil {
		t.Errorf("after a redirect: got %q, %v", got, err)
	}

	line := strings.Repeat("1", 40) + " refs/tags/v1." + strings.Repeat("0", 4000)
	o.interfere(func(w http.ResponseWriter, _ *http.Request, _ string) bool {
		_, _ = io.WriteString(w, strings.Repeat(fmt.Sprintf("%04x%s", len(line)+4, line), maxTagListBytes/4000))
		return true
	})
	if _, err := o.mirrors.Tag(t.Context(), o.remote, "v1"); !errors.Is(err, ErrTooLarge) {
		t.Errorf("with too many tags: got %v", err)
	}
}
