package bot

import (
	"net/http"

	"humangate/bot/internal/web"
)

// mount returns everything that the bot serves.
func (b *bot) mount() (http.Handler, error) {
	e := web.New(b.store, b.metrics, b.log)
	b.api().Mount(e)
	for _, s := range b.sites {
		web.Hook{Site: s.forge, Receive: s.receive, Metrics: b.metrics, Log: b.log}.Mount(e)
		s.mountOperator(e)
	}
	return e, b.mountPages(e)
}
