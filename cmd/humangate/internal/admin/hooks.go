package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// hook is a repository's webhook, which the two forges write much alike.
type hook struct {
	ID           int64      `json:"id,omitempty"`
	Type         string     `json:"type,omitempty"`          // Gitea's kind of receiver
	BranchFilter string     `json:"branch_filter,omitempty"` // Gitea's
	Active       bool       `json:"active"`
	Events       []string   `json:"events"`
	Config       hookConfig `json:"config"`
}

type hookConfig struct {
	URL         string `json:"url"`
	ContentType string `json:"content_type,omitempty"`
	Secret      string `json:"secret,omitempty"`
}

// fault says what keeps some of events from being sent, or returns "".
func (h hook) fault(events []string) string {
	switch lacking := lo.Without(events, h.Events...); {
	case !h.Active:
		return "is switched off"
	case len(lacking) > 0 && !slices.Contains(h.Events, "*"):
		return "leaves out the events " + strings.Join(lacking, ", ")
	case strings.Trim(h.BranchFilter, "*") != "":
		return "has a branch filter"
	}
	return ""
}

// hookList is the webhooks at one path that lead to the bot.
type hookList struct {
	*Repo
	at, query string
}

func (l hookList) read(ctx context.Context) ([]hook, error) {
	hooks, err := pages[hook](ctx, l.api, l.at, l.query)
	return slices.DeleteFunc(hooks, func(h hook) bool { return h.Config.URL != l.HookURL }), err
}

func (l hookList) path(h hook) string { return fmt.Sprint(l.at, "/", h.ID) }

// create returns the step that adds a hook beside those that were there, and sets id.
func (l hookList) create(wanted hook, before []hook, id *int64) Step {
	return Step{
		Plan: "create a webhook to " + l.HookURL,
		Do: func(ctx context.Context) error {
			var made hook
			err := l.api.call(ctx, http.MethodPost, l.at, wanted, &made)
			*id = made.ID
			return err
		},
		// It goes by the list, since the reply with the id may have been lost.
		Undo: func(ctx context.Context) error {
			now, err := l.read(ctx)
			for _, h := range now {
				if !slices.ContainsFunc(before, func(old hook) bool { return old.ID == h.ID }) {
					err = errors.Join(err, l.api.remove(l.path(h))(ctx))
				}
			}
			return err
		},
	}
}

func (l hookList) removal(hooks []hook) []Step {
	return lo.Map(hooks, func(h hook, _ int) Step {
		return Step{Plan: fmt.Sprintf("delete webhook %d, to %s", h.ID, l.HookURL), Do: l.api.remove(l.path(h)), Last: true}
	})
}
