package gate_test

import (
	"strings"
	"testing"

	"humangate/gate"
)

func TestWhichLinesOfACommentAreCommands(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{
		"/approve 3fa9c1e07b42\n/merge":                       "approve merge",
		"\r\n /Approve 3fa9c1e07b42 \r\n/MERGE when green.\r": "approve merge",
		"/gate\n/humangate help\n/deny\nThanks.":              "gate help deny",
		"/approve 3fa9c1e07b42\n\n/merge":                     "approve merge?",
		"/approve 3fa9c1e07b42\nThen:\n/merge\n/deny":         "approve merge? deny?",
		"/approve 3fa9c1e07b42\n/merge tomorrow\n/deny":       "approve merge? deny?",
		"/approve 3fa9c1e07b42\n> /merge\n```\n/merge":        "approve",
		"/deny <!--\n/gate\n-->":                              "deny",
		"/approve\n/merge":                                    "approve? merge?",
		"/help":                                               "",
		strings.Repeat("/gate\n", 50):                         strings.Repeat("gate ", 10) + "gate?",
	} {
		var got []string
		first, _ := gate.ParseCommand(body)
		for _, c := range first.Sequence() {
			if got = append(got, string(c.Verb)); c.Unclear {
				got[len(got)-1] += "?"
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q is %q, want %q", body, got, want)
		}
	}
}

func TestApproveThenMergeInOneComment(t *testing.T) {
	p := story(t).mass().say(maintainer, "/approve DIGEST\n/merge").accepted().audits(gate.EventApproved, gate.EventMerging)
	same(t, p.Answers[0].Merge, p.facts.Pull.Head)
	same(t, p.Events[1].Command, gate.Merge)
}

func TestCommandsRunUpToTheFirstRefusal(t *testing.T) {
	r := story(t)
	r.mass().say(maintainer, "/approve 000000000000\n/merge").refused("Not run after it: `/merge`.").audits(gate.EventRefused)
	r.mass().say(maintainer, "/approve DIGEST\n\n/merge").is(gate.Approved).replies("Accepted before it: `/approve`.")
	r.mass().say(maintainer, "/approve DIGEST\n/delegate").is(gate.Approved).replies("`/delegate` further down had no effect")
	r.policy.Approvals = 2
	p := r.mass().say(maintainer, "/approve DIGEST\n/merge\n/deny").is(gate.Waiting).audits(gate.EventVoted, gate.EventRefused)
	p.replies("`/merge` was refused").replies("Accepted before it: `/approve`.\n\nNot run after it: `/deny`.")
}

func TestAMergeAboveARefusalIsStillMade(t *testing.T) {
	answers := story(t).open(author, add("a")).say(writer, "/merge\n/gate").Answers
	if len(answers) != 2 || answers[0].Accepted || answers[1].Merge == "" || answers[0].Marker() == answers[1].Marker() {
		t.Fatalf("the answers are %+v, want a reply, and a merge with a marker of its own", answers)
	}
}

func TestHelpListsTheCommandsThatTheForgeHas(t *testing.T) {
	p := story(t).mass()
	p.say(reader, "/humangate help").replies("`/approve " + p.digest() + "`").replies("`/changes TEXT`").replies("`/merge when green`").audits()
	if c, ok := gate.ParseCommand(p.Answers[0].Reply()); ok {
		t.Errorf("the help is the command %+v", c)
	}
	p.facts.CanMerge = false
	same(t, strings.Contains(p.say(reader, "/humangate help").Answers[0].Text, "/merge"), false)
	p.say(maintainer, "/humangate help\n/approve DIGEST").is(gate.Approved).replies("`/deny REASON`")
}

func TestACommandWhereNothingIsGatedGetsOneReply(t *testing.T) {
	p := story(t).draft(author)
	p.facts.Pull.Target = "scratch"
	p.push(massRows()...).is("")
	for _, body := range []string{"/approve DIGEST\n/merge", "/approve", "/deny", "/humangate help"} {
		p.say(maintainer, body).replies("doesn't gate pull requests into `scratch`").audits()
	}
	lost := p.comment(admin, "/deny")
	lost.Via = gate.ViaSweep
	p.look(lost, p.requestByReview(admin, "no")).silent()

	p.policy.Observe = true
	p.say(maintainer, "/approve DIGEST").silent()
	p.say(maintainer, "/humangate help").replies("`mode: observe`")
}
