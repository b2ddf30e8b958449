package github

import (
	"context"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	sdk "github.com/google/go-github/v66/github"

	"humangate/internal/rest"
)

// server is a GitHub's API, before any credentials.
type server struct {
	api  *url.URL
	wire *rest.Wire
}

func (s server) client(transport http.RoundTripper) *sdk.Client {
	client := sdk.NewClient(&http.Client{Transport: transport})
	client.BaseURL, client.UploadURL, client.UserAgent = s.api, s.api, "humangate"
	return client
}

// tokens is where a session gets its token.
type tokens interface {
	get(ctx context.Context) (string, error)
	// worked says that GitHub has just accepted the token.
	worked()
	// replace drops a token that GitHub rejected, and reports whether get will give another.
	replace(rejected string) bool
}

type fixedToken string

func (t fixedToken) get(context.Context) (string, error) { return string(t), nil }
func (fixedToken) worked()                               {}
func (fixedToken) replace(string) bool                   { return false }

// session is the API under one set of rate limits: an installation's, or a token's.
type session struct {
	*sdk.Client
	installation int64 // 0 with a token
	tokens       tokens
	wire         *rest.Wire
	limit        rest.Limit
	graphLimit   rest.Limit
	stackless    atomic.Pointer[time.Time] // when GraphQL last knew no native stacks
	unconfirmed  atomic.Pointer[time.Time] // when the query of [Forge.ConfirmPull] last failed
}

func (s server) session(tokens tokens) *session {
	made := &session{tokens: tokens, wire: s.wire}
	made.Client = s.client(rest.Transport{Send: made.send})
	return made
}

// send makes one request, and another with a new token after a 401. That is
// safe for any call, since GitHub has done nothing.
func (s *session) send(req *http.Request) (*http.Response, error) {
	limit := &s.limit
	if rest.IsGraphQL(req) {
		limit = &s.graphLimit
	}
	for first := true; ; first = false {
		token, err := s.tokens.get(req.Context())
		if err != nil {
			return nil, err
		}
		signed := req.Clone(req.Context())
		signed.Header.Set("Authorization", "Bearer "+token)
		resp, err := s.wire.Send(signed, limit)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode < http.StatusBadRequest {
			s.tokens.worked()
		}
		if resp.StatusCode != http.StatusUnauthorized || !s.tokens.replace(token) || !first {
			return resp, nil
		}
	}
}
