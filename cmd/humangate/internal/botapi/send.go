package botapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"humangate/internal/rest"
)

const maxAnswer = 256 << 20

// A token or a signed request goes to the configured address and nowhere else,
// so no redirect is followed. A signed one is good for one use, so none is repeated.
var direct = rest.Direct(time.Minute)

// Error is a reply that is no answer.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Send makes one request of the bot at address. If the reply is no answer, the
// error is an [*Error] in the words of explain. said is the bot's own reason, and
// is empty if the reply is not one of the bot's.
func Send[Answer any](request *http.Request, address string, explain func(reply *http.Response, said string) string) (answer Answer, err error) {
	reply, err := direct.Do(request)
	if err != nil {
		return answer, fmt.Errorf("the bot at %s doesn't answer: %w", address, errors.Unwrap(err)) // always a *url.Error
	}
	defer reply.Body.Close()

	body := json.NewDecoder(io.LimitReader(reply.Body, maxAnswer))
	var refusal struct{ Message string }
	if reply.StatusCode == http.StatusOK && body.Decode(&answer) == nil {
		return answer, nil
	} else if reply.StatusCode == http.StatusOK || body.Decode(&refusal) != nil {
		refusal.Message = "" // such as a proxy's page
	}
	return answer, &Error{reply.StatusCode, explain(reply, refusal.Message)}
}
