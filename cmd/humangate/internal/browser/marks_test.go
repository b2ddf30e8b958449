package browser

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
)

// markForm returns what the button of that name sends, and where, with further fields.
func (r reply) markForm(name string, fields ...string) (address string, form url.Values) {
	r.t.Helper()
	button := regexp.MustCompile(`name="(read|unread)" value="([^"]*)" aria-label="` + regexp.QuoteMeta(name) + `"`).FindStringSubmatch(r.body)
	if button == nil {
		r.t.Fatalf("%s has no button %q:\n%.4000s", r.url, name, r.text())
	}
	action := regexp.MustCompile(`id="marks" method="post" action="([^"]*)"`).FindStringSubmatch(r.body)[1]
	return mustParse(r.t, r.url).ResolveReference(mustParse(r.t, html.UnescapeString(action))).String(), r.form(append(fields, button[1], button[2])...)
}

func (c *client) mark(page reply, name string, fields ...string) reply {
	c.t.Helper()
	address, form := page.markForm(name, fields...)
	return c.post(address, form)
}

func (b *tab) mark(name string) {
	b.t.Helper()
	b.click(name, fmt.Sprintf(`[...document.querySelectorAll("button")].find(e => e.ariaLabel === %q)`, name))
}

func TestAReadMarkLastsAsLongAsTheFilesChange(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\n"))
	pull := s.Open(rig.Files("src", 4))
	first, c := pull.WaitState("waiting"), s.client(s.Maintainer)

	t.Log("without scripts a file keeps its place, and the ticks come back")
	page := c.mark(c.get(s.page(first)), "Mark read: src/file-01.txt", "file", "2").is(http.StatusOK, "1 of 4 files read")
	says(t, page.url, "#f0")
	says(t, page.body, "Mark unread: src/file-01.txt", `"Tick src/file-03.txt" checked`)
	lacks(t, page.body, `"Tick src/file-01.txt" checked`)
	page = c.mark(page, "Mark 4 files read: Source and tests").is(http.StatusOK, "4 of 4 files read")
	c.get(s.page(first)).is(http.StatusOK, "You have marked every file as read")
	page = c.mark(page, "Mark unread: src/file-04.txt").is(http.StatusOK, "3 of 4 files read")
	s.client(s.Second).get(s.page(first)).is(http.StatusOK, "0 of 4 files read")
	s.undecided()

	t.Log("a push alters a read file, and one that the old page then marks")
	s.Advance("main", rig.Files("elsewhere", 1))
	pull.Rebase()
	pull.Push(map[string]string{"src/file-02.txt": "altered\n", "src/file-04.txt": "slipped in\n"})
	second := pull.WaitNewGate(first)
	c.mark(page, "Mark read: src/file-04.txt").is(http.StatusOK, "This gate ended")
	page = c.get(s.page(second)).is(http.StatusOK, "2 of 4 files read", "2 read files are left out", "altered", "slipped in")
	lacks(t, page.text(), "src/file-01.txt", "src/file-03.txt")
	c.get(page.link("Read and unread")).is(http.StatusOK, "src/file-01.txt", "src/file-03.txt")

	t.Log("forms that mark nothing")
	address, form := page.markForm("Mark read: src/file-02.txt")
	c.post(address, form, "Origin", "http://localhost:1").is(http.StatusForbidden)
	s.client(s.Second).post(address, form).is(http.StatusForbidden)
	s.anonymous().post(address, form).is(http.StatusUnauthorized)
	c.post(strings.Replace(address, second.GateID, strings.Repeat("0", 32), 1), form).is(http.StatusNotFound)
	c.post(address, page.form()).is(http.StatusUnprocessableEntity, "names no file")
	c.post(address, page.form("read", "//elsewhere mark")).is(http.StatusUnprocessableEntity)
	c.post(address, page.form("read", form.Get("read")+" of-no-file")).is(http.StatusConflict, "has changed")
	c.get(address + "&" + form.Encode()).is(http.StatusMethodNotAllowed)

	t.Log("an approval is of every file, and says how many were read")
	c.press(s.page(second), "action", "approve").is(http.StatusOK, "Your decision is recorded", "2 of 4 files marked as read")
}

