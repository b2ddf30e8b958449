package bot

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"humangate/bot/internal/web/operator"
)

// NewOperatorRequest returns a signed request, good for one use, to the
// operator's route of that name on the bot at publicURL.
func NewOperatorRequest(ctx context.Context, publicURL, forge, webhookSecret, name string, body []byte) (*http.Request, error) {
	path := operator.Path(forge, name)
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, publicURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	operator.Sign(r, webhookSecret, path, body, time.Now())
	return r, nil
}

// operatorRoutes returns what operator.Handle adds this forge's routes to.
func (s *site) operatorRoutes(e *echo.Echo) operator.Routes {
	secret := s.settings.Gitea.WebhookSecret
	if s.forge.Name() == "github" {
		secret = s.settings.GitHub.WebhookSecret
	}
	return operator.Routes{Echo: e, Store: s.store, Forge: s.forge.Name(), Secret: secret.Reveal()}
}

// mountOperator adds the operator's routes, one a line.
func (s *site) mountOperator(e *echo.Echo) {
	routes := s.operatorRoutes(e)
	operator.Handle(routes, "hello", s.hello)
}

func (s *site) hello(ctx context.Context, _ struct{}) ([]string, error) {
	return s.store.Warnings(ctx), nil
}
