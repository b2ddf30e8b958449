package browser

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"humangate/cmd/humangate/internal/rig"
)

func (b *tab) holdsReason(want string) {
	b.t.Helper()
	if got := eval[string](b, `document.querySelector("[name=reason]").value`); got != want {
		b.t.Fatalf("the reason is %q, not %q", got, want)
	}
}

func TestTicksAndTextOutlastAPushButNoTickOutlastsItsContent(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\n"))
	pull := s.Open(rig.Files("src", 4))
	card, b := pull.WaitState("waiting"), s.tabOf(s.client(s.Maintainer))
	b.visit(s.page(card))
	b.tick("src/file-01.txt")
	b.tick("src/file-02.txt")
	b.click("the reason", `document.querySelector("[name=reason]")`)
	b.do(chromedp.KeyEvent("unsure"))

	t.Log("a push of scratch files")
	pull.Push(map[string]string{"work/notes.md": "notes\n"})
	pull.WaitState("waiting")
	b.visit(s.page(card))
	b.shows("work/notes.md", "Approve 2 ticked files")
	b.holdsReason("unsure")

	t.Log("a stale form, after a push that alters one ticked file and shifts the other")
	pull.Push(map[string]string{"src/file-01.txt": "slipped in\n", "src/added.txt": "new\n"})
	pull.WaitNewGate(card)
	b.press("Approve 2 ticked files")
	b.shows("out of date", "Only what differs", "their ticks are off", "Approve 1 ticked file")
	lacks(t, b.text(), "Approve all")
	b.holdsReason("unsure")

	t.Log("the view of what differs approves what its button says")
	b.rest()
	b.press("Approve 1 ticked file")
	b.shows("Approved in part", "4 files must go")
	says(t, s.audited("narrowed")[0].Why, "only `src/file-02.txt`")

	t.Log("what has been accepted is forgotten")
	b.press("Deny")
	b.shows("Denied by maintainer", "unsure")
	b.press("Open a fresh gate")
	b.shows("Approve all 6 files")
	b.holdsReason("")
}

func TestAPageThatComesBackByTheBackButtonHasTheLatestTicksAndText(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\n"))
	pull := s.Open(rig.Files("src", 4))
	first := pull.WaitState("waiting")
	pull.Push(map[string]string{"src/added.txt": "new\n"})
	browser, stop, err := startChromium(true)
	t.Cleanup(stop)
	check(t, err)
	b := s.newTabIn(browser).join(s.client(s.Maintainer))
	b.visit(s.page(pull.WaitNewGate(first)) + "?since=last")
	b.press("Whole change")
	b.tick("src/file-01.txt")
	b.click("the reason", `document.querySelector("[name=reason]")`)
	b.do(chromedp.KeyEvent("unsure"))

	eval[bool](b, "setTimeout(() => history.back()); true")
	b.shows("Only what differs", "Approve 1 ticked file")
	lacks(t, b.text(), "Approve all")
	b.holdsReason("unsure")
}

func TestARefusedFormComesBackWithoutScripts(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\n"))
	pull := s.Open(rig.Files("src", 4))
	card, c := pull.WaitState("waiting"), s.client(s.Maintainer)
	old := c.get(s.page(card))
	says(t, c.post(s.page(card), old.form("action", "delegate", "to", "reader")).is(http.StatusOK, "no write access").body, `value="reader"`)

	pull.Push(map[string]string{"src/file-01.txt": "slipped in\n", "src/added.txt": "new\n"})
	fresh := pull.WaitNewGate(card)
	page := c.post(s.page(card), old.form("action", "narrow", "file", "0", "file", "1")).is(http.StatusOK, "out of date", "their ticks are off")
	says(t, page.body, `value="2" checked> <code>src/file-02.txt`)
	whole := c.get(page.link("Whole change")).body
	says(t, whole, `"Tick src/file-02.txt" checked`)
	lacks(t, whole, `"Tick src/file-01.txt" checked`, `"Tick src/added.txt" checked`)

	t.Log("a push of scratch files leaves the form good")
	pull.Push(map[string]string{"work/notes.md": "notes\n"})
	pull.WaitState("waiting")
	c.post(s.page(fresh), page.form("action", "narrow", "file", "2")).is(http.StatusOK, "Approved in part")
	says(t, s.audited("narrowed")[0].Why, "only `src/file-02.txt`")
}
