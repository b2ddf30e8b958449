package api

import (
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
)

const (
	defaultLimit = 50
	maxLimit     = 200
	// maxScan bounds the work of one request whose filters match little. Its
	// page is then short, and has a cursor.
	maxScan = 10_000
)

// query is the parameters of all read routes. Each route names those that it takes.
type query struct {
	Forge  string `query:"forge"`
	Repo   string `query:"repo"`
	Number int    `query:"number"`
	Since  moment `query:"since"`
	Until  moment `query:"until"`

	State   words  `query:"state"`
	Outcome words  `query:"outcome"`
	GateID  string `query:"gate_id"`
	Type    words  `query:"type"`
	Actor   string `query:"actor"`
	Wait    bool   `query:"wait"`

	Order  string `query:"order"`
	Limit  int    `query:"limit"`
	Cursor string `query:"cursor"`

	repo records.RepoID // zero without Repo
}

// moment is a time in RFC 3339, or a date, which stands for its start in UTC.
type moment struct{ time.Time }

func (m *moment) UnmarshalParam(text string) (err error) {
	if m.Time, err = time.Parse(time.DateOnly, text); err != nil {
		// The + of an offset arrives as a space unless it was escaped.
		m.Time, err = time.Parse(time.RFC3339, strings.Replace(text, " ", "+", 1))
	}
	if err != nil {
		return fmt.Errorf("%q is no time; write it as 2027-01-31 or 2027-01-31T09:00:00Z", text)
	}
	return nil
}

// words is a list with commas. An empty one allows anything.
type words []string

func (w *words) UnmarshalParams(values []string) error {
	*w = strings.Fields(strings.ToLower(strings.ReplaceAll(strings.Join(values, " "), ",", " ")))
	return nil
}

func (w words) allow(word string) bool { return len(w) == 0 || slices.Contains(w, word) }

// checkWords refuses the parameter name if it has a word that is none of values.
func checkWords[T ~string](w words, name string, values ...T) error {
	known := lo.Map(values, func(value T, _ int) string { return string(value) })
	if unknown := lo.Without(w, known...); len(unknown) > 0 {
		return refuse(http.StatusBadRequest, "%s has %q; write any of %s", name, unknown[0], strings.Join(known, ", "))
	}
	return nil
}

// readQuery returns the request's parameters. One that the route doesn't take is an
// error, since a misspelt filter would otherwise pass for one that matches everything.
func (a API) readQuery(c echo.Context, takes string) (query, error) {
	q, names := query{Limit: defaultLimit, Order: "desc"}, strings.Fields(takes)
	for name := range c.QueryParams() {
		if !slices.Contains(names, name) {
			return q, refuse(http.StatusBadRequest, "there is no parameter %q; this route takes %s", name, strings.Join(names, ", "))
		}
	}
	if err := new(echo.DefaultBinder).BindQueryParams(c, &q); errors.As(err, new(*strconv.NumError)) {
		return q, refuse(http.StatusBadRequest, "number and limit take a whole number, and wait takes true or false")
	} else if err != nil {
		return q, err
	}
	q.Forge = strings.ToLower(q.Forge)
	switch {
	case q.Forge != "" && q.Forge != "github" && q.Forge != "gitea":
		return q, refuse(http.StatusBadRequest, "forge is %q; write github or gitea", q.Forge)
	case q.Limit < 1 || q.Limit > maxLimit:
		return q, refuse(http.StatusBadRequest, "limit is %d; write a number from 1 to %d", q.Limit, maxLimit)
	case q.Order != "asc" && q.Order != "desc":
		return q, refuse(http.StatusBadRequest, "order is %q; write asc or desc", q.Order)
	case c.QueryParams().Has("number") && (q.Number < 1 || q.Repo == ""):
		return q, refuse(http.StatusBadRequest, "number must be 1 or more, and needs repo")
	case !q.Until.IsZero() && !q.Since.Before(q.Until.Time):
		return q, refuse(http.StatusBadRequest, "since must be before until")
	case strings.Contains(q.Cursor, "\x00") || len(q.Cursor) > 100:
		return q, refuse(http.StatusBadRequest, "cursor is none that this server gave; pass next_cursor as it came")
	case q.Repo == "":
		return q, nil
	}
	repo, err := a.findRepo(c.Request().Context(), q.Forge, q.Repo)
	q.repo = repo.ID()
	return q, err
}

func (q query) span() store.Span {
	span := records.Period(q.Since.Time, q.Until.Time)
	if span.Reverse = q.Order == "desc"; q.Cursor != "" {
		span = records.Past(span, q.Cursor)
	}
	span.Limit = max(q.Limit+1, 100) // how many entries each read of the store fetches
	return span
}

func (q query) covers(at records.PullID) bool {
	return (q.Forge == "" || q.Forge == at.Forge) && (q.Repo == "" || q.repo == at.RepoID) && (q.Number == 0 || q.Number == at.Number)
}

// page returns the first limit items that keep accepts, and a cursor if there may be more.
func page[T any](items iter.Seq2[records.Item[T], error], limit int, keep func(T) bool) (kept []records.Item[T], cursor string, err error) {
	scanned := 0
	for item, err := range items {
		if err != nil {
			return nil, "", err
		}
		if keep(item.Value) {
			if len(kept) == limit {
				return kept, cursor, nil
			}
			kept = append(kept, item)
		}
		if cursor, scanned = item.Key, scanned+1; scanned == maxScan {
			return kept, cursor, nil
		}
	}
	return kept, "", nil
}
