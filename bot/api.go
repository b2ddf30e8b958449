package bot

import (
	"context"
	"errors"
	"strings"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/web/api"
	"humangate/forge"
)

func (b *bot) api() api.API {
	return api.API{Store: b.store, Log: b.log, ReadToken: b.settings.APIToken, Reporters: b.settings.Reporters(), Forges: apiForges(b.sites)}
}

// apiForges is [api.Forges].
type apiForges map[string]*site

func (sites apiForges) Links(at records.Place, gateID string) (pull, page string) {
	s := sites[at.Forge]
	if s == nil {
		return "", ""
	}
	if s.pages != "" {
		page = s.pages + gateID
	}
	owner, name, _ := strings.Cut(at.Repository, "/")
	return s.forge.PullURL(forge.Repo{ID: at.ID, Owner: owner, Name: name}, at.Number), page
}

func (sites apiForges) Missing(ctx context.Context, repo records.Repo, number int) bool {
	s := sites[repo.Forge]
	if s == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	// GitHub may not know a pull request for a moment after it is opened.
	for range 3 {
		if _, _, err := s.pull(ctx, repo.Repo, number); !errors.Is(err, forge.ErrNotFound) || !sleep(ctx, 300*time.Millisecond) {
			return false
		}
	}
	return true
}
