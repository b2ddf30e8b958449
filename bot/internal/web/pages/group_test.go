package pages

import (
	"context"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/samber/lo"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/records"
	"humangate/bot/internal/signin"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/reading"
)

func titled(title string) func(*records.Gate) { return func(g *records.Gate) { g.Title = title } }

func TestTheInboxHasOneEntryForEachChange(t *testing.T) {
	d := newDesk(t)
	first := d.open("one", adding("a"), titled("<b>Bump `x`\u202e"))
	second := d.open("two", adding("a", "tmp/notes"), titled("Another title"))
	d.open("hidden", adding("a"), titled("A secret"))
	alone := []records.Gate{d.open("three", adding("b")), d.open("four", adding("tmp/a")), d.open("five", adding("tmp/a")),
		d.open("six", adding("a"), func(g *records.Gate) { g.Record.State = gate.Narrowed })}
	inbox := d.inbox()
	mustSay(t, inbox, pathOf(first)+groupQuery+`"`, "and 1 more gate,", `"one">org/two`, "Author's title:", "&lt;b&gt;Bump `x`\\u202e", "Another title", `"count">5<`)
	mustNotSay(t, inbox, pathOf(second), "org/hidden", "secret")
	for _, g := range alone {
		mustSay(t, inbox, pathOf(g)+`"`)
		mustNotSay(t, d.page(g, groupQuery), "ame change")
	}
	mustNotSay(t, d.page(first, groupQuery), "Bump", "Another title", "org/hidden", "org/six", `value="narrow"`, `value="delegate"`)

	t.Log("a gate's own page answers no other")
	mustSay(t, d.page(first, ""), "waits in 1 other gate", `value="delegate"`)
	mustNotSay(t, d.page(first, ""), `name="with"`)
}

func TestAListedGateShowsWhatTheReadOneLacks(t *testing.T) {
	d := newDesk(t)
	shared := gate.Reason{Cause: gate.CauseThreshold, Text: "Both are large"}
	read := d.open("one", adding("a", "b", "tmp/edited", "tmp/here", "tmp/same"), func(g *records.Gate) {
		g.Record.Reasons, g.Record.Change.Files[1].Class = []gate.Reason{shared}, gate.Generated
	})
	d.open("two", adding("a", "b", "tmp/edited", "tmp/same", "tmp/there"), func(g *records.Gate) {
		r := &g.Record
		r.Pull.Target, r.Reasons = "release", []gate.Reason{shared, {Cause: gate.CauseHold, Text: "Held, since someone denied"}}
		r.Change.Files[0].Findings = []gate.Finding{{Path: "a", Text: "adds a script"}}
		r.Change.Files[2].Rows[0].NewID = "2"
		r.Requests, r.Reports = []gate.Request{{Text: "Add a test"}}, []gate.Report{{Source: "harness", Taint: []string{"web"}}}
	})
	theirs := d.open("theirs", read.Record.Change)
	d.open("down", adding("a", "b"))
	_, list, _ := strings.Cut(d.page(read, groupQuery), `id="group"`)
	list, _, _ = strings.Cut(list, "</section>")
	mustSay(t, list, "may be incomplete", "org/two #2", "release", "another target", "Held, since someone denied", "adds a script", "Add a test", "read untrusted input",
		"2 files outside the hash, <code>tmp/edited</code>, <code>tmp/there</code>", "but not here:</strong> <code>b</code>", "lacks 1 file outside the hash: <code>tmp/here</code>",
		nameOf(theirs), "wait for your approval")
	mustNotSay(t, list, "Both are large", "tmp/same", "org/down")
	if ticked := strings.Count(list, " checked"); ticked != 1 {
		t.Errorf("%d gates are ticked, though one waits for the visitor", ticked)
	}
}

