package github

import (
	"context"
	"errors"
	"net/http"

	"humangate/gate"
	"humangate/internal/rest"
)

// account returns whom the session's token acts as.
func (s *session) account(ctx context.Context) (gate.Person, error) {
	me, _, err := s.Users.Get(ctx, "")
	if rest.StatusOf(err) != http.StatusForbidden {
		return person(me), err
	}
	// An installation's token has no user. It may be a workflow's own or any
	// App's, and only GraphQL says which.
	if bot, viewerErr := s.viewer(ctx); viewerErr != nil || bot.ID != 0 {
		return bot, viewerErr
	}
	return gate.Person{}, err
}

// viewer asks GraphQL for the token's account. It is zero if GraphQL won't tell.
func (s *session) viewer(ctx context.Context) (gate.Person, error) {
	data, err := graphql[struct{ Viewer actor }](ctx, s, "{ viewer { login databaseId } }", nil)
	if _, refused := errors.AsType[graphFailure](err); refused {
		return gate.Person{}, nil
	}
	return gate.Person{ID: data.Viewer.ID, Login: data.Viewer.Login, Bot: true}, err
}
