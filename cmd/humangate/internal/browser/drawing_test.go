package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"humangate/cmd/humangate/internal/rig"
)

// outOfOrder lists the code and paths that have a character to the left of the one before it, on the same line.
const outOfOrder = `[...document.querySelectorAll("code, .path, .areas a, .file td:last-child")].filter(e => {
	const texts = document.createTreeWalker(e, NodeFilter.SHOW_TEXT), range = document.createRange()
	for (let last, text; text = texts.nextNode();) {
		for (let i = 0; i < text.length; i++) {
			range.setStart(text, i)
			range.setEnd(text, i + 1)
			const box = range.getBoundingClientRect()
			if (box.width === 0) continue
			if (last && box.top < last.bottom - 4 && box.left < last.left) return true
			last = box
		}
	}
}).map(e => e.textContent)`

func TestTheDiffIsDrawnAsItIsWritten(t *testing.T) {
	t.Parallel()
	const refund = `refund("דן", 500 - 20)`
	body := strings.Repeat("\tstep()\n", 5)
	s := onApp(t, map[string]string{".humangate.yml": "threshold: 2\nprotected: [/אב/]\n",
		"pay.go": "func שלם(א, 1, 2) {\n" + body + "}\n", "אב/גד": "moved\n", "run.sh": "ls\n", "gone.txt": "gone\n", "back.txt": "back\n"})
	pull := s.Open(map[string]string{
		"pay.go": "func שלם(א, 1, 2) {\n" + body + "\t" + refund + "\n\tمبلغ = ٥ - ٢\n}\n", "אב/גד": "", "אב/הו/1-2": "moved\n", "back.txt": "",
		"run.sh": "ls\nrm -r / #\x00\n", "wide.txt": "\xff\xfeh\x00i\x00!\x00\n\x00", "a\u200b.txt": "plain\n",
		"long.txt":  strings.Repeat("line\n", 5_100) + "a\u200bb\n",
		"model.bin": "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("4d", 32) + "\nsize 73400320\n",
	})
	c := s.client(s.Maintainer)
	card := pull.WaitWords("waiting", `In source order: +	refund("\u05d3\u05df", 500 - 20)`, "run.sh  [turned binary, hidden characters]", "+hi!", "[70 MiB in Git LFS]")

	lacks(t, card.Body, " lines · ") // no sum can cover what is in Git LFS

	b := s.tabOf(c)
	b.visit(s.page(card))
	b.shows(refund, "@@ func שלם(א, 1, 2) {", "אב/גד → אב/הו/1-2", "right-to-left text")
	if wrong := eval[[]string](b, outOfOrder); len(wrong) > 0 {
		t.Errorf("drawn out of order: %q", wrong)
	}

	page := c.get(s.page(card)).is(http.StatusOK, "run.sh turned binary hidden characters", `rm -r / #\x00`, "wide.txt added binary UTF-16LE", "hi!",
		"added hidden characters in its name", "long.txt added hidden characters", "70 MiB in Git LFS", "only its pointer")
	lacks(t, c.get(page.link("Show it alone")).is(http.StatusOK, "long.txt added hidden characters").text(), `a\u200bb`)

	says(t, s.api(http.MethodGet, "/gates/"+card.GateID, apiToken, "").body, `"marks":["hidden characters in its name"]`)

	pull.Push(map[string]string{"gone.txt": "", "back.txt": "back\n", "run.sh": "", "wide.txt": ""})
	c.get(s.page(pull.WaitNewGate(card))+"?since=last").is(http.StatusOK, "gone.txt deleted", "run.sh deleted", "back.txt restored", "wide.txt dropped")
}

// lengthen puts the longest names that a forge allows in place of some on the page.
const lengthen = `((logins, repository) => {
	const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)
	for (let text; text = texts.nextNode();) {
		text.data = text.data.replaceAll(repository, "o".repeat(39) + "/" + "r".repeat(100)).replaceAll(new RegExp(logins, "g"), "w".repeat(39))
	}
	return true
})(%q, %q)`

// spills lists what reaches past the screen, other than inside a box that is meant to
// scroll, and the line numbers, tags and buttons that are wider than their place.
const spills = `(screen => [...document.querySelectorAll("body *")].filter(e => {
	if (!e.checkVisibility() || e.closest(".scroll > *, svg > *")) return false
	const range = document.createRange(), box = e.getBoundingClientRect()
	range.selectNodeContents(e)
	const inner = range.getBoundingClientRect(), place = (e.matches(".tag") ? e.parentElement : e).getBoundingClientRect()
	return box.right > screen + .5 || e.matches(".file td:not(:last-child), .tag, button") && inner.right > place.right + .5
}).slice(0, 5).map(e => e.outerHTML.slice(0, 120)).concat(document.documentElement.scrollWidth > screen ? ["the page"] : []))(%d)`

func TestEveryPageFitsANarrowScreen(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("long", 30)
	s := onApp(t, map[string]string{".humangate.yml": "threshold: 2\napprovals: 2\n", "long.txt": strings.Repeat("line\n", 100_002), "mid.txt": strings.Repeat("line\n", 12_345)})
	files := rig.Join(rig.Files("src", 101), map[string]string{long + "/" + long + "\u200b": long + "\n",
		"long.txt": strings.Repeat("line\n", 100_001) + "end\n", "mid.txt": strings.Repeat("line\n", 12_344) + "end\n"})
	pull := s.imported(s.Agent, long, files)
	first, c := pull.WaitState("waiting"), s.client(s.Maintainer)
	c.press(s.page(first), "action", "deny", "reason", long).is(http.StatusOK)
	c.press(s.page(first), "action", "gate").is(http.StatusOK)
	page := s.page(pull.WaitNewGate(first))
	s.client(s.Second).press(page, "action", "approve").is(http.StatusOK)
	c.enrol(s.Maintainer.Login, long[:40])
	rig.NewStoryWith(t, s.Host, nil, s.Bot).Open(rig.Files("src", 10)).WaitState("waiting") // the statistics now offer a choice

	visitor, stranger := s.tabOf(c), s.newTab()
	for b, addresses := range map[*tab][]string{
		stranger: {s.url},
		visitor: {s.url, s.page(first) + "?page=2", page + "?page=2", page + "?since=" + first.GateID, page + "?file=103", page + "?file=999",
			s.url + "/stats", s.url + "/passkeys", s.operator("invite", s.Maintainer.Login)},
	} {
		b.do(chromedp.EmulateViewport(320, 640))
		for _, address := range addresses {
			b.visit(address)
			eval[bool](b, fmt.Sprintf(lengthen, s.Maintainer.Login+"|"+s.Second.Login+"|"+s.Agent.Login, s.Repo.Ref().FullName()))
			if wide := eval[[]string](b, fmt.Sprintf(spills, 320)); len(wide) > 0 {
				t.Errorf("too wide on %s: %q", address, wide)
			}
		}
	}

	t.Log("the narrowest screen that has the login in its header")
	visitor.do(chromedp.EmulateViewport(601, 640))
	if wide := eval[[]string](visitor, fmt.Sprintf(spills, 601)); len(wide) > 0 {
		t.Errorf("too wide: %q", wide)
	}
}
