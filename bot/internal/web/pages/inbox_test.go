package pages

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/labstack/echo/v4"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/records"
	"humangate/bot/internal/signin"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// hungForge takes every question, and answers none.
type hungForge struct{ Forge }

func (hungForge) CanRead(ctx context.Context, _ *signin.Visitor, _ forge.Repo) (bool, error) {
	<-ctx.Done()
	return false, ctx.Err()
}

func TestAHungForgeIsWaitedForOnceAndIsNoEmptyAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := bottest.New(t, fakeforge.Gitea)
		s.Commit(s.Gate(gate.Waiting).Save)
		for range 5 * lookupsAtOnce {
			s.Known.Repo.ID++
			s.Commit(s.Known.Save)
		}
		templates, err := parseTemplates("")
		bottest.Must(t, err)
		h := overviewHandler{s.Store, map[string]Forge{s.Known.Forge: hungForge{}}}
		for name, show := range map[string]handler{"the inbox": h.inbox, "the statistics": h.stats} {
			page, began := httptest.NewRecorder(), time.Now()
			bottest.Must(t, show(&request{Context: echo.New().NewContext(httptest.NewRequest(http.MethodGet, "/", nil), page), ctx: t.Context(),
				visitor: &signin.Visitor{Account: records.Account{Forge: s.Known.Forge}}, templates: templates, log: bottest.Log}))
			if took := time.Since(began); took != lookupTimeout {
				t.Errorf("%s waited %s by the test's clock", name, took)
			}
			if text := page.Body.String(); !strings.Contains(text, "may be incomplete") || strings.Contains(text, "Nothing") {
				t.Errorf("%s:\n%s", name, text)
			}
		}
	})
}
