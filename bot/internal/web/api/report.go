package api

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/samber/lo"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"humangate/bot/internal/store"
	"humangate/config"
	"humangate/gate"
)

const maxReport = 64 << 10

type report struct {
	Run      string   `json:"run"`
	Taint    []string `json:"session_taint"`
	Sources  []string `json:"sources"`
	Escalate bool     `json:"escalate"`
	Reason   string   `json:"reason"`
}

type receipt struct {
	Source string `json:"source"`
}

func (a API) report(c echo.Context) error {
	i := slices.IndexFunc(a.Reporters, func(r config.Reporter) bool { return hasToken(c, r.Token) })
	if i < 0 {
		return unauthorized(c, "one of the server's HUMANGATE_REPORTER_TOKENS")
	}
	source, ctx := a.Reporters[i].Name, c.Request().Context()
	r, err := readReport(http.MaxBytesReader(c.Response(), c.Request().Body, maxReport))
	if err != nil {
		return err
	}
	repo, err := a.findRepo(ctx, c.Param("forge"), c.Param("owner")+"/"+c.Param("repo"))
	if err != nil {
		return err
	}
	number, _ := strconv.ParseInt(c.Param("number"), 10, 32) // 0 if it is no number
	pull := repo.ID().Pull(int(number))
	// A report may overtake its pull request's webhook, so the store alone can't refuse it.
	if known, err := pull.Published().Load(ctx, a.Store); err != nil {
		return err
	} else if number < 1 || !known.Found() && a.Forges.Missing(ctx, repo, pull.Number) {
		return refuse(http.StatusNotFound, "%s has no pull request %q", repo.Repo.FullName(), c.Param("number"))
	}

	var tx store.Tx
	pull.PostInput(&tx, gate.Input{ID: "report/" + rand.Text(), At: time.Now(), Report: &gate.Report{
		Source: source, Runs: lo.Compact([]string{r.Run}), Taint: r.Taint, Sources: r.Sources, Reasons: lo.Compact([]string{r.Reason}), Escalate: r.Escalate}})
	if err := a.Store.Commit(ctx, &tx); err != nil {
		return err
	}
	return c.JSON(http.StatusAccepted, receipt{source})
}

// readReport is strict, since a misspelt "escalate" must not pass for a report that doesn't.
func readReport(body io.Reader) (*report, error) {
	var r *report
	decoder := json.NewDecoder(transform.NewReader(body, unicode.BOMOverride(transform.Nop)))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&r)
	if err == nil {
		if _, err = decoder.Token(); errors.Is(err, io.EOF) && r != nil {
			return r, nil
		}
	}
	const shape = "send one JSON object with any of run and reason (text), session_taint and sources (lists of text), and escalate (true or false)"
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the report is over %d KiB; send it in parts", maxReport>>10)
	} else if err == nil || errors.Is(err, io.EOF) {
		return nil, refuse(http.StatusBadRequest, "the report is malformed; %s", shape)
	}
	return nil, refuse(http.StatusBadRequest, "the report is malformed (%v); %s", err, shape)
}
