package pages

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
)

const (
	// formCookie holds the browser's last form until it is accepted. It is not in
	// the store, since a form must outlast its session and the store's outage.
	formCookie   = "humangate-form"
	formLifetime = time.Hour
	maxCookie    = 3800 // browsers drop one of over 4,096 bytes with its name
	// maxSignedOutForm is all that is read from someone who has no session.
	maxSignedOutForm = 16 << 10
)

// action is a button of a gate's page.
type action string

const (
	actionApprove  action = "approve"
	actionNarrow   action = "narrow"
	actionDelegate action = "delegate"
	actionDeny     action = "deny"
	actionRegate   action = "gate"
)

// form is what someone sent from a gate's page.
type form struct {
	Gate    string   `json:"gate"`
	Action  action   `json:"action"`
	Digest  string   `json:"digest"`
	Reason  string   `json:"reason,omitempty"`
	To      string   `json:"to,omitempty"`
	Listing string   `json:"listing,omitempty"`
	Ticks   []string `json:"ticks,omitempty"`
	Ticket  string   `json:"ticket,omitempty"` // set once its command is stored
}

func postedForm(r *request) form {
	return form{Gate: r.Param("id"), Action: action(r.field("action")), Digest: r.field("digest"),
		Reason: r.field("reason"), To: r.field("to"), Listing: r.field("listing"), Ticks: r.Request().PostForm["file"]}
}

// tightens reports whether the form can turn nothing green, and so may be sent later.
func (f form) tightens() bool { return f.Action == actionDeny || f.Action == actionRegate }

// keep has the browser hold the form. Its fields are cut to what the page lets one type.
func (f form) keep(r *request) {
	f.Reason, f.To = fmt.Sprintf("%.300s", f.Reason), fmt.Sprintf("%.101s", f.To)
	if len(f.encode()) > maxCookie {
		f.Ticks = nil // only the page's script sends so many, and it keeps them itself
	}
	if value := f.encode(); len(value) <= maxCookie {
		r.cookies.set(r, formCookie, value, formLifetime)
	}
}

func (f form) encode() string {
	text, _ := json.Marshal(f) // strings can't fail
	return base64.RawURLEncoding.EncodeToString(text)
}

// keptForm returns the form that the browser holds, or the zero one.
func keptForm(r *request) (f form) {
	text, err := base64.RawURLEncoding.DecodeString(r.cookies.get(r, formCookie))
	if err != nil || json.Unmarshal(text, &f) != nil || !records.IsGateID(f.Gate) {
		return form{}
	}
	return f
}

// keepingForm keeps a form of the bot's own pages that handle fails to take, so
// that nothing in it is lost. One that tightens is offered to be sent again.
func (h *authHandler) keepingForm(handle handler) handler {
	return func(r *request) error {
		err, req := handle(r), r.Request()
		if err == nil || h.origins.Check(req) != nil {
			return err
		}
		req.Body = http.MaxBytesReader(r.Response(), req.Body, maxSignedOutForm)
		if req.ParseForm() != nil {
			return err
		}
		f := postedForm(r)
		f.keep(r)
		_, final := errors.AsType[*problem](err)
		r.resend = f.tightens() && (!final || errors.Is(err, errForeignForm))
		return err
	}
}

// keptFor returns the browser's form and the keys of what it ticks, if it was for a gate of g's pull request.
func keptFor(r *request, s store.Store, g *shownGate) (form, map[string]bool, error) {
	f := keptForm(r)
	if f.Gate == "" {
		return form{}, nil, nil
	}
	its, err := records.GateByID(f.Gate).Get(r.ctx, s)
	if err != nil || its.PullID != g.place.PullID {
		return form{}, nil, err
	}
	return f, tickedKeys(its.Record.Change, f), nil
}
