package api

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"humangate/bot/internal/records"
	"humangate/bot/internal/tally"
)

func (a API) stats(c echo.Context) error {
	q, err := a.readQuery(c, "forge repo since until")
	if err != nil {
		return err
	}
	period := tally.Query{Since: q.Since.Time, Until: q.Until.Time}
	if period.Until.IsZero() {
		period.Until = time.Now()
	}
	if period.Since.IsZero() {
		period.Since = period.Until.Add(-tally.DefaultPeriod)
	}
	switch {
	case !period.Since.Before(period.Until):
		return refuse(http.StatusBadRequest, "since is in the future")
	case q.Repo != "":
		period.Repos = []records.RepoID{q.repo}
	case q.Forge != "":
		return refuse(http.StatusBadRequest, "here forge only says where repo is, and needs it")
	}
	answer, err := tally.Compute(c.Request().Context(), a.Store, period)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, answer)
}
