package pages

import (
	"encoding/base64"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/records"
	"humangate/gate"
)

func TestARequestIsSentAsItWasTyped(t *testing.T) {
	d := newDesk(t)
	full := strings.Repeat("é\r\n", gate.MaxRequestBytes/3) + "é" // at the limit, though not as the browser sends it
	for typed, want := range map[string]string{
		"\ufeff Two things:\r\n\r\n  - one\r\n  - two \r\n": "Two things:\n\n  - one\n  - two",
		full: strings.ReplaceAll(full, "\r", ""),
	} {
		g := d.open("down", adding("a"))
		d.press(g, actionChanges, typed)
		if got := d.sent(g); len(got) != 1 || got[0].Command.Verb != gate.Changes || got[0].Command.Reason != want {
			t.Errorf("%.40q was sent as %+v", typed, got)
		}
	}
}

func TestARequestThatCannotBeSentIsHandedBack(t *testing.T) {
	d := newDesk(t)
	g, other := d.open("one", adding("a")), d.open("two", adding("a"))
	mustSay(t, d.press(g, actionChanges, " \r\n").Body.String(), "needs a text")
	long := strings.Repeat("é", gate.MaxRequestBytes/2) + "</textarea>"
	mustSay(t, d.press(g, actionChanges, long, other).Body.String(), "too long", "8,011 bytes", long[:gate.MaxRequestBytes]+"&lt;/textarea&gt;", nameOf(other))
	if len(d.sent(g))+len(d.sent(other)) > 0 {
		t.Error("it was sent")
	}
}

func TestALongRequestOutlastsItsSession(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/architecture.md")
	bottest.Must(t, err)
	text := tidyText(strings.ToValidUTF8(string(manual[:gate.MaxRequestBytes]), ""))
	d := newDesk(t)
	denied, g, other := d.open("zero", adding("z")), d.open("one", adding("a")), d.open("two", adding("a"))
	d.signedOut = true
	d.press(denied, actionDeny, "")
	mustSay(t, d.press(g, actionChanges, text, other).Body.String(), "Sign in here, and it is sent")
	for name, cookie := range d.cookies {
		if len(cookie.String()) > 4096 {
			t.Errorf("a browser would drop %s", name)
		}
	}

	t.Log("a text that can't be held is shown, and takes no other's place")
	noise := make([]byte, gate.MaxRequestBytes*3/4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	unheld := base64.RawURLEncoding.EncodeToString(noise)
	mustSay(t, d.press(d.open("three", adding("b")), actionChanges, unheld).Body.String(), "nothing was changed", "Copy it", unheld)

	for _, from := range []records.Gate{g, denied} {
		for _, want := range []int{http.StatusSeeOther, http.StatusGone} {
			if got := d.ask(d.decisions().resend, pathOf(from)+"/resend", nil).Code; got != want {
				t.Fatalf("sending again on %s gave %d, not %d", from.Repository, got, want)
			}
		}
	}
	for _, to := range []records.Gate{g, other} {
		if got := d.sent(to); len(got) != 1 || got[0].Command.Reason != text {
			t.Errorf("%s got %+v", to.Repository, got)
		}
	}
}

func TestTheButtonsOnceChangesAreRequested(t *testing.T) {
	d := newDesk(t)
	requested := func(g *records.Gate) {
		g.Record.State, g.Record.Requests = gate.ChangesRequested, []gate.Request{{By: gate.Person{Login: "second"}, Text: "<b>one\n\ttwo\u202e"}}
	}
	page := d.page(d.open("one", adding("a"), requested), "")
	mustSay(t, page, "Changes requested.", "&lt;b&gt;one\n\ttwo\\u202e", `value="gate"`, `value="deny"`, "Ask for more changes")
	mustNotSay(t, page, `value="approve"`)
	mustNotSay(t, d.page(d.open("theirs", adding("a"), requested), ""), `name="action"`)
	mustSay(t, d.inbox(), "Nothing waits")
	mustNotSay(t, d.inbox(), "org/")
}
