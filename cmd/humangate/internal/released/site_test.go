package released

import (
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
)

const (
	apiToken      = "reads-the-api-0123456789abcdef"
	reporterToken = "posts-reports-0123456789abcdef"
)

// site is a repository on a stand-in, and a bot for it that has the API and the pages.
type site struct {
	rig.StandIn
	t      testing.TB
	github *forgetest.GitHub
	url    string // the bot's public one; passkeys need a host name
}

// newSite leaves the bot stopped, and the repository without a webhook.
func newSite(t testing.TB, files map[string]string) *site {
	t.Helper()
	github := rig.StartGitHub(t, forgetest.GitHubOptions{NoRateLimits: true})
	story := rig.NewBareStory(t, github, files, rig.NewBot(t, github))
	return &site{rig.AsStandIn(story), t, github, strings.Replace(story.Bot.URL, "127.0.0.1", "localhost", 1)}
}

func (s *site) start(env ...string) {
	s.t.Helper()
	id, secret := s.github.NewOAuthApp(s.url+"/auth/github/callback", 0)
	s.Repo.Protect(s.t, "main", "humangate")
	s.Repo.Hook(s.t, s.Bot.HookURL(s.github), false)
	s.Bot.Start(append(env, "HUMANGATE_PUBLIC_URL="+s.url, "HUMANGATE_GITHUB_CLIENT_ID="+id, "HUMANGATE_GITHUB_CLIENT_SECRET="+secret,
		"HUMANGATE_API_TOKEN="+apiToken, "HUMANGATE_REPORTER_TOKENS=harness:"+reporterToken)...)
}

// request returns one with the token or the signature that its route asks for, if any.
func (s *site) request(method, path, body string) *http.Request {
	s.t.Helper()
	r, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	check(s.t, err)
	r.Header.Set("Content-Type", "application/json")
	switch {
	case strings.HasPrefix(path, "/api/") && method == http.MethodGet:
		r.Header.Set("Authorization", "Bearer "+apiToken)
	case strings.HasPrefix(path, "/api/"):
		r.Header.Set("Authorization", "Bearer "+reporterToken)
	case strings.HasPrefix(path, "/operator/"):
		s.signAsOperator(r, body)
	default:
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return r
}

// signAsOperator shares no code with the bot, so that the two can't change together.
func (s *site) signAsOperator(r *http.Request, body string) {
	s.t.Helper()
	key, err := hkdf.Key(sha256.New, []byte(s.github.Options().WebhookSecret), []byte("humangate-operator-v1"), "", sha256.Size)
	check(s.t, err)
	now, nonce, mac := fmt.Sprint(time.Now().Unix()), rand.Text(), hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s\n%s\n%s\n%s\n%s", r.Method, r.URL.Path, now, nonce, body)
	r.Header.Set("X-Humangate-Time", now)
	r.Header.Set("X-Humangate-Nonce", nonce)
	r.Header.Set("X-Humangate-Signature", hex.EncodeToString(mac.Sum(nil)))
}

// visitor is a program, or a browser without scripts.
type visitor struct {
	s      *site
	client *http.Client
}

func (s *site) program() visitor { return visitor{s, &http.Client{Timeout: forgetest.Patience}} }

func (s *site) signIn(as forgetest.Account) visitor {
	s.t.Helper()
	forge, err := url.Parse(s.github.URL() + "/login/")
	check(s.t, err)
	v := s.program()
	v.client.Jar, err = cookiejar.New(nil)
	check(s.t, err)
	v.client.Jar.SetCookies(forge, []*http.Cookie{s.github.SignIn(s.t, as)})
	v.get("/auth/github")
	return v
}

func (v visitor) try(method, path, body string) (status int, answer string) {
	v.s.t.Helper()
	resp, err := v.client.Do(v.s.request(method, path, body))
	check(v.s.t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	check(v.s.t, err)
	return resp.StatusCode, string(text)
}

// do is try for a request that must succeed.
func (v visitor) do(method, path, body string) string {
	v.s.t.Helper()
	status, answer := v.try(method, path, body)
	if status >= http.StatusMultipleChoices {
		v.s.t.Fatalf("%s %s is %d:\n%.4000s", method, path, status, answer)
	}
	return answer
}

func (v visitor) get(path string) string {
	v.s.t.Helper()
	return v.do(http.MethodGet, path, "")
}

func (v visitor) post(path, body string) string {
	v.s.t.Helper()
	return v.do(http.MethodPost, path, body)
}

var hiddenField = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)"`)

// form returns a page's hidden fields.
func (v visitor) form(page string) url.Values {
	v.s.t.Helper()
	form := url.Values{}
	for _, field := range hiddenField.FindAllStringSubmatch(v.get(page), -1) {
		form.Set(field[1], html.UnescapeString(field[2]))
	}
	return form
}
