package pages

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/records"
	"humangate/bot/internal/signin"
	"humangate/bot/internal/store"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

func TestTheStatisticsShowWhatWasReadOnceAnApprovalSaysSo(t *testing.T) {
	t.Parallel()
	s := bottest.New(t, fakeforge.Gitea)
	templates, err := parseTemplates("")
	bottest.Must(t, err)
	after := func(id string, what gate.EventType, read *gate.FilesRead) string {
		s.Commit(func(tx *store.Tx) {
			at := time.Now().Add(-time.Minute)
			records.Place{PullID: s.Known.ID().Pull(1), Repository: s.Known.Repo.FullName()}.Record(tx, at,
				gate.Event{At: at, Type: gate.EventOpened, GateID: id}, gate.Event{At: at, Type: what, From: gate.Waiting, GateID: id, Read: read})
		})
		page, h := httptest.NewRecorder(), overviewHandler{store: s.Store, forges: map[string]Forge{s.Known.Forge: openForge{}}}
		bottest.Must(t, h.stats(&request{Context: echo.New().NewContext(httptest.NewRequest(http.MethodGet, "/", nil), page), ctx: t.Context(),
			visitor: &signin.Visitor{Account: records.Account{Forge: s.Known.Forge}}, templates: templates, log: bottest.Log}))
		return page.Body.String()
	}
	after("a", gate.EventApproved, nil)
	if page := after("b", gate.EventChangesRequested, nil); !strings.Contains(page, "1 approved, 0 narrowed, 1 with changes requested") || strings.Contains(page, "marked as read") {
		t.Errorf("with no approval from a page:\n%s", page)
	}
	if page := after("c", gate.EventApproved, &gate.FilesRead{Marked: 3, Of: 12}); !strings.Contains(page, "Of 1 approval from a page, 0 had all files marked, 1 some and 0 none") ||
		!strings.Contains(page, "<td>25%</td>") {
		t.Errorf("with one:\n%s", page)
	}
}
