package browser

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// payments returns a Go file of 200 lines, with other text in place of some.
func payments(instead map[int]string) string {
	var b strings.Builder
	for n := 1; n <= 200; n++ {
		line, ok := instead[n]
		if !ok {
			line = fmt.Sprintf(`if err := pay("step %d", %[1]d); err != nil { return err } // once`, n)
		}
		b.WriteString("\t" + line + "\n")
	}
	return b.String()
}

const refunds = `if err := refund("step 100", 100); err != nil { return err } // once`

func TestLinesOpenInPlaceOnAPhoneAndByKeyboard(t *testing.T) {
	t.Parallel()
	s := onApp(t, map[string]string{".humangate.yml": "threshold: 1\n", "pay.go": payments(nil)})
	card := s.Open(map[string]string{"pay.go": payments(map[int]string{100: refunds})}).WaitState("waiting")
	b := s.tabOf(s.client(s.Maintainer))
	b.do(chromedp.EmulateViewport(320, 640))
	b.visit(s.page(card))
	b.until("the changed word", `document.querySelector(".code ins").innerText === "refund"`)
	const firstOpen = `document.querySelector(".code .same").cells[1].innerText`

	t.Log("with the network down, the link stays")
	_, err := chromedp.Call(b.ctx, network.SetBlockedURLs, network.SetBlockedURLsParams{URLPatterns: []*network.BlockPattern{{URLPattern: s.url + "/gates/*/lines?*", Block: true}}})
	check(t, err)
	b.press("↑ 20 lines")
	b.shows("The bot doesn't answer")
	_, err = chromedp.Call(b.ctx, network.SetBlockedURLs, network.SetBlockedURLsParams{})
	check(t, err)

	t.Log("Enter opens step after step, and nothing above moves")
	scrolled := eval[float64](b, "scrollY")
	for _, first := range []string{"77", "57"} {
		b.do(chromedp.KeyEvent(kb.Enter))
		b.until("line "+first, firstOpen+` === "`+first+`" && document.activeElement.innerText === "↑ 20 lines"`)
	}
	if now := eval[float64](b, "scrollY"); now != scrolled {
		t.Errorf("scrolled from %v to %v", scrolled, now)
	}
	lacks(t, b.text(), "doesn't answer", "@@")
	if wide := eval[[]string](b, fmt.Sprintf(spills, 320)); len(wide) > 0 {
		t.Errorf("too wide: %q", wide)
	}
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	b.until("the first line in focus", `document.activeElement.cells?.[1].innerText === "1"`)
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	b.shows("step 123", "Show 77 lines")

	b.press("Show 77 lines")
	b.until("every line once", `!document.querySelector(".gap") && document.querySelectorAll(".code tr").length === 201`)
	if at := eval[string](b, "location.href"); at != s.page(card) {
		t.Errorf("the page is now %s", at)
	}
}

func TestLinesOpenByLinksAndOnlyThoseOfTheGate(t *testing.T) {
	t.Parallel()
	s := onApp(t, map[string]string{".humangate.yml": "threshold: 1\n", "pay.go": payments(nil), "secret.txt": "untouched\n"})
	pull := s.Open(map[string]string{"pay.go": payments(map[int]string{100: refunds})})
	first, c := pull.WaitState("waiting"), s.client(s.Maintainer)
	link := c.get(s.page(first)).link("↓ 20 lines")
	opened := c.get(link).is(http.StatusOK, "pay.go", "refund", "step 123")
	lacks(t, opened.text(), "step 150")
	says(t, opened.link("← "), "?at=0&hide=none#f0") // the file, on whichever page it is
	unfolded := c.get(c.get(s.page(first) + "?full=1").link("↓ 20 lines"))
	c.get(c.get(unfolded.link("Show 67 lines")).link("← ")).is(http.StatusOK, "Every line is shown")
	c.get(opened.link("Show 67 lines")).is(http.StatusOK, "refund", "step 200")

	t.Log("in what differs from the last gate, its edit is an unchanged line")
	pull.Push(map[string]string{"pay.go": payments(map[int]string{10: "audit()", 100: refunds})})
	second := pull.WaitNewGate(first)
	since := c.get(c.get(s.page(second)+"?since=last").link("To the end")).is(http.StatusOK, "earlier version", "refund")
	lacks(t, since.text(), `pay("step 100"`)
	c.get(link).is(http.StatusOK, `pay("step 100"`)

	with := func(name, value string) string {
		u := mustParse(t, link)
		query := u.Query()
		query.Set(name, value)
		return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawQuery: query.Encode()}).String()
	}
	for _, address := range []string{with("file", "secret.txt"), with("file", ""), with("show", "0.900-920"), with("show", "all"), with("within", "x"),
		strings.Replace(link, first.GateID, second.GateID, 1)} {
		c.get(address).is(http.StatusNotFound, "no such lines")
	}
	lacks(t, s.anonymous().get(link).text(), "pay.go", "step")
}
