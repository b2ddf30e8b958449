package forgetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"humangate/gate"
)

// The host speaks to Gitea by itself, so that a fault in the adapter can't hide
// in the code that checks the adapter.
var giteaClient = &http.Client{Timeout: Patience, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// giteaRefusal is an answer other than 2xx.
type giteaRefusal struct {
	request string
	status  int
	body    string
}

func (e *giteaRefusal) Error() string {
	return fmt.Sprintf("Gitea answered %s with %d: %s", e.request, e.status, e.body)
}

func giteaAnswered(err error, status int) bool {
	refusal, ok := errors.AsType[*giteaRefusal](err)
	return ok && refusal.status == status
}

// send calls the API as an account. in and out are JSON bodies; either may be nil.
func (g *Gitea) send(as Account, method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	req, err := http.NewRequest(method, g.URL()+"/api/v1"+path, &body)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	// Admin does all the polling, and here a password costs Gitea an eighth of a token.
	if as.Token == "" || as.Login == g.Cast().Admin.Login {
		req.SetBasicAuth(as.Login, as.Password)
	} else {
		req.Header.Set("Authorization", "token "+as.Token)
	}
	resp, err := giteaClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		return err
	case resp.StatusCode >= http.StatusMultipleChoices:
		return &giteaRefusal{method + " " + path + " by " + as.Login, resp.StatusCode, string(bytes.TrimSpace(reply))}
	case out == nil:
		return nil
	}
	return json.Unmarshal(reply, out)
}

// call is send for a request that must succeed.
func (g *Gitea) call(t testing.TB, as Account, method, path string, in, out any) {
	t.Helper()
	if err := g.send(as, method, path, in, out); err != nil {
		t.Fatal(err)
	}
}

// giteaPages returns every page of a list. path ends in a query.
func giteaPages[T any](t testing.TB, g *Gitea, path string) []T {
	t.Helper()
	const limit = 50
	var all []T
	for n := 1; ; n++ {
		var page []T
		g.call(t, g.Cast().Admin, http.MethodGet, fmt.Sprintf("%s&limit=%d&page=%d", path, limit, n), nil, &page)
		if all = append(all, page...); len(page) < limit {
			return all
		}
	}
}

func giteaPerson(user *sdk.User) gate.Person {
	if user == nil {
		return gate.Person{}
	}
	return gate.Person{ID: user.ID, Login: user.UserName}
}
