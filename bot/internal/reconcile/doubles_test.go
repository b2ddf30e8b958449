package reconcile

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"humangate/bot/internal/bottest"
	"humangate/forge"
	"humangate/internal/forgetest/fakeforge"
	"humangate/internal/rest"
)

// busyForge deletes a comment after all the writes that GitHub's limits allow.
type busyForge struct {
	Forge
	api rest.Client
}

func (f busyForge) DeleteComment(ctx context.Context, _ forge.Repo, _ int64) error {
	for others := error(nil); others == nil; {
		_, others = f.api.Do(context.Background(), http.MethodPost, "/statuses", nil, nil)
	}
	_, err := f.api.Do(ctx, http.MethodDelete, "/comments/1", nil, nil)
	return err
}

func TestADoubleKeepsNoDecisionWaitingForOtherWrites(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-RateLimit-Resource", "core") }))
	t.Cleanup(server.Close)
	s := bottest.New(t, fakeforge.GitHub)
	i := inspector{forge: busyForge{s.Forge, rest.NewWire(nil).Client(server.URL, "")}, store: s.Store}
	bottest.Must(t, i.deleteDoubles(t.Context(), s.Job(), s.Known.Repo, []int64{1}))
}
