package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"humangate/forge"
	"humangate/forge/internal/payload"
	"humangate/gate"
)

// graphFailure is the errors in a GraphQL reply, which come with the status 200.
type graphFailure []struct {
	Message string `json:"message"`
	Path    []any  `json:"path"` // names and indexes, down to the field that has failed
}

func (e graphFailure) Error() string {
	return "GraphQL says: " + gate.Visible(fmt.Sprintf("%.160s", e[0].Message))
}

// graphql runs a query. With a [graphFailure] it returns whatever data came all the same.
func graphql[T any](ctx context.Context, s *session, query string, variables any) (T, error) {
	data, _, err := datedGraphQL[T](ctx, s, query, variables)
	return data, err
}

// datedGraphQL is [graphql] with the time of the reply by GitHub's clock, which is zero if it gives none.
func datedGraphQL[T any](ctx context.Context, s *session, query string, variables any) (data T, at time.Time, err error) {
	// It is /graphql on api.HOST, and /api/graphql beside /api/v3.
	req, err := s.NewRequest(http.MethodPost, "../graphql", struct {
		Query     string `json:"query"`
		Variables any    `json:"variables,omitempty"`
	}{query, variables})
	if err != nil {
		return data, at, err
	}
	var reply struct {
		Data   *T           `json:"data"`
		Errors graphFailure `json:"errors"`
	}
	resp, err := s.Do(ctx, req, &reply)
	if err != nil {
		return data, at, err
	}
	if at, _ = http.ParseTime(resp.Header.Get("Date")); reply.Data != nil {
		data = *reply.Data
	}
	if len(reply.Errors) > 0 {
		return data, at, reply.Errors
	} else if reply.Data == nil {
		return data, at, errors.New("the reply has no data")
	}
	return data, at, nil
}

// stackField asks a pull request for the trunk of its native stack.
const stackField = "stack { baseRefName }"

// withStacks calls ask with a query that has [stackField], and again without it if
// the server has no such field. It then leaves the field out for an hour.
func withStacks[T any](s *session, query string, ask func(query string) (T, error)) (T, error) {
	if since := s.stackless.Load(); since == nil || time.Since(*since) > time.Hour {
		data, err := ask(query)
		failure, _ := errors.AsType[graphFailure](err)
		if len(failure) == 0 || !slices.Contains(strings.Fields(failure[0].Message), "'stack'") {
			return data, err
		}
		s.stackless.Store(new(time.Now()))
	}
	return ask(strings.Replace(query, stackField, "", 1))
}

// actorFields is the selection that fills an [actor].
const actorFields = "{ __typename login ... on User { databaseId } ... on Bot { databaseId } }"

// actor is an account. It is zero for one that is deleted, and has no id unless it is a user or a bot.
type actor struct {
	Type  string `json:"__typename"`
	Login string `json:"login"`
	ID    int64  `json:"databaseId"`
}

// user returns the account as REST names it, though that has other logins for a few of GitHub's own bots.
func (a actor) user() payload.User {
	if a.Type == "Bot" {
		a.Login += "[bot]"
	}
	return payload.User{ID: a.ID, Login: a.Login, Type: a.Type}
}

// repoFields is the selection that fills a [graphRepo].
const repoFields = "databaseId name isArchived owner { login } defaultBranchRef { name }"

// graphRepo is a repository as GraphQL tells of it.
type graphRepo struct {
	DatabaseID       int64
	Name             string
	IsArchived       bool
	Owner            payload.User
	DefaultBranchRef struct{ Name string }
}

// repo returns the repository as REST does, without its installation.
func (r graphRepo) repo() (forge.Repo, error) {
	return payload.Repository{ID: r.DatabaseID, Owner: r.Owner, Name: r.Name, DefaultBranch: r.DefaultBranchRef.Name, Archived: r.IsArchived}.Repo()
}
