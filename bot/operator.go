package bot

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"humangate/bot/internal/web/operator"
	"humangate/forge"
	"humangate/gate"
)

// ProbePrefix starts the made-up branch of a test delivery whose arrival the bot notes.
const ProbePrefix = "humangate-probe-"

// OperatorQuestion is what the routes for setup and doctor take.
type OperatorQuestion struct {
	Repository forge.Repo `json:"repository,omitzero"`
	Probe      string     `json:"probe,omitempty"` // for "probe": the made-up branch
	Pulls      []int      `json:"pulls,omitempty"` // for "progress"
}

// OperatorBot is the answer of the route "bot".
type OperatorBot struct {
	Account       gate.Person `json:"account,omitzero"`
	Problem       string      `json:"problem,omitempty"` // why there is no account
	Store         string      `json:"store"`             // redis or embedded
	StoreWarnings []string    `json:"store_warnings,omitempty"`
	// Of the policy for repositories that have none:
	Branches []string `json:"branches,omitempty"`
	Observe  bool     `json:"observe,omitempty"`
}

// OperatorRepo is the answer of the route "repository": how the bot sees one.
type OperatorRepo struct {
	PolicyProblem string           `json:"policy_problem,omitempty"`
	Quorums       []OperatorQuorum `json:"quorums,omitempty"`
	SelfApproval  bool             `json:"self_approval,omitempty"`
	HiddenTeams   []string         `json:"hidden_teams,omitempty"` // of the policy, that the bot can't read
	Passkey       bool             `json:"passkey,omitempty"`      // every approval takes one
	// What the operator must do before the passkeys that the policy asks for can be used.
	PasskeyProblem string `json:"passkey_problem,omitempty"`
}

// OperatorQuorum is one of the policy's quorums, and who has a vote in it today.
type OperatorQuorum struct {
	gate.Quorum
	People []string `json:"people"`
}

// OperatorPulls is the answer of the routes "judge" and "progress".
type OperatorPulls struct {
	Waiting []int `json:"waiting"`
	Failed  []int `json:"failed,omitempty"` // their status is an error that names the cause
}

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
	return operator.Routes{Echo: e, Store: s.store, Forge: s.forge.Name(), Secret: s.secret.Reveal()}
}

// mountOperator adds the operator's routes, one a line.
func (s *site) mountOperator(e *echo.Echo) {
	routes := s.operatorRoutes(e)
	operator.Handle(routes, "bot", s.describeBot)
	operator.Handle(routes, "repository", s.examineRepo)
	operator.Handle(routes, "probe", s.probeArrived)
	operator.Handle(routes, "judge", s.judgeOpen)
	operator.Handle(routes, "progress", s.judgeProgress)
	operator.Handle(routes, "forget", s.forgetRepo)
}
