package rest

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const token = "the-token"

func clientOn(network script) Client {
	wire := NewWire(nil)
	wire.transport = network
	return wire.Client("https://forge.invalid/api", token)
}

func replyWith(req *http.Request, status int, body string, header ...string) (*http.Response, error) {
	resp, err := reply(req, status, header...)
	resp.Body = io.NopCloser(strings.NewReader(body))
	return resp, err
}

type named struct{ Name string }

func TestAClientSpeaksJSONWithItsToken(t *testing.T) {
	t.Parallel()
	c := clientOn(func(req *http.Request) (*http.Response, error) {
		body, _ := io.ReadAll(req.Body)
		got := fmt.Sprintln(req.Method, req.URL, req.Header.Get("Authorization"), req.Header.Get("Content-Type"), strings.TrimSpace(string(body)))
		if want := `PUT https://forge.invalid/api/thing?a=1 Bearer the-token application/json {"Name":"in"}` + "\n"; got != want {
			t.Errorf("sent %s, want %s", got, want)
		}
		return replyWith(req, http.StatusCreated, `{"name": "out"}`, "X-Total-Count", "3")
	})
	var out named
	header, err := c.Do(t.Context(), http.MethodPut, "/thing?a=1", named{"in"}, &out)
	if err != nil || out.Name != "out" || header.Get("X-Total-Count") != "3" {
		t.Errorf("got %+v, %v, %v", out, header, err)
	}
}

func TestAClientRepeatsAReadButNoWrite(t *testing.T) {
	t.Parallel()
	for method, want := range map[string]int{"GET": 3, "POST": 1, "PUT": 1, "PATCH": 1, "DELETE": 1} {
		synctest.Test(t, func(t *testing.T) {
			sent := 0
			_, err := clientOn(func(req *http.Request) (*http.Response, error) {
				if sent++; sent < 3 {
					return reply(req, http.StatusBadGateway)
				}
				return reply(req, http.StatusOK)
			}).Do(t.Context(), method, "/thing", nil, nil)
			if sent != want || (err == nil) != (want == 3) {
				t.Errorf("%s was sent %d times, want %d; %v", method, sent, want, err)
			}
		})
	}
}

func TestWhatAFailingReadSays(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status     int
		body, want string
		is         error
	}{
		{404, `{"message": "Not Found"}`, "the forge answered 404 Not Found", ErrNotFound},
		{410, `<h1>gone</h1>`, "the forge answered 410 Gone", ErrNotFound},
		{401, `{"message": " bad: the-token "}`, "the forge answered 401 Unauthorized: bad: ...", ErrForbidden},
		{403, `{"status": "200", "message": "no"}`, "the forge answered 403 Forbidden: no", ErrForbidden},
		{422, `{"message": "` + strings.Repeat("x", 400) + `"}`, "the forge answered 422 Unprocessable Entity: " + strings.Repeat("x", 300), ErrRefused},
		{408, `{}`, "the forge answered 408 Request Timeout", nil},
		{302, `{}`, "the forge answered 302 Found", nil},
		{403, `{"message": "a secondary rate limit"}`, "the forge's rate limit is reached until 00:01:00 UTC", nil},
		{200, ` `, "the forge did not answer: the reply is empty", nil},
		{204, ``, "EOF", nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := clientOn(func(req *http.Request) (*http.Response, error) { return replyWith(req, c.status, c.body) })
			_, _, err := Get[named](t.Context(), client, "/thing")
			if fmt.Sprint(err) != c.want {
				t.Errorf("%d says %q, want %q", c.status, err, c.want)
			}
			for _, lasting := range []error{ErrNotFound, ErrForbidden, ErrRefused} {
				if errors.Is(err, lasting) != errors.Is(c.is, lasting) {
					t.Errorf("%d is to be %v, and is not as to %q", c.status, c.is, lasting)
				}
			}
		})
	}
}

