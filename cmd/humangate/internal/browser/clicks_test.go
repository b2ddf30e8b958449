package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"humangate/cmd/humangate/internal/rig"
	"humangate/gate"
)

const (
	approveButton = `document.querySelector("[value=approve]")`
	sureBox       = `document.querySelector("[data-sure] input")`
)

// rest moves the mouse away, as someone does who reads on.
func (b *tab) rest() {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: "mouseMoved", X: 1, Y: 1})
	check(b.t, err)
}

func (b *tab) withoutScripts() {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	check(b.t, err)
}

// box returns the left, top, right and bottom of the element that script finds.
func (b *tab) box(script string) [4]float64 {
	b.t.Helper()
	b.until(script, script)
	return eval[[4]float64](b, `(r => [r.left, r.top, r.right, r.bottom])(`+script+`.getBoundingClientRect())`)
}

// centre returns the middle of the element that script finds, once it is in view.
func (b *tab) centre(script string) (x, y float64) {
	b.t.Helper()
	b.until(script, script)
	eval[bool](b, script+`.scrollIntoView({block: "nearest"}); true`)
	r := b.box(script)
	return (r[0] + r[2]) / 2, (r[1] + r[3]) / 2
}

// hammer clicks one spot over and over, and fails if that sends the approval's form.
func (b *tab) hammer(x, y float64) {
	b.t.Helper()
	for range 6 {
		b.do(chromedp.MouseClickXY(x, y))
	}
	b.until("the box that asks first", sureBox+`?.checkVisibility()`)
}

func TestNoRepeatedClickApproves(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		width   int64
		scripts bool
	}{{1280, true}, {320, true}, {1280, false}, {320, false}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			t.Parallel()
			s := onApp(t, policy("threshold: 2\n"))
			pull := s.Open(rig.Files("src", 2))
			card, b := pull.WaitState("waiting"), s.tabOf(s.client(s.Maintainer))
			if b.do(chromedp.EmulateViewport(c.width, 700)); !c.scripts {
				b.withoutScripts()
			}
			// again brings the approve button under the pointer, as the worst of layouts would, and clicks on.
			again := func(x, y float64) {
				t.Helper()
				b.until("the approve button", approveButton)
				eval[bool](b, fmt.Sprintf(`{
					const r = %s.getBoundingClientRect();
					document.querySelector("main").style.translate = (%f - r.x - r.width/2) + "px " + (%f - r.y - r.height/2) + "px";
				} true`, approveButton, x, y))
				b.hammer(x, y)
			}

			t.Log("Deny, and then a fresh gate")
			b.visit(s.page(card))
			deny := b.box(`document.querySelector("[value=deny]")`)
			b.press("Deny")
			if fresh := b.box(`document.querySelector("[value=gate]")`); fresh[2] > deny[0] {
				t.Errorf("a second click on Deny at %v can open a fresh gate at %v", deny, fresh)
			}
			x, y := b.centre(`document.querySelector("[value=gate]")`)
			b.do(chromedp.MouseClickXY(x, y))
			again(x, y)
			card = pull.WaitNewGate(card)

			t.Log("a refused approval loads the new gate")
			b.visit(s.page(card))
			pull.Push(map[string]string{"src/file-01.txt": "slipped in\n"})
			card = pull.WaitNewGate(card)
			if b.rest(); !c.scripts {
				b.click("the box", sureBox)
			}
			x, y = b.centre(approveButton)
			b.do(chromedp.MouseClickXY(x, y))
			b.shows("out of date")
			again(x, y)

			t.Log("a row of the inbox")
			b.visit(s.url)
			x, y = b.centre(`document.querySelector("#mine a")`)
			b.do(chromedp.MouseClickXY(x, y))
			again(x, y)

			t.Log("a link on another site")
			forge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, `<!doctype html><p style="margin: 300px 100px"><a href=%q>Details</a>`, s.page(card))
			}))
			defer forge.Close()
			b.visit(s.page(card))
			b.rest()
			b.visit(forge.URL)
			x, y = b.centre(`document.querySelector("a")`)
			b.do(chromedp.MouseClickXY(x, y))
			again(x, y)

			t.Log("the box itself, at either edge of the window, where focus may scroll the page")
			for _, edge := range []string{"- 2", "+ r.height + 2 - innerHeight"} {
				b.visit(s.page(card))
				b.until("the box", sureBox)
				eval[bool](b, `{
					document.querySelector("main").style.paddingBlock = "100vh";
					const label = document.querySelector("[data-sure]");
					label.hidden = label.firstChild.disabled = false;
					const r = label.getBoundingClientRect();
					scrollBy(0, r.y `+edge+`);
				} true`)
				label := b.box(`document.querySelector("[data-sure]")`)
				b.hammer(label[0]+100, label[1]+10)
				b.hammer(label[0]+8, (label[1]+label[3])/2)
				if now := b.box(`document.querySelector("[data-sure]")`); now != label {
					t.Fatalf("clicks have moved the box from %v to %v, and may next meet a button", label, now)
				}
			}

			if approvals := s.audited(gate.EventApproved); len(approvals) > 0 {
				t.Fatalf("a repeated click approved: %+v", approvals)
			}
			t.Log("whoever is asked can tick the box, and approve")
			b.click("the box", sureBox)
			b.press("Approve all")
			b.shows("Approved by maintainer")
			if refusals := s.audited(gate.EventRefused); len(refusals) != 1 {
				t.Errorf("only the stale approval should be refused: %+v", refusals)
			}
		})
	}
}

func TestAHeldEnterApprovesNothingOnTheNextPage(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\n"))
	pull := s.Open(rig.Files("src", 2))
	card, b := pull.WaitState("waiting"), s.tabOf(s.client(s.Maintainer))
	hold := func(script, next string) {
		t.Helper()
		enter := func(repeat bool) {
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{
				Type: "keyDown", Key: "Enter", Code: "Enter", Text: "\r", WindowsVirtualKeyCode: 13, AutoRepeat: new(repeat)})
			check(t, err)
		}
		b.until(script, script)
		eval[bool](b, script+".focus(); true")
		enter(false)
		b.shows(next)
		for range 5 {
			enter(true)
		}
	}
	b.visit(s.page(card))
	pull.Push(map[string]string{"src/file-01.txt": "slipped in\n"})
	pull.WaitNewGate(card)
	hold(approveButton, "out of date")
	hold(`document.querySelector("[name=reason]")`, "Denied by")
	hold(`document.querySelector("[value=gate]")`, "Approve all")
	hold(`document.querySelector(".skip")`, "Approve all")
	b.press("Deny")
	b.shows("Denied by")
	if approvals := s.audited(gate.EventApproved); len(approvals) > 0 {
		t.Errorf("a held key approved: %+v", approvals)
	}
}
