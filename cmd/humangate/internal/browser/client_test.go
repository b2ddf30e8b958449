package browser

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"humangate/forge/forgetest"
)

// client is a browser without scripts.
type client struct {
	t    testing.TB
	s    *site
	http *http.Client
}

type reply struct {
	t      testing.TB
	code   int
	url    string // after redirects
	header http.Header
	body   string
}

func (s *site) anonymous() *client {
	jar, _ := cookiejar.New(nil) // it can't fail
	return &client{s.t, s, &http.Client{Jar: jar, Timeout: forgetest.Patience}}
}

// knownToGitHub returns a client that is signed in to the stand-in, but not yet to the bot.
func (s *site) knownToGitHub(as forgetest.Account) *client {
	s.t.Helper()
	c := s.anonymous()
	c.http.Jar.SetCookies(mustParse(s.t, s.Host.URL()+"/login/"), []*http.Cookie{s.github().SignIn(s.t, as)})
	return c
}

func (s *site) client(as forgetest.Account) *client {
	s.t.Helper()
	c := s.knownToGitHub(as)
	c.get(s.url+"/auth/github").is(http.StatusOK, as.Login)
	return c
}

func mustParse(t testing.TB, address string) *url.URL {
	t.Helper()
	u, err := url.Parse(address)
	check(t, err)
	return u
}

// stepwise returns the same browser, but one that follows no redirect.
func (c *client) stepwise() *client {
	stops := *c.http
	stops.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{c.t, c.s, &stops}
}

func (c *client) do(req *http.Request) reply {
	c.t.Helper()
	resp, err := c.http.Do(req)
	check(c.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	check(c.t, err)
	return reply{c.t, resp.StatusCode, resp.Request.URL.String(), resp.Header, string(body)}
}

// send takes headers as pairs of name and value.
func (c *client) send(method, address string, form url.Values, headers ...string) reply {
	c.t.Helper()
	req, err := http.NewRequest(method, address, strings.NewReader(form.Encode()))
	check(c.t, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	return c.do(req)
}

func (c *client) get(address string, headers ...string) reply {
	c.t.Helper()
	return c.send(http.MethodGet, address, nil, headers...)
}

// post reloads for as long as the page says that the answer is on its way.
func (c *client) post(address string, form url.Values, headers ...string) reply {
	c.t.Helper()
	got := c.send(http.MethodPost, address, form, headers...)
	forgetest.Poll(func() bool {
		if got.code == http.StatusAccepted {
			got = c.get(got.url)
		}
		return got.code != http.StatusAccepted
	})
	return got
}

// press opens a page and sends its form with fields, as pairs of name and value.
func (c *client) press(address string, fields ...string) reply {
	c.t.Helper()
	return c.post(address, c.get(address).form(fields...))
}

var (
	hiddenField = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)"`)
	tag         = regexp.MustCompile(`<[^>]*>`)
)

// form returns the page's hidden fields and further ones, as pairs of name and value.
func (r reply) form(fields ...string) url.Values {
	form := url.Values{}
	for _, m := range hiddenField.FindAllStringSubmatch(r.body, -1) {
		form.Set(m[1], html.UnescapeString(m[2]))
	}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return form
}

func (r reply) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(r.body, ""))), " ")
}

func (r reply) is(code int, words ...string) reply {
	r.t.Helper()
	if r.code != code {
		r.t.Fatalf("%s is %d, not %d:\n%.4000s", r.url, r.code, code, r.text())
	}
	says(r.t, r.text(), words...)
	return r
}

// link returns the address of the first link with that text.
func (r reply) link(text string) string {
	r.t.Helper()
	m := regexp.MustCompile(`href="([^"]*)"[^>]*>` + regexp.QuoteMeta(text)).FindStringSubmatch(r.body)
	if m == nil {
		r.t.Fatalf("%s has no link %q:\n%.4000s", r.url, text, r.text())
	}
	return mustParse(r.t, r.url).ResolveReference(mustParse(r.t, html.UnescapeString(m[1]))).String()
}
