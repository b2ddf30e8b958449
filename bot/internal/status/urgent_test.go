package status

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"humangate/forge"
	"humangate/gate"
	"humangate/internal/rest"
)

// busy lets a status through only if a write would be sent after all that GitHub's limits allow.
type busy struct {
	Forge
	api rest.Client
}

func (b busy) SetStatus(ctx context.Context, repo forge.Repo, commit, name string, status gate.Status) error {
	write := func(ctx context.Context) error {
		_, err := b.api.Do(ctx, http.MethodPost, "/statuses", nil, nil)
		return err
	}
	for others := error(nil); others == nil; {
		others = write(context.Background())
	}
	if err := write(ctx); err != nil {
		return err
	}
	return b.Forge.SetStatus(ctx, repo, commit, name, status)
}

func TestOnlyTakingAGreenBackGoesAheadOfOtherWrites(t *testing.T) {
	s := newScene(t)
	green, fresh := s.commit("green"), s.commit("fresh")
	s.publish(s.pull(1, green), gate.Clear)

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-RateLimit-Resource", "core") }))
	t.Cleanup(server.Close)
	s.publisher.Forge = busy{s.Forge, rest.NewWire(nil).Client(server.URL, "")}
	s.publish(s.pull(1, green), gate.Denied)
	s.want(green, gate.Success, gate.Failure)

	if result, err := s.try(s.pull(2, fresh), gate.Waiting); errors.Join(err, result.Unfinished) == nil {
		t.Error("a first red, which opens nothing by waiting, went ahead too")
	}
	s.want(fresh)
}
