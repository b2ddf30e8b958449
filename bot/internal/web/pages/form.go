package pages

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
)

const (
	// formCookie holds the browser's last form until it is accepted, and earlier ones that are still to
	// be sent. They are not in the store, since a form must outlast its session and the store's outage.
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

// unsent reports whether the form is still to be sent.
func (f form) unsent() bool { return f.tightens() && f.Ticket == "" }

// keep has the browser hold the form. Its fields are cut to what the page lets one type.
func (f form) keep(r *request) {
	f.Reason, f.To = fmt.Sprintf("%.300s", f.Reason), fmt.Sprintf("%.101s", f.To)
	others := slices.DeleteFunc(keptForms(r), func(old form) bool { return !old.unsent() || old.Gate == f.Gate })
	if len(append(others, f).encode()) > maxCookie {
		f.Ticks = nil // only the page's script sends so many, and it keeps them itself
	}
	if len(forms{f}.encode()) <= maxCookie {
		append(others, f).keep(r)
	}
}

// forms is what a browser holds, the oldest first.
type forms []form

// keep has the browser hold these and no others, or the newest of them that fit.
func (all forms) keep(r *request) {
	for ; len(all) > 0; all = all[1:] {
		if value := all.encode(); len(value) <= maxCookie {
			r.cookies.set(r, formCookie, value, formLifetime)
			return
		}
	}
	r.cookies.clear(r, formCookie)
}

func (all forms) encode() string {
	text, _ := json.Marshal(all) // strings can't fail
	return base64.RawURLEncoding.EncodeToString(text)
}

func keptForms(r *request) (all forms) {
	text, err := base64.RawURLEncoding.DecodeString(r.cookies.get(r, formCookie))
	if err != nil || json.Unmarshal(text, &all) != nil {
		return nil
	}
	return slices.DeleteFunc(all, func(f form) bool { return !records.IsGateID(f.Gate) })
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

// keptFor returns the browser's last form for a gate of g's pull request, the keys of
// what that ticks, and its forms for other pull requests.
func keptFor(r *request, s store.Store, g *shownGate) (last form, ticked map[string]bool, others forms, _ error) {
	for _, f := range keptForms(r) {
		switch its, err := records.GateByID(f.Gate).Get(r.ctx, s); {
		case err != nil:
			return form{}, nil, nil, err
		case its.PullID == g.place.PullID:
			last, ticked = f, tickedKeys(its.Record.Change, f)
		default:
			others = append(others, f)
		}
	}
	return last, ticked, others, nil
}
