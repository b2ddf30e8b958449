// Package classifier asks an outside service whether a change that trips no
// rule needs a person all the same.
package classifier

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"humangate/gate"
	"humangate/internal/rest"
)

const (
	// MaxPatch is how much of a patch is sent. Files that don't fit are named, and left out.
	MaxPatch  = 1 << 20
	maxAnswer = 64 << 10
	timeout   = 10 * time.Second
)

// Question is the body of the request.
type Question struct {
	Repository string      `json:"repository"`
	Number     int         `json:"number"`
	Hash       string      `json:"diff_sha256"`
	Files      []gate.Path `json:"files"`
	Patch      string      `json:"patch"`
	Omitted    []gate.Path `json:"patch_omits,omitempty"`
}

// A redirect would turn the question into a GET, so it is no answer.
var client = rest.Direct(timeout)

// Ask returns the classifier's opinion. Anything but a 200 with a boolean
// "escalate" is an error, whose text may be shown: it doesn't hold the URL.
func Ask(ctx context.Context, url string, q Question) (gate.Opinion, error) {
	body, err := json.Marshal(q)
	if err != nil {
		return gate.Opinion{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return gate.Opinion{}, errors.New("its URL is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return gate.Opinion{}, fmt.Errorf("it took more than %s", timeout)
	} else if err != nil {
		return gate.Opinion{}, errors.New("it can't be reached")
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return gate.Opinion{}, fmt.Errorf("it answered with HTTP %d", response.StatusCode)
	}
	var answer struct {
		Escalate strictBool `json:"escalate"`
		Reason   string     `json:"reason"`
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if err != nil || len(text) > maxAnswer || json.Unmarshal(text, &answer) != nil || !answer.Escalate.given {
		return gate.Opinion{}, errors.New(`its answer is not {"escalate": true or false, "reason": text}`)
	}
	return gate.Opinion{Escalate: answer.Escalate.value, Reason: answer.Reason}, nil
}

// strictBool is a boolean that must be given exactly once. A plain one would take
// null for false, and the last of two that disagree.
type strictBool struct{ given, value bool }

func (v *strictBool) UnmarshalJSON(text []byte) error {
	if v.given || string(text) != "true" && string(text) != "false" {
		return errors.New("not one boolean")
	}
	*v = strictBool{true, string(text) == "true"}
	return nil
}
