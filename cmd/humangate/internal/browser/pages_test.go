package browser

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func repoID(s *site) string { return strconv.FormatInt(s.Repo.Ref().ID, 10) }

// imported opens a pull request on the stand-in without a working copy, which is quick at any size.
func (s *site) imported(as forgetest.Account, branch string, files map[string]string) *rig.Pull {
	s.t.Helper()
	s.Repo.(*forgetest.GitHubRepo).Import(s.t, as, forgetest.GitHubCommit{Branch: branch, Files: files})
	return s.Pull(s.Repo.Open(s.t, as, branch, "main"))
}

var listedGate = regexp.MustCompile(`href="/gates/(\w+)"`)

func (c *client) waitsFor(cards ...rig.Card) {
	c.t.Helper()
	mine, _, _ := strings.Cut(c.get(c.s.url).is(http.StatusOK).body, "Waiting for others")
	var got, want []string
	for _, m := range listedGate.FindAllStringSubmatch(mine, -1) {
		got = append(got, m[1])
	}
	for _, card := range cards {
		want = append(want, card.GateID)
	}
	if !slices.Equal(got, want) {
		c.t.Fatalf("the inbox has %v, not %v", got, want)
	}
}

func TestTheInboxHasWhatWaitsForMe(t *testing.T) {
	t.Parallel()
	s := onApp(t, nil)
	team := s.Repo.NewTeam(t, s.Writer)
	s.Advance("main", policy(fmt.Sprintf("threshold: 2\napprovals: 2\nrules: [{name: net, paths: [/net/], approvers: [%s], approvals: 1}]\n", team)))
	draft := s.OpenDraft(rig.Files("draft", 2)).WaitState("waiting")
	pull := s.Open(rig.Files("first", 2))
	first := pull.WaitState("waiting")
	second := s.Open(rig.Files("second", 2)).WaitState("waiting")
	teams := s.Open(rig.Files("net", 1)).WaitState("waiting")

	maintainer, writer := s.client(s.Maintainer), s.client(s.Writer)
	maintainer.waitsFor(first, second, draft)
	writer.waitsFor(teams)
	s.client(s.Agent).waitsFor()

	maintainer.press(s.page(first), "action", "approve").is(http.StatusOK, "1 of 2 approvals", "You have approved")
	maintainer.waitsFor(second, draft)
	s.client(s.Second).press(s.page(first), "action", "delegate", "to", " @Writer ").is(http.StatusOK, "shares their vote with writer")
	writer.waitsFor(first, teams)
	writer.press(s.page(first), "action", "approve").is(http.StatusOK, "Your decision is recorded")
	pull.WaitSignal(gate.Success)

	maintainer.press(s.page(second), "action", "deny").is(http.StatusOK, "Denied by maintainer")
	fresh := maintainer.press(s.page(second), "action", "gate").is(http.StatusOK, "Your decision is recorded", "0 of 2 approvals")
	lacks(t, fresh.url, second.GateID)
	maintainer.get(s.page(second)).is(http.StatusOK, "This gate ended", "a fresh gate was asked for")

	// The top level's approvers can deny what only a rule's can approve. A shared vote doesn't undo a denial.
	lacks(t, maintainer.get(s.page(teams)).is(http.StatusOK, "You can deny it", "Deny").text(), "Approve the", "Delegate")
	maintainer.press(s.page(teams), "action", "deny").is(http.StatusOK, "Denied by maintainer", "Open a fresh gate")
	lacks(t, writer.press(s.page(first), "action", "deny").is(http.StatusOK, "Denied by writer").text(), "Open a fresh gate")

	// The answer to one person's command is for that person's session.
	lacks(t, writer.get(fresh.url).is(http.StatusOK).text(), "Your decision")
}

func TestAFormThatIsNotClearDecidesNothing(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\nagents: [{login: agent, paths: [/docs/]}]\n"))
	pull := s.Open(rig.Files("src", 3))
	card, c := pull.WaitState("waiting"), s.client(s.Maintainer)
	page := c.get(s.page(card))
	for _, bad := range []struct{ fields, says string }{
		{"action narrow", "No file is ticked"},
		{"action approve file 0", "Some files are ticked"},
		{"action narrow file 3", "names no file"},
		{"action narrow file -1", "names no file"},
		{"action narrow file src/file-01.txt", "names no file"},
		{"action delegate to a/b", "no login"},
		{"action merge", "names no decision"},
	} {
		c.post(s.page(card), page.form(strings.Fields(bad.fields)...)).is(http.StatusUnprocessableEntity, bad.says)
	}
	for name, code := range map[string]int{"digest": http.StatusUnprocessableEntity, "csrf": http.StatusForbidden} {
		form := page.form("action", "deny")
		form.Del(name)
		c.post(s.page(card), form).is(code)
	}
	c.post(s.page(card), page.form("action", "approve"), "Origin", "http://localhost:1").is(http.StatusForbidden)
	c.post(s.page(card), s.client(s.Second).get(s.page(card)).form("action", "approve")).is(http.StatusForbidden)
	c.post(s.page(card), page.form("action", "deny", "reason", strings.Repeat("x", 1<<20))).is(http.StatusBadRequest, "too large")
	c.get(s.page(card) + "?" + page.form("action", "approve").Encode()).is(http.StatusOK)

	shifted := page.form("action", "narrow", "file", "0")
	shifted.Set("listing", "of another order")
	c.post(s.page(card), shifted).is(http.StatusUnprocessableEntity, "list of files has changed")

	s.api(http.MethodPost, fmt.Sprintf("/repos/github/%s/pulls/%d/reports", s.Repo.Ref().FullName(), pull.Number), reporterToken,
		`{"session_taint": ["external"], "reason": "`+markup+`"}`)
	rig.Eventually(t, func() error {
		if page = c.get(s.page(card)); !strings.Contains(page.body, "harness") {
			return fmt.Errorf("no report on %s", page.text())
		}
		return nil
	})
	lacks(t, page.is(http.StatusOK, "read untrusted input", markup, "Leaseagent: /docs/").body, markup)

	pull.Push(rig.Files("more", 1))
	pull.WaitNewGate(card)
	for _, fields := range []string{"action delegate to writer", "action narrow file 0", "action gate"} {
		c.post(s.page(card), page.form(strings.Fields(fields)...)).is(http.StatusOK, "out of date", "more/file-01.txt")
	}
	s.undecided()

	// An id of another pull request's gate shows nothing of that one.
	other := s.Open(rig.Files("other", 2)).WaitState("waiting")
	c.get(s.page(card) + "?since=" + other.GateID).is(http.StatusNotFound)
}