func TestNoLinkWithinAReadingTicksAGate(t *testing.T) {
	d := newDesk(t)
	read := d.open("one", adding("a", "b"), func(g *records.Gate) { g.Record.Before = &gate.Version{} })
	other := d.open("two", adding("a", "b"))
	mark := withGate(d.Store, d.forges, func(r *request, g *shownGate) error {
		bottest.Must(t, r.Request().ParseForm())
		return markHandler{d.Store}.mark(r, g)
	})
	reply := d.ask(mark, pathOf(read)+"/read?group="+groupByLink,
		url.Values{"read": {"f0 " + string(reading.MarkOf(read.Record.Change.Files[0]))}, "group": {"1"}, "with": {nameOf(other)}})
	first := d.page(read, "?"+lo.Must(url.Parse(reply.Header().Get("Location"))).RawQuery)
	mustSay(t, first, " checked") // it may be taken off before the next link is followed
	links := regexp.MustCompile(`href="`+pathOf(read)+`(\?[^"#]*)#`).FindAllStringSubmatch(first, -1)
	if len(links) < 2 {
		t.Fatalf("the links are %q", links)
	}
	for _, link := range links {
		further := d.page(read, html.UnescapeString(link[1]))
		mustSay(t, further, "org/two")
		mustNotSay(t, further, " checked")
	}
}

func TestThePageSaysWhichApprovalsSetOffAMerge(t *testing.T) {
	d := newDesk(t)
	mergedBy := func(login string) func(*records.Gate) {
		return func(g *records.Gate) { g.Record.Merge = &gate.MergeWish{By: gate.Person{Login: login}} }
	}
	read := d.open("one", adding("a"), mergedBy("writer"))
	d.open("two", adding("a"), mergedBy("second"))
	mustSay(t, d.page(read, groupQuery), "asked for by writer: the bot merges", "asked for by second: the bot merges")
}

func TestEachGateOfAGroupGetsItsOwnCommand(t *testing.T) {
	for a, verb := range map[action]gate.Verb{actionApprove: gate.Approve, actionChanges: gate.Changes, actionDeny: gate.Deny} {
		d := newDesk(t)
		read, left := d.open("one", adding("a", "b")), d.open("three", adding("a", "b"))
		other := d.open("two", adding("a", "b", "tmp/c"), func(g *records.Gate) { g.Record.Pull.Target = "release" })
		hidden, down := d.open("hidden", adding("a", "b")), d.open("down", adding("a", "b"))
		bottest.Must(t, records.Reader{Repo: read.RepoID, UserID: 1}.Mark(t.Context(), d.Store, []reading.Mark{reading.MarkOf(read.Record.Change.Files[0])}))
		d.press(read, a, "Add a test", other, hidden, down)
		for _, g := range []records.Gate{read, other} {
			got := d.sent(g)
			if len(got) != 1 {
				t.Fatalf("%s: %s got %+v", a, g.Repository, got)
			}
			c := got[0].Command
			if c.Verb != verb || c.Digest != g.Record.Gate.Digest || got[0].Assertion != nil ||
				verb == gate.Deny && c.Seen != gate.DenialKey(g.Record.Pull.Target, g.Record.Change) ||
				verb == gate.Approve && *c.Read != (gate.FilesRead{Marked: 1, Of: len(g.Record.Change.Files)}) {
				t.Errorf("%s: %s got %+v", a, g.Repository, c)
			}
		}
		if len(d.sent(left))+len(d.sent(hidden)) > 0 || len(d.sent(down)) == 0 != (verb == gate.Approve) {
			t.Errorf("%s: left out %v, hidden %v, down %v", a, d.sent(left), d.sent(hidden), d.sent(down))
		}
	}
}

