package payload

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"time"

	"humangate/forge"
)

// Verify checks a hex HMAC-SHA256. With no secret nothing passes.
func Verify(secret, signature string, signed []byte) error {
	given, err := hex.DecodeString(signature)
	if secret == "" || err != nil || len(given) != sha256.Size {
		return forge.ErrSignature
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(signed)
	if !hmac.Equal(given, mac.Sum(nil)) {
		return forge.ErrSignature
	}
	return nil
}

// JSON returns the JSON in a webhook's body. A form without any gives nil.
func JSON(header http.Header, body []byte) []byte {
	if kind, _, _ := mime.ParseMediaType(header.Get("Content-Type")); kind != "application/x-www-form-urlencoded" {
		return body
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil
	}
	return []byte(form.Get("payload"))
}

// envelope is what any event may have.
type envelope struct {
	Repository   Repository `json:"repository"`
	Sender       User       `json:"sender"`
	Installation struct {
		ID int64 `json:"id"`
	} `json:"installation"`
}

// Delivery is the body of an event that the bot uses.
type Delivery struct {
	envelope
	Action      string        `json:"action"`
	PullRequest *PullRequest  `json:"pull_request"`
	Comment     *IssueComment `json:"comment"`
	Review      *Review       `json:"review"`
	Issue       *struct {
		Number      int       `json:"number"`
		PullRequest *struct{} `json:"pull_request"`
	} `json:"issue"`
	Changes *struct {
		Body *struct {
			From string `json:"from"`
		} `json:"body"`
	} `json:"changes"`
	Ref        string    `json:"ref"`
	RefType    string    `json:"ref_type"`
	From       string    `json:"before"`
	After      string    `json:"after"`
	SHA        string    `json:"sha"`
	Context    string    `json:"context"`
	Created    time.Time `json:"created_at"`
	MergeGroup *struct {
		HeadSHA string `json:"head_sha"`
		HeadRef string `json:"head_ref"`
		BaseSHA string `json:"base_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`
}

// Before returns the text that an edit replaced, and whether it was to the text at all.
func (d *Delivery) Before() (string, bool) {
	if d.Changes == nil || d.Changes.Body == nil {
		return "", false
	}
	return d.Changes.Body.From, true
}

// Reader reads one type of event, leaving Repo and Sender to [Read]. The header
// that names the type isn't signed, so a reader checks that the body fits it.
type Reader func(*Delivery) (forge.Event, error)

// ErrShape is a reader's error for a body that doesn't fit.
var ErrShape = errors.New("the body doesn't fit the event's type")

// Read turns verified JSON into an event. Types without a reader are Ignored.
func Read(readers map[string]Reader, eventType, id string, body []byte) (forge.Event, error) {
	event, err := read(readers[eventType], body)
	if eventType == "" {
		err = errors.New("no header names the event's type")
	}
	if err != nil {
		return forge.Event{}, fmt.Errorf("%w: %.200s", forge.ErrMalformed, err.Error())
	}
	event.Delivery = fmt.Sprintf("%.100s", id)
	return event, nil
}

// ReadRun is Read for the event of a workflow's run.
func ReadRun(readers map[string]Reader, name string, body []byte) (forge.Event, error) {
	if name != "pull_request_target" {
		return Read(readers, name, "", body)
	}
	// It is the webhook's pull_request. A run may start long after it, so its time matters.
	timed := func(d *Delivery) (forge.Event, error) {
		event, err := readers["pull_request"](d)
		if event.Kind != forge.Ignored {
			event.Created = d.PullRequest.Updated.UTC()
		}
		return event, err
	}
	return Read(map[string]Reader{name: timed}, name, "", body)
}

func read(reader Reader, body []byte) (event forge.Event, err error) {
	var d Delivery
	if reader == nil {
		// Other events use the same field names for other things.
		err = Decode(body, &d.envelope)
	} else if err = Decode(body, &d); err == nil {
		event, err = reader(&d)
	}
	if err != nil {
		return event, err
	}
	event.Sender = d.Sender.Person()
	if event.Kind == forge.CommentCreated || event.Kind == forge.Reviewed {
		event.Sender.Bot = event.Sender.Bot || event.Comment.Author.Bot
	}
	if event.Kind == forge.InstallChanged {
		return event, nil
	}
	if event.Repo, err = d.Repository.Repo(); err == nil {
		event.Repo.Installation = d.Installation.ID
	} else if event.Kind != forge.Ignored {
		return event, err
	}
	return event, nil
}