func TestAnApprovalForAnotherBranchIsShownAsThat(t *testing.T) {
	t.Parallel()
	s := onApp(t, policy("threshold: 2\nbranches: [main, side]\n"))
	const side = "side"
	s.Repo.(*forgetest.GitHubRepo).Import(t, s.Maintainer, forgetest.GitHubCommit{Branch: side, Files: rig.Files("side", 1)})
	pull := s.OpenInto(side, rig.Files("src", 2))
	old := pull.Approve(s.Maintainer)
	s.Repo.Retarget(t, s.Agent, pull.Number, "main")
	page, c := s.page(pull.WaitNewGate(old)), s.client(s.Maintainer)
	for _, since := range []string{"last", old.GateID} {
		c.get(page+"?since="+since).is(http.StatusOK, "which was approved, and was for another branch: "+side)
	}
}

func TestEveryLineOfALargeChangeCanBeReached(t *testing.T) {
	t.Parallel()
	s := onApp(t, nil)
	var long strings.Builder
	for i := range 6_000 {
		fmt.Fprintf(&long, "line %d.\n", i+1)
	}
	files := rig.Join(rig.Files("src", 230), map[string]string{"big/long.txt": long.String(), "big/blob.bin": "\x00\x01", "big/not\xffutf8": "odd\n"})
	pull := s.imported(s.Agent, "large", files)
	card, c := pull.WaitState("waiting"), s.client(s.Maintainer)

	first := c.get(s.page(card)).is(http.StatusOK, "Files 1–100 of 233")
	page, seen := first, first.text()
	for range 2 {
		page = c.get(page.link("Next")).is(http.StatusOK)
		seen += page.text()
	}
	for name, content := range rig.Files("src", 230) {
		says(t, seen, name+" added", "1"+strings.TrimSpace(content))
	}
	says(t, first.text(), "A binary file", `"big/not\xffutf8"`)
	alone := c.get(first.link("Show it alone")).is(http.StatusOK, "line 1.", "line 4999.")
	c.get(alone.link("Next")).is(http.StatusOK, "line 5000.", "line 6000.")
	c.get(s.page(card)+"?page=99").is(http.StatusOK, "Files 201–233")
	c.get(s.page(card) + "?file=233").is(http.StatusNotFound)

	t.Log("ticks outlast a turn of the page, and an area's tick covers all its pages")
	b := s.tabOf(c)
	b.visit(s.page(card))
	b.tick("all of src/")
	b.tick(`"big/not\xffutf8"`)
	b.press("Next")
	b.shows("Files 101–200")
	b.press("Next")
	b.tick("src/file-99.txt")
	b.press("Approve 230 ticked files")
	b.shows("3 files must go")
	says(t, pull.WaitState("narrowed").Body, "3 files must go")
}

func TestThePageStandsWhenTheForgeFails(t *testing.T) {
	t.Parallel()
	s := onApp(t, nil)
	pull := s.Open(rig.Files("src", 10))
	card, c := pull.WaitState("waiting"), s.client(s.Maintainer)
	outage := s.github().Inject(forgetest.GitHubFault{Everyone: true, Status: http.StatusBadGateway})
	lacks(t, c.get(s.page(card)).is(http.StatusServiceUnavailable, "Try again").body, "src/")
	c.get(s.url).is(http.StatusOK, "may be incomplete")
	outage.Clear()
	c.waitsFor(card)

	t.Log("a decision that the bot can't check yet is kept, and answered later")
	form := c.get(s.page(card)).form("action", "approve")
	outage = s.github().Inject(forgetest.GitHubFault{Hold: true, Match: rig.On(rig.ReadPull)})
	sent := c.send(http.MethodPost, s.page(card), form).is(http.StatusAccepted, "not yet judged")
	outage.Clear()
	pull.WaitSignal(gate.Success)
	c.get(sent.url).is(http.StatusOK, "Your decision is recorded")
}