func TestAFormThatNamesOtherContentDecidesNothing(t *testing.T) {
	d := newDesk(t)
	read, same, different := d.open("one", adding("a")), d.open("two", adding("a")), d.open("three", adding("b"))
	scratch, moreScratch := d.open("four", adding("tmp/a")), d.open("five", adding("tmp/b"))
	stale := d.open("six", adding("a"))
	stale.Record.Gate.Digest = ""
	mustSay(t, d.press(read, actionApprove, "", same, different).Body.String(), "not the one that you read")
	mustSay(t, d.press(scratch, actionApprove, "", moreScratch).Body.String(), "not the one that you read")
	mustSay(t, d.press(read, actionApprove, "", same, stale).Body.String(), "digest")
	mustSay(t, d.press(read, actionApprove, "", same, same).Body.String(), "twice")
	mustSay(t, d.press(read, actionDelegate, "", same).Body.String(), "one gate at a time")
	mustSay(t, d.press(read, actionRegate, "", same).Body.String(), "one gate at a time")
	if jobs := d.Due(0); len(jobs) > 0 {
		t.Errorf("commands were sent: %v", jobs)
	}
}

func TestAGroupIsBounded(t *testing.T) {
	d := newDesk(t)
	var all []records.Gate
	for range maxGroup + 2 {
		all = append(all, d.open("one", adding("a")))
	}
	mustSay(t, d.inbox(), "and 49 more gates", "and 2 more, for a further answer")
	page := d.page(all[0], groupQuery)
	mustSay(t, page, nameOf(all[maxGroup-1]), "And 2 more")
	mustNotSay(t, page, nameOf(all[maxGroup]))
	mustSay(t, d.press(all[0], actionApprove, "", all[1:maxGroup+1]...).Body.String(), "at most 50")
	if d.press(all[0], actionApprove, "", all[1:maxGroup]...); len(d.Due(0)) != maxGroup {
		t.Error("a full group was not answered")
	}
}

func TestTheAnswersSayWhatBecameOfEachGate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t)
		read, refused, slow := d.open("one", adding("a")), d.open("two", adding("a")), d.open("three", adding("a"))
		address := d.press(read, actionApprove, "", refused, slow, d.open("hidden", adding("a")), d.open("down", adding("a"))).Header().Get("Location")
		answer := func(g records.Gate, a gate.Answer) {
			d.Commit(func(tx *store.Tx) { records.Answer(d.sent(g)[0].ID).Put(tx, a) })
		}
		answer(read, gate.Answer{Accepted: true})
		answer(refused, gate.Answer{Text: "Refused: it came too soon."})
		got := d.ask(d.decisions().answers, address, nil)
		mustSay(t, got.Body.String(), "1 accepted, 3 refused, 1 with no answer yet", "org/two #2</a> <p>Refused: it came too soon", "was not sent", "no such gate")
		mustNotSay(t, got.Body.String(), "org/hidden", "org/down")
		if got.Code != http.StatusAccepted || got.Header().Get("Refresh") == "" {
			t.Errorf("the page doesn't wait on: %d %v", got.Code, got.Header())
		}
		answer(slow, gate.Answer{Accepted: true})
		mustSay(t, d.ask(d.decisions().answers, address, nil).Body.String(), "recorded in part", "2 accepted, 3 refused.")
		mustSay(t, d.ask(d.decisions().answers, strings.Replace(address, "answer=", "answer=x", 1), nil).Body.String(), "No answers to show")
	})
}

func TestAGateStaysLeftOutWhenAFileIsMarkedWithoutScripts(t *testing.T) {
	d := newDesk(t)
	read, kept, left := d.open("one", adding("a")), d.open("two", adding("a")), d.open("three", adding("a"))
	d.ask(withGate(d.Store, d.forges, func(r *request, g *shownGate) error {
		bottest.Must(t, r.Request().ParseForm())
		return markHandler{d.Store}.mark(r, g)
	}), pathOf(read)+"/read"+groupQuery, url.Values{"read": {"f0 " + string(reading.MarkOf(read.Record.Change.Files[0]))}, groupParam: {"1"}, "with": {nameOf(kept)}})
	page := d.page(read, groupQuery)
	mustSay(t, page, nameOf(left), `org/two #2" autocomplete="off" checked`)
	mustNotSay(t, page, `org/three #3" autocomplete="off" checked`)
}