func TestOneClientsRateLimitStopsNoOther(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var sent []string
		wire := NewWire(nil)
		wire.transport = script(func(req *http.Request) (*http.Response, error) {
			sent = append(sent, req.Header.Get("Authorization"))
			return reply(req, http.StatusTooManyRequests)
		})
		first, second := wire.Client("https://forge.invalid", "first"), wire.Client("https://forge.invalid", "second")
		began := time.Now()
		for _, c := range []Client{first, first, second} {
			_, _, err := Get[named](t.Context(), c, "/thing")
			if _, limited := errors.AsType[*LimitedError](err); !limited {
				t.Errorf("want a limit, got %v", err)
			}
		}
		if !slices.Equal(sent, []string{"Bearer first", "Bearer second"}) || time.Since(began) > 0 {
			t.Errorf("sent %q in %s", sent, time.Since(began))
		}
	})
}

func TestATokenFollowsARedirectOnlyOnItsOrigin(t *testing.T) {
	t.Parallel()
	for to, follows := range map[string]bool{
		"/new":                           true,
		"https://Forge.invalid:443/new":  true,
		"https://forge.invalid:8443/new": false,
		"http://forge.invalid:443/new":   false,
		"https://sub.forge.invalid/new":  false,
		"//elsewhere.invalid/new":        false,
	} {
		arrived := false
		_, _, err := Get[named](t.Context(), clientOn(func(req *http.Request) (*http.Response, error) {
			if arrived = req.URL.Path == "/new"; arrived {
				return reply(req, http.StatusOK)
			}
			return reply(req, http.StatusTemporaryRedirect, "Location", to)
		}), "/old")
		if arrived != follows || follows && err != nil || !follows && StatusOf(err) != http.StatusTemporaryRedirect {
			t.Errorf("a redirect to %s: followed %t, %v", to, arrived, err)
		}
	}
}

func TestADirectClientReturnsARedirectAsItIs(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.RedirectHandler("/again", http.StatusTemporaryRedirect))
	defer server.Close()
	resp, err := Direct(time.Minute).Post(server.URL, "text/plain", strings.NewReader("a code"))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusTemporaryRedirect {
		t.Errorf("got %s", resp.Status)
	}
}

func TestTheCauseOfAFailureHoldsNoURL(t *testing.T) {
	t.Parallel()
	c := clientOn(func(req *http.Request) (*http.Response, error) { return reply(req, http.StatusNotFound) })
	_, err := (&http.Client{Transport: c.Transport}).Get(c.Root) //nolint:bodyclose // it fails
	if _, wrapped := errors.AsType[*url.Error](err); !wrapped || Cause(err).Error() != "the forge answered 404 Not Found" {
		t.Errorf("the cause of %q is %q", err, Cause(err))
	}
}

func TestAListIsWholeOrAnError(t *testing.T) {
	t.Parallel()
	all, err := Pages(func(page int) ([]int, bool, error) { return []int{page, -page}, page < 2, nil })
	if err != nil || !slices.Equal(all, []int{1, -1, 2, -2}) {
		t.Errorf("two pages give %v, %v", all, err)
	}
	all, err = Pages(func(page int) ([]int, bool, error) {
		if page == 2 {
			return nil, false, ErrRefused
		}
		return []int{page}, true, nil
	})
	if all != nil || !errors.Is(err, ErrRefused) {
		t.Errorf("a failing second page gives %v, %v", all, err)
	}
	all, err = Pages(func(page int) ([]int, bool, error) { return []int{page}, true, nil })
	if all != nil || !errors.Is(err, ErrEndless) {
		t.Errorf("pages without end give %d items, %v", len(all), err)
	}
}

func TestWhereAGitHubHasItsPagesAndItsAPI(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"https://github.com":               "https://github.com https://api.github.com",
		"https://www.GitHub.com:443":       "https://github.com https://api.github.com",
		"https://api.github.com":           "https://github.com https://api.github.com",
		"https://acme.ghe.com":             "https://acme.ghe.com https://api.acme.ghe.com",
		"https://api.acme.ghe.com":         "https://acme.ghe.com https://api.acme.ghe.com",
		"https://ghe.example":              "https://ghe.example https://ghe.example/api/v3",
		"http://ghe.example:8080/api/v3":   "http://ghe.example:8080 http://ghe.example:8080/api/v3",
		"https://github.com.example":       "https://github.com.example https://github.com.example/api/v3",
		"https://ghe.example/acme.ghe.com": "https://ghe.example/acme.ghe.com https://ghe.example/acme.ghe.com/api/v3",
	} {
		if pages, api := GitHubRoots(address); pages+" "+api != want {
			t.Errorf("%s gives %s %s, want %s", address, pages, api, want)
		}
	}
}