// services returns n files as they are before and after an edit that they all have.
func services(n int) (before, after map[string]string) {
	before, after = map[string]string{}, map[string]string{}
	for i := range n {
		path := fmt.Sprintf("services/s%02d.py", i+1)
		before[path] = fmt.Sprintf("name = 's%d'\ntimeout = seconds(30)\nport = %d\n%sretries = attempts(3)\n", i, 8000+i, strings.Repeat("pass\n", 9))
		after[path] = strings.NewReplacer("seconds(30)", "seconds(45)", "attempts(3)", "attempts(5)").Replace(before[path])
	}
	return before, after
}

func TestAFoldIsReadOnceAndItsFilesAreTickedAndMarkedApart(t *testing.T) {
	t.Parallel()
	before, after := services(12)
	after["services/s07.py"] += "verify = False\n"
	s := onApp(t, rig.Join(before, map[string]string{".gitattributes": "*.gen linguist-generated\n"}))
	pull := s.Open(rig.Join(after, map[string]string{"a.gen": "made\n", "README.md": "words\n", "main.py": "run()\n"}))
	card, c := pull.WaitState("waiting"), s.client(s.Maintainer)

	page := c.get(s.page(card)).is(http.StatusOK, "the same edit in 12 files", "services/s07.py differs", "11 files with nothing but", "a.gen added generated")
	if shown := strings.Count(page.text(), "seconds(45)"); shown != 1 {
		t.Errorf("the edit is shown %d times", shown)
	}
	if order := `main\.py.*verify = False.*Fold 1: the same.*s12\.py.*README\.md.*a\.gen`; !regexp.MustCompile(order).MatchString(page.text()) {
		t.Errorf("the order is not %s in %s", order, page.text())
	}
	c.get(page.link("<bdi>services/s12.py")).is(http.StatusOK, "port = 8011", "seconds(45)", "attempts(5)")
	if shown := strings.Count(c.get(page.link("Show every line")).text(), "seconds(45)"); shown != 12 {
		t.Errorf("unfolded, the edit is shown %d times", shown)
	}

	b := s.tabOf(c)
	b.do(chromedp.EmulateViewport(320, 640))
	b.visit(s.page(card))
	eval[bool](b, "window.loadedOnce = true")
	b.mark("Mark 11 files read: those listed from services/s01.py on")
	b.shows("11 of 15 files read", "Mark 11 files unread", "Approve all 15 files")

	t.Log("by keyboard")
	eval[bool](b, `document.querySelector("[aria-label='Tick main.py']").focus(); true`)
	b.do(chromedp.KeyEvent(" "), chromedp.KeyEvent(kb.Enter))
	b.shows("Approve 1 ticked file", "11 of 15 files read")
	eval[bool](b, `document.querySelector("[aria-label='Mark read: main.py']").focus(); true`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.shows("12 of 15 files read", "Approve 1 ticked file")
	lacks(t, b.text(), "run()")
	b.do(chromedp.KeyEvent(" "))
	b.shows("11 of 15 files read", "run()")
	b.until("no reload", "window.loadedOnce")
	if wide := eval[[]string](b, fmt.Sprintf(spills, 320)); len(wide) > 0 {
		t.Errorf("too wide: %q", wide)
	}

	t.Log("a mark that the bot can't take is not shown as taken")
	outage := s.github().Inject(forgetest.GitHubFault{Everyone: true, Status: http.StatusBadGateway})
	b.mark("Mark read: README.md")
	b.shows("Not marked", "11 of 15 files read")
	outage.Clear()

	t.Log("ticks reach the files that a fold covers, and those that the view leaves out")
	b.tick("the files listed from services/s01.py on")
	b.shows("Approve 12 ticked files")
	b.visit(s.page(card))
	b.shows("11 read files are left out", "Approve 12 ticked files")
	b.tick("all of Source and tests")
	b.rest()
	b.press("Approve 13 ticked files")
	b.shows("Approved in part")
	lacks(t, s.audited("narrowed")[0].Why, "README.md")
}