func TestAGateThatHasShrunkHoldsUpNoOther(t *testing.T) {
	shrunk := func(g *records.Gate) { g.Record.State = gate.Narrowed } // it keeps its id and digest, but not its hash
	for _, a := range []action{actionApprove, actionChanges, actionDeny} {
		synctest.Test(t, func(t *testing.T) {
			d := newDesk(t)
			read, same, less := d.open("one", adding("a", "b")), d.open("two", adding("a", "b")), d.open("three", adding("a"), shrunk)
			address := d.press(read, a, "Add a test", same, less).Header().Get("Location")
			if len(d.sent(read)) != 1 || len(d.sent(same)) != 1 || len(d.sent(less)) == 0 != (a == actionApprove) {
				t.Fatalf("%s: the gates got %v, %v and %v", a, d.sent(read), d.sent(same), d.sent(less))
			}
			if a == actionApprove {
				mustSay(t, d.ask(d.decisions().answers, address, nil).Body.String(), "org/three #3</a> <p>Its change is no longer the same")
			}

			t.Log("nor is another approved through it")
			whole := d.open("four", adding("a", "b"))
			if d.press(less, a, "Add a test", whole); len(d.sent(whole)) == 0 != (a == actionApprove) {
				t.Errorf("%s: the other gate got %v", a, d.sent(whole))
			}
		})
	}
}

func TestAnAcceptedAnswerSaysWhatIsLeftToDo(t *testing.T) {
	d := newDesk(t)
	done, short, pushed := d.open("one", adding("a")), d.open("two", adding("a")), d.open("three", adding("a"))
	address := d.press(done, actionApprove, "", short, pushed).Header().Get("Location")
	next := d.open("three", adding("b"))
	done.Record.State = gate.Approved
	d.Commit(func(tx *store.Tx) {
		for _, g := range []records.Gate{done, short, pushed} {
			records.Answer(d.sent(g)[0].ID).Put(tx, gate.Answer{Accepted: true})
		}
		done.Decision().Put(tx, done.Record)
		short.Decision().Put(tx, short.Record)
		pushed.Decision().Put(tx, next.Record)
	})
	mustSay(t, d.ask(d.decisions().answers, address, nil).Body.String(), "org/one #1</a></li>", "org/two #2</a> <p>It needs other approvals too",
		"org/three #3</a> <p>That gate has ended.", pathOf(next)+"?since="+pushed.Record.Gate.ID)
}

func TestAPageThatCannotApproveLeadsToAGateThatCan(t *testing.T) {
	d := newDesk(t)
	theirs, mine := d.open("theirs", adding("a")), d.open("two", adding("a"))
	mustSay(t, d.page(theirs, groupQuery), pathOf(mine)+groupQuery+`">Approve the others`)
	mustNotSay(t, d.page(mine, groupQuery), "Approve the others")
}

// countingForge counts the repositories that it is asked about.
type countingForge struct {
	namedForge
	asked *atomic.Int64
}

func (f countingForge) CanRead(ctx context.Context, v *signin.Visitor, repo forge.Repo) (bool, error) {
	f.asked.Add(1)
	return f.namedForge.CanRead(ctx, v, repo)
}

func TestAGatesPageAsksTheForgeAboutNoMoreGatesThanItNeeds(t *testing.T) {
	d, asked := newDesk(t), new(atomic.Int64)
	d.forges[d.Known.Forge] = countingForge{asked: asked}
	read := d.open("one", adding("a"))
	for i := range 2*groupLookups + 1 {
		d.open(lo.Ternary(i < 60, "theirs", "two"), adding("a"))
	}
	mustSay(t, d.page(read, ""), "waits in at least 100 other gates")
	if n := asked.Swap(0); n != 1+groupLookups {
		t.Errorf("the gate alone asked about %d", n)
	}
	page := d.page(read, groupQuery)
	mustSay(t, page, "And at least 151 more")
	mustNotSay(t, page, "org/theirs")
	if n := asked.Load(); n != 1+2*groupLookups {
		t.Errorf("the group asked about %d", n)
	}
}
