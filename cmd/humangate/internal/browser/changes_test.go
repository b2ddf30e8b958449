package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"humangate/cmd/humangate/internal/rig"
	"humangate/gate"
)

// tabTo presses Tab until the focus is on what selector matches.
func (b *tab) tabTo(selector string) {
	b.t.Helper()
	b.until(selector, fmt.Sprintf("document.querySelector(%q)", selector))
	for range 80 {
		if b.do(chromedp.KeyEvent(kb.Tab)); eval[bool](b, fmt.Sprintf("document.activeElement.matches(%q)", selector)) {
			return
		}
	}
	b.t.Fatalf("Tab doesn't reach %s", selector)
}

func (b *tab) fitsAPhone() {
	b.t.Helper()
	if wide := eval[[]string](b, fmt.Sprintf(spills, 320)); len(wide) > 0 {
		b.t.Errorf("too wide on %s: %q", eval[string](b, "location.href"), wide)
	}
}

func TestChangesAreAskedForByKeyboardOnAPhone(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\n"))
	pull := s.Open(rig.Files("src", 2))
	card, c := pull.WaitState("waiting"), s.client(s.Maintainer)
	b := s.tabOf(c)
	b.do(chromedp.EmulateViewport(320, 640))
	const field = `document.querySelector("textarea")`

	t.Log("too long a text stays in its field")
	b.visit(s.page(card))
	b.fill("textarea", strings.Repeat("é", gate.MaxRequestBytes/2+1))
	b.press("Ask for changes")
	b.until("the complaint", field+`.validationMessage.includes("8,002 bytes") && `+field+`.value.length === 4001`)

	t.Log("typed lines outlast a reload")
	b.visit(s.page(card))
	b.tabTo("textarea")
	b.do(chromedp.KeyEvent("Two things:\r\r- <b>one"))
	b.visit(s.page(card))
	b.tabTo("[value=changes]")
	ask := b.box(`document.activeElement`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows("Your decision is recorded", "Two things:\n\n- <b>one", "Ask for more changes")
	b.until("an empty field", field+`.value === ""`)
	b.fitsAPhone()
	if fresh := b.box(`document.querySelector("[value=gate]")`); fresh[2] > ask[0] {
		t.Errorf("a second click at %v can open a fresh gate at %v", ask, fresh)
	}
	pull.WaitState("changes_requested")
	c.waitsFor()

	t.Log("a further request outlasts its session")
	form, more := c.get(s.page(card)).form(), strings.Repeat("And one more line.\n", 400)+"The end"
	form.Set("action", "changes")
	form.Set("text", more)
	s.github().RevokeGrants(s.Maintainer)
	offer := c.post(s.page(card), form).is(http.StatusUnauthorized, "not recorded yet")
	says(t, c.get(offer.link("Sign in with GitHub")).is(http.StatusOK, "Two things:").body, more)
	b.join(c).visit(s.page(card))
	b.until("all its lines in the history", `(p => p.innerText.endsWith("line.\nThe end") && p.scrollHeight <= p.clientHeight)(document.querySelector(".history .changes_requested p"))`)

	c.press(s.page(card), "action", "gate").is(http.StatusOK, "0 of 1 approval", "Two things:")
	c.waitsFor(pull.WaitNewGate(card))
}
