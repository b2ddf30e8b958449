package browser

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
)

var closeChromium = func() {}

// chromium is the browser that tests share. It keeps no page for the Back button, which saves processes.
var chromium = sync.OnceValues(func() (ctx context.Context, err error) {
	ctx, closeChromium, err = startChromium(false)
	return ctx, err
})

// startChromium starts a browser. One that keepsPages shows them on Back as they were left, which a kiosk doesn't.
func startChromium(keepsPages bool) (_ context.Context, stop func(), _ error) {
	path, err := forgetest.Tool("chromium")
	if err != nil {
		return nil, func() {}, err
	}
	needless := "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI,InitialWebUI," +
		"WebUIReloadButton,SpareRendererForSitePerProcess,RenderDocument,Translate,MediaRouter,OptimizationHints"
	if !keepsPages {
		needless += ",BackForwardCache"
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(960, 640),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"),
		// These save processes, and painting that nobody sees.
		chromedp.Flag("disable-features", needless), chromedp.Flag("kiosk", !keepsPages),
		chromedp.Flag("disable-site-isolation-trials", true), chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0)) // it won't start as root otherwise
	ctx, end := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(ctx)
	return ctx, func() { cancel(); end() }, chromedp.Do(ctx)
}

// tab is one person's browser, with cookies of its own.
type tab struct {
	t   testing.TB
	ctx context.Context
}

func (s *site) newTab() *tab {
	s.t.Helper()
	browser, err := chromium()
	check(s.t, err)
	return s.newTabIn(browser)
}

// newTabIn fails the test, at its end, if a page of the bot's threw or broke its own CSP.
func (s *site) newTabIn(browser context.Context) *tab {
	s.t.Helper()
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	check(s.t, chromedp.Do(ctx))
	var listening sync.WaitGroup
	console := chromedp.Console(ctx)
	listening.Go(func() {
		for m, err := range console {
			if err == nil && strings.HasPrefix(m.URL, s.url) && (m.Exception != nil || m.Source == "security") {
				s.t.Errorf("the console of %s: %s", m.URL, m.Text)
			}
		}
	})
	s.t.Cleanup(func() { cancel(); listening.Wait() })
	return &tab{s.t, ctx}
}

// signIn goes to a page of the bot's, and on through Gitea's own forms.
func (s *site) signIn(as forgetest.Account, address string) *tab {
	s.t.Helper()
	b := s.newTab()
	b.visit(address)
	b.press("Sign in with Gitea")
	b.passGitea(as)
	return b
}

// passGitea fills in Gitea's forms, and waits for the page of the bot's that they lead to.
func (b *tab) passGitea(as forgetest.Account) {
	b.t.Helper()
	b.fill("#user_name", as.Login)
	b.fill("#password", as.Password)
	b.press("Sign In")
	b.shows("read:user read:repository")
	b.press("Authorize Application")
	b.shows("Sign out")
}

// tabOf returns a tab in the session of c.
func (s *site) tabOf(c *client) *tab {
	s.t.Helper()
	return s.newTab().join(c)
}

// join puts the tab in the session of c.
func (b *tab) join(c *client) *tab {
	b.t.Helper()
	for _, cookie := range c.http.Jar.Cookies(mustParse(b.t, c.s.url)) {
		_, err := chromedp.Call(b.ctx, network.SetCookie, network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: c.s.url})
		check(b.t, err)
	}
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, forgetest.Patience)
	defer cancel()
	check(b.t, chromedp.Do(ctx, steps...))
}

func try[T any](b *tab, script string) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, forgetest.Patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise, func(p *runtime.EvaluateParams) { p.UserGesture = new(true) }))
}

func eval[T any](b *tab, script string) T {
	b.t.Helper()
	value, err := try[T](b, script)
	check(b.t, err)
	return value
}

// until waits, through any navigation, for a loaded page on which script is true.
func (b *tab) until(what, script string) {
	b.t.Helper()
	rig.Eventually(b.t, func() error {
		done, err := try[bool](b, `document.readyState === "complete" && Boolean(`+script+`)`)
		if err == nil && !done {
			text, _ := try[string](b, `location.href + "\n" + document.body.innerText`)
			err = fmt.Errorf("waiting for %s on %.4000s", what, text)
		}
		return err
	})
}

func (b *tab) visit(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate(address))
}

func (b *tab) text() string {
	b.t.Helper()
	return eval[string](b, "document.body.innerText")
}

func (b *tab) shows(words ...string) {
	b.t.Helper()
	for _, word := range words {
		b.until(word, fmt.Sprintf("document.body.innerText.includes(%q)", word))
	}
}

// click clicks, with the mouse, on the element that script finds.
func (b *tab) click(what, script string) {
	b.t.Helper()
	b.until(what, script)
	at := eval[[2]float64](b, `(e => { e.scrollIntoView({block: "center"}); const r = e.getClientRects()[0]; return [r.x + r.width/2, r.y + r.height/2] })(`+script+`)`)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// press clicks the last visible button or link whose text starts with label.
func (b *tab) press(label string) {
	b.t.Helper()
	b.click(label, fmt.Sprintf(`[...document.querySelectorAll("button, a")].findLast(e => e.checkVisibility() && e.innerText.trim().startsWith(%q))`, label))
}

// tick clicks the box of a file, or of "all of" an area.
func (b *tab) tick(name string) {
	b.t.Helper()
	b.click(name, fmt.Sprintf(`[...document.querySelectorAll("[type=checkbox]")].find(e => e.ariaLabel === %q)`, "Tick "+name))
}

func (b *tab) fill(selector, text string) {
	b.t.Helper()
	b.until(selector, fmt.Sprintf("document.querySelector(%q)", selector))
	eval[string](b, fmt.Sprintf("document.querySelector(%q).value = %q", selector, text))
}

// plugIn gives the browser a virtual authenticator that verifies its user.
func (b *tab) plugIn(transport webauthn.AuthenticatorTransport) webauthn.AuthenticatorID {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, webauthn.Enable, webauthn.EnableParams{})
	check(b.t, err)
	added, err := chromedp.Call(b.ctx, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{
		Options: &webauthn.VirtualAuthenticatorOptions{Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: transport,
			HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true},
	})
	check(b.t, err)
	return added.AuthenticatorID
}
