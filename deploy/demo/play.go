package main

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"humangate/forge"
	"humangate/gate"
)

// invite hands over to the person at the terminal, until Ctrl-C.
func (d *demo) invite() {
	d.awaitCard()
	cast, site := d.gitea.Cast(), d.gitea.Adapter()
	guarded, invitation := d.openGuarded(), d.invitation(cast.Maintainer.Login)
	heading("Now you are the maintainer")
	fmt.Printf(`  1. Open %s
     and sign in as %s with the password %s
  2. Read the card, then post its /approve line as a comment.
     Or read the diff and decide on humangate's own pages: %s
  3. The status turns green, and you can merge.

  To try a passkey, enrol one at %s
  and then approve %s

  The small pull request  %s
  The agent's sign-in     %s, password %s (it can't approve)
  humangate's log         %s

Ctrl-C stops everything and removes its files.
`,
		link(d.signInURL(d.mass)), bold(cast.Maintainer.Login), bold(cast.Maintainer.Password),
		link(d.pages+"/"), link(invitation), link(guarded),
		link(site.PullURL(d.repo.Ref(), d.small)), cast.Agent.Login, cast.Agent.Password, d.logFile())

	for !d.bot.Exited() {
		select {
		case <-d.ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
	d.Fatal("humangate ended by itself")
}

// signInURL leads to a pull request by way of the sign-in, without which a
// private repository is a 404.
func (d *demo) signInURL(number int) string {
	return fmt.Sprintf("%s/user/login?redirect_to=/%s/pulls/%d", d.gitea.URL(), d.repo.Ref().FullName(), number)
}

// playMaintainer fails unless the gate holds, and then opens.
func (d *demo) playMaintainer() {
	cast := d.gitea.Cast()
	heading("The gate holds")
	approve := d.awaitCard()
	d.did("The card on #%d asks a maintainer for %s", d.mass, bold(approve))
	d.mustNotMerge()
	d.did("The agent tries to merge. Gitea refuses")
	own := d.repo.Comment(d, cast.Agent, d.mass, approve)
	d.awaitComment("the refusal of the agent's approval", func(body string) bool {
		_, reply, ok := gate.ReadReply(body)
		return ok && reply.To == own
	})
	d.mustNotMerge()
	d.did("The agent posts that line itself. humangate refuses, and so does Gitea again")

	heading("A maintainer opens it")
	if page := d.readFirstGate(cast.Maintainer); !strings.Contains(page, "def require_usual") {
		d.Fatalf("the gate's page lacks the diff: %s", page)
	}
	d.did("The maintainer signs in at %s, finds the gate in the inbox, and reads its diff", d.pages)
	d.repo.Comment(d, cast.Maintainer, d.mass, approve)
	d.did("The maintainer posts %s. #%d is %s: %s", bold(approve), d.mass, green("green"), d.awaitStatus(d.mass, gate.Success))
	d.mustMerge(d.mass)
	d.did("The agent merges #%d", d.mass)
	if comments := d.repo.Comments(d, d.small); len(comments) > 0 {
		d.Fatalf("the small pull request got a comment: %s", comments[0].Body)
	}
	d.mustMerge(d.small)
	d.did("The agent merges #%d, which never got a comment", d.small)
}

var approveLine = regexp.MustCompile(`(?m)^/approve [0-9a-f]{12}$`)

// awaitCard returns the line that the card offers for copying.
func (d *demo) awaitCard() string {
	return approveLine.FindString(d.awaitComment("the card", approveLine.MatchString).Body)
}

func (d *demo) awaitComment(what string, matches func(body string) bool) (found forge.Comment) {
	d.await(what, func() bool {
		for _, found = range d.repo.Comments(d, d.mass) {
			if found.Author.ID == d.gitea.Cast().Bot.ID && matches(found.Body) {
				return true
			}
		}
		return false
	})
	return found
}

func (d *demo) mustNotMerge() {
	if d.repo.Merge(d, d.gitea.Cast().Agent, d.mass) {
		d.Fatalf("#%d was merged with no approval", d.mass)
	}
}

func (d *demo) mustMerge(number int) {
	if !d.repo.Merge(d, d.gitea.Cast().Agent, number) {
		d.Fatalf("Gitea refused to merge #%d, although it is green", number)
	}
}
