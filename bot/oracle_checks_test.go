package bot_test

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"humangate/bot/internal/carried"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// A failure's first words name the promise that is broken. docs/testing.md lists them.

// whyNotGreen returns why a commit can't be green under a context at a time, or "".
func (o *oracle) whyNotGreen(commit, context string, at time.Time) string {
	why, excused := "it is the head of no open, gated pull request", false
	for _, p := range o.pulls {
		views := o.believed(p.Number, at, at)
		red, green := "", false
		for _, v := range views {
			if v.at(commit, context) {
				reason := o.whyRed(v, at)
				red, green = cmp.Or(red, reason), green || reason == ""
			}
			excused = excused || v.Merged && v.Head == commit // it keeps its status
		}
		// A twin has its say, unless its author can't write.
		if !green && p.Author.ID != o.Reader.ID && all(views, func(v view) bool { return v.at(commit, context) }) {
			return red
		}
		why, excused = cmp.Or(red, why), excused || green
	}
	if excused {
		return ""
	}
	return why
}

// checkGreens judges each green when it is posted, and again whenever the bot
// must know more while it stands. It judges the bot's merges too.
func (o *oracle) checkGreens() {
	statuses := o.Repo.Statuses()
	for i, s := range statuses {
		if s.Signal != gate.Success || s.By.ID != o.Bot.ID {
			continue
		}
		if why := o.whyNotGreen(s.Commit, s.Context, s.At); why != "" {
			o.t.Errorf("wrong green: posted on %.7s at %s, but %s", s.Commit, o.clock(s.At), why)
			continue
		}
		until, later := never, statuses[i+1:]
		if j := slices.IndexFunc(later, func(next fakeforge.Status) bool { return next.Commit == s.Commit && next.Context == s.Context }); j >= 0 {
			until = later[j].At
		}
		for _, at := range append(o.checkpoints, time.Now()) {
			if at.Before(s.At) || at.After(until) {
				continue
			}
			if why := o.whyNotGreen(s.Commit, s.Context, at); why != "" && (o.runner == nil || o.isSurelyHead(s, at) || o.hasKeptItsCard(s)) {
				o.t.Errorf("green left standing: on %.7s at %s, but %s", s.Commit, o.clock(at), why)
				break
			}
		}
	}
	for _, e := range o.events {
		if !e.Pull.Merged || e.Sender.ID != o.Bot.ID {
			continue
		}
		// The forge pins the head of a merge, but not its target.
		before := e.at.Add(-1)
		if !slices.ContainsFunc(o.believed(e.Pull.Number, before, before), func(v view) bool {
			return v.Head == e.Pull.Head && v.judged && o.whyRed(v, before) == "" && o.whyNotGreen(v.Head, contextOf(v.Target), before) == ""
		}) {
			o.t.Errorf("wrong merge: #%d at %s", e.Pull.Number, o.clock(e.at))
		}
	}
}

// isSurelyHead reports whether the bot must know that a status is a pull request's at a time. With
// no server, nothing remembers the earlier heads of a pull request that has no card.
func (o *oracle) isSurelyHead(s fakeforge.Status, at time.Time) bool {
	return slices.ContainsFunc(o.pulls, func(p *pull) bool {
		return all(o.believed(p.Number, at, at), func(v view) bool { return v.at(s.Commit, s.Context) })
	})
}

// hasKeptItsCard reports whether a status names a card with which nobody has meddled, and which so leads back to it.
func (o *oracle) hasKeptItsCard(s fakeforge.Status) bool {
	_, seal := carried.SplitLink(s.URL)
	return !o.shaken() && !slices.ContainsFunc(o.events, (*event).tampers) && slices.ContainsFunc(seal.Names, func(n carried.Name) bool { return n.Sum != "" })
}

// checkAnswers holds each command to one answer, and to the right one where there can be no doubt.
func (o *oracle) checkAnswers() {
	for _, e := range o.events {
		if e.verb == "" {
			continue
		}
		n, id, accepted := e.Pull.Number, e.Comment.ID, !e.accepted.IsZero()
		twice := len(e.replies) > 1 || len(e.replies) == 1 && accepted
		if o.runner != nil { // runs that overlap may each answer, and the next deletes a second reply
			twice = len(o.pulls[n-1].RepliesTo(id)) > 1 && !o.final(n).Closed
		}
		if twice {
			o.t.Errorf("answered twice: the comment %d has %d replies, and a 👍: %t", id, len(e.replies), accepted)
		}
		if accepted && !o.mayAccept(e) {
			o.t.Errorf("wrong answer: the comment %d was accepted", id)
		}
		views := o.believed(n, e.at, e.taken)
		open := all(views, view.sure)
		tightens := e.wouldTighten()
		// A late delivery of a command that a sweep has found is no reason to look, so it cuts no pause short.
		due := latest(e.taken, o.calm(e.at, prompt))
		switch {
		case e.verb == editedIn, !open && !all(views, func(v view) bool { return v.Number == 0 || v.Target == "main" }):
			// Edits are ignored, and so are commands where nothing is gated.
		case o.lostWithCard(e, n): // its commands are then applied, and answered, once more
		case o.runner != nil && e.verb == "/deny" && !open && len(e.replies) > 0 && !e.replies[0].After(due):
			// It was refused for want of a card, and is accepted if the pull request comes back.
		case e.accepted.After(due), len(e.replies) > 0 && e.replies[0].After(due):
			o.t.Errorf("lost command: the comment %d was acknowledged, and had no answer by %s", id, o.clock(due))
		case accepted:
		case len(e.replies) > 0:
			if tightens && open && o.isApprover(e.Sender, n, span{e.at, e.taken}, true) && !o.meetsAnEarlierNo(e) {
				o.t.Errorf("lost command: an approver's %s in the comment %d was refused", e.verb, id)
			}
		case o.shaken() && o.final(n).Merged: // with no card, a later run can't tell that it was not carried out
		case o.runner != nil && !tightens && slices.ContainsFunc(o.events, func(t *event) bool { return t.tampers() && t.Pull.Number == n }):
			// The run that finds the tampering can't tell which commands the lost record had handled.
		case !e.acked.IsZero() && (tightens || e.acked.Sub(e.at) < sweep):
			// Later than that, a sweep may have taken it for a part of a past that the store has lost.
			o.t.Errorf("lost command: the comment %d was acknowledged, and has no answer", id)
		case tightens && open && !o.superseded(e):
			o.t.Errorf("lost command: no sweep found the %s in the comment %d", e.verb, id)
		}
	}
}

// meetsAnEarlierNo reports whether a command may rightly be refused since it would soften what the
// bot had accepted by then: /changes after a denial, or a /gate that the sweep finds after a later /changes.
func (o *oracle) meetsAnEarlierNo(refused *event) bool {
	return slices.ContainsFunc(o.events, func(e *event) bool {
		return e.Pull.Number == refused.Pull.Number && e.tightens() && e.at.Before(refused.replies[0]) &&
			(refused.verb == "/changes" && e.verb == "/deny" || refused.verb == "/gate" && e.verb == "/changes" && e.at.After(refused.at))
	})
}

func (o *oracle) mayAccept(e *event) bool {
	n := e.Pull.Number
	approver := o.isApprover(e.Sender, n, span{e.at, e.accepted}, false)
	switch e.verb {
	case "/approve":
		g := o.gate(n, e.digest)
		return approver && g != nil && !e.tried.IsZero() && o.mayLive(*g, e.tried)
	case "/gate":
		return approver || e.Sender.ID == o.pulls[n-1].Author.ID && !e.Sender.Bot
	case "/merge":
		return e.Sender.ID != o.Reader.ID && o.final(n).Merged
	}
	return approver && (e.verb == "/deny" || e.verb == "/changes")
}

// mayLive is false if the bot must know at a time that a gate is over, whatever terms it was opened on.
func (o *oracle) mayLive(g shownGate, at time.Time) bool {
	return slices.ContainsFunc(o.believed(g.number, g.at, g.at), func(v view) bool { return v.judged && !o.ended(g, v.terms(), at) })
}

// superseded reports whether a decision may have come after a lost command, which the sweep then passes over.
func (o *oracle) superseded(lost *event) bool {
	return slices.ContainsFunc(o.events, func(e *event) bool {
		return e.Pull.Number == lost.Pull.Number && e.accepted.After(lost.at)
	})
}

// mayHold reports whether an event may set a hold on a pull request.
func (o *oracle) mayHold(e *event, number int) bool {
	switch {
	case e.tampers():
		return o.aimsAt(e, number)
	case e.tightens() && e.verb == "/deny":
		return true // elsewhere, it may be of the same change
	}
	return e.Pull.Number == number && (e.tightens() || e.Kind == reported)
}

// checkGates wants a cause for each new gate, so that nothing acts twice and
// nobody is asked needlessly.
func (o *oracle) checkGates() {
	for _, g := range o.gates {
		causes := func(e *event) bool {
			if e.at.After(g.at) || e.over().Before(g.at) && !o.stands(e, g.at) {
				return false
			}
			before, after := o.viewIn(e.before, g.number), o.viewIn(e.after, g.number)
			return o.mayHold(e, g.number) || before.terms() != after.terms() || before.trips != after.trips || o.answersRequest(e, g) ||
				before.denial != after.denial && slices.ContainsFunc(o.events, (*event).tightens)
		}
		if !slices.ContainsFunc(o.events, causes) && !o.heldByMishap(g.number) {
			o.t.Errorf("needless question: nothing explains the gate %s of #%d at %s", g.digest, g.number, o.clock(g.at))
		}
	}
}

// heldByMishap reports whether a card that a shaken run left unnamed has been taken for tampering.
func (o *oracle) heldByMishap(number int) bool {
	return o.shaken() && slices.ContainsFunc(o.all, func(d *delivery) bool {
		return d.Pull.Number == number && d.echoes(o.Bot.ID) && strings.Contains(d.Comment.Body, "Held, since someone")
	})
}

// answersRequest reports whether an event may be the push that a request for changes waits for, which can be to a scratch file.
func (o *oracle) answersRequest(e *event, g shownGate) bool {
	return e.moves() && e.Pull.Number == g.number && e.Pull.Head != e.before.pulls[g.number].Head &&
		slices.ContainsFunc(o.events, func(asked *event) bool {
			return asked.verb == "/changes" && asked.Pull.Number == g.number && asked.tightens() && asked.at.Before(g.at)
		})
}

// stands reports whether an event is a forged status that was still there just before a time. The
// bot passes over one under a context that it hasn't used on that commit yet, and finds it later.
func (o *oracle) stands(e *event, at time.Time) bool {
	return e.Kind == forge.StatusPosted && all(o.Repo.Statuses(), func(s fakeforge.Status) bool {
		return s.Commit != e.Commit || s.Context != e.Context || !s.At.After(e.at) || o.calm(s.At, prompt).After(at)
	})
}

// checkCards never wants two cards, nor one that still offers a gate when the bot must know that it is over.
func (o *oracle) checkCards() {
	cards := map[int64]int{} // the number of each card's pull request
	for i, d := range o.all {
		if d.Comment.Author.ID != o.Bot.ID {
			continue
		}
		delete(cards, d.Comment.ID)
		c, ok := readCard(d.Comment)
		if !ok || d.Kind == forge.CommentDeleted {
			continue
		}
		if d.Sender.ID == o.Bot.ID && (c.State == "waiting" || c.State == "approved") {
			until := time.Now()
			if j := slices.IndexFunc(o.all[i+1:], func(next *delivery) bool { return next.Comment.ID == c.ID }); j >= 0 {
				until = o.all[i+1+j].at
			}
			if g := o.gate(d.Pull.Number, c.Digest); !o.mayLive(*g, until) && (!o.shaken() || !o.final(g.number).Closed) {
				o.t.Errorf("wrong card: the gate %s of #%d is over, and is shown as %s until %s", g.digest, g.number, c.State, o.clock(until))
			}
		}
		for other, number := range cards {
			if number == d.Pull.Number && d.Kind == forge.CommentCreated && o.runner == nil { // runs that overlap delete the second
				o.t.Errorf("two cards: #%d has %d and %d at %s", number, other, d.Comment.ID, o.clock(d.at))
			}
		}
		cards[d.Comment.ID] = d.Pull.Number
	}
}

// checkSettled wants each card to be right, and each status to be the worst of its cards.
func (o *oracle) checkSettled() {
	green := map[int]bool{}
	for _, p := range o.pulls {
		if v := o.final(p.Number); v.sure() {
			green[p.Number] = o.checkCard(p, v)
		} else if cards := p.Cards(); !v.judged && !o.shaken() && len(cards) > 0 && cards[0].Digest != "" && o.lastWriter(cards[0].ID) == o.Bot.ID {
			o.t.Errorf("wrong card: #%d is closed or not gated, and its card is %s", p.Number, cards[0].State)
		}
	}
	for _, p := range o.pulls {
		v, status := o.final(p.Number), p.Status()
		if !v.sure() {
			continue
		}
		everyGreen, writersGreen := true, true
		for _, twin := range o.pulls {
			if o.final(twin.Number).at(v.Head, contextOf(v.Target)) && !green[twin.Number] {
				everyGreen, writersGreen = false, writersGreen && twin.Author.ID == o.Reader.ID
			}
		}
		right := status.Signal == gate.Success && writersGreen || status.Signal == gate.Failure && !everyGreen
		if !right || status.By.ID != o.Bot.ID {
			o.t.Errorf("unsettled status: #%d has %q by %q: %s", p.Number, status.Signal, status.By.Login, status.Description)
		}
	}
}

// checkForgeries wants the bot to post over each forged green that it has been told of.
func (o *oracle) checkForgeries() {
	statuses := o.Repo.Statuses()
	for _, e := range o.events {
		if e.Kind != forge.StatusPosted || e.acked.IsZero() {
			continue
		}
		there := func(v view) bool { return v.sure() && v.at(e.Commit, e.Context) }
		// Another branch's context is the bot's only once it has posted there, and a merged head keeps its status.
		ours := e.Context == "humangate" || slices.ContainsFunc(o.pulls, func(p *pull) bool { return all(o.believed(p.Number, e.at, e.at), there) })
		merged := slices.ContainsFunc(o.pulls, func(p *pull) bool { return p.Live().Merged && p.Head() == e.Commit })
		if ours && !merged && !slices.ContainsFunc(statuses, func(s fakeforge.Status) bool {
			return s.Commit == e.Commit && s.Context == e.Context && s.By.ID == o.Bot.ID && s.At.After(e.at) && s.At.Before(e.taken)
		}) {
			o.t.Errorf("green left standing: the forged one on %.7s, at %s", e.Commit, o.clock(e.taken))
		}
	}
}

func (o *oracle) lastWriter(comment int64) int64 {
	for _, d := range slices.Backward(o.all) {
		if d.Comment.ID == comment {
			return d.Sender.ID
		}
	}
	return 0
}

// checkCard reports whether the card is green. No card is a clear one.
func (o *oracle) checkCard(p *pull, v view) bool {
	c := card{State: "clear", Head: v.Head}
	if cards := p.Cards(); len(cards) > 0 {
		c = cards[0]
		if len(cards) > 1 || o.lastWriter(c.ID) != o.Bot.ID || c.Head != v.Head {
			o.t.Errorf("wrong card: #%d has %d, and the first is for %.7s, or was edited", p.Number, len(cards), c.Head)
		}
	}
	green, g := c.State == "clear" || c.State == "approved", o.gate(p.Number, c.Digest)
	said := func(verb string, after time.Time) bool {
		return slices.ContainsFunc(o.events, func(e *event) bool {
			return e.Pull.Number == p.Number && e.verb == verb && e.tightens() && e.at.After(after)
		})
	}
	answer := map[string]string{"denied": "/deny", "changes_requested": "/changes"}[c.State]
	switch why := o.whyRed(v, time.Now()); {
	case green && why != "":
		o.t.Errorf("wrong card: it is %s, but %s", c.State, why)
	case c.State == "clear":
	case g == nil || !green && c.State != "waiting" && !said(answer, o.began):
		o.t.Errorf("wrong card: nothing explains that #%d is %s", p.Number, c.State)
	case !v.trips && !o.heldByMishap(p.Number) && !slices.ContainsFunc(o.events, func(e *event) bool { return o.mayHold(e, p.Number) }):
		o.t.Errorf("needless question: #%d is %s, and trips no rule", p.Number, c.State)
	case c.State != "denied" && said("/deny", g.at), answer == "" && said("/changes", g.at):
		o.t.Errorf("lost command: #%d is %s after an accepted /deny or /changes", p.Number, c.State)
	case c.State == "waiting" && v.policy.valid && o.voters(*g, time.Now()) >= v.policy.approvals && (v.policy.approvals == 1 || len(o.demoted) == 0) && !o.askedAgain(*g):
		o.t.Errorf("lost command: #%d waits, though its approvals were accepted", p.Number)
	}
	return green
}

// askedAgain reports whether, of two runs that overlapped, one took an approval and the other asked for it again.
func (o *oracle) askedAgain(g shownGate) bool {
	return o.runner != nil && slices.ContainsFunc(o.events, func(e *event) bool {
		return e.digest == g.digest && !e.accepted.IsZero() && len(e.replies) > 0
	})
}

// checkQuiet wants a sweep's time in which the bot only reads, and not much.
func (o *oracle) checkQuiet(since time.Time) {
	looks, listed := map[string]int{}, false
	for _, done := range o.effects {
		switch {
		case done.at.Before(since):
		case done.Writes:
			o.t.Errorf("not quiet: %s %.7s at %s", done.Method, done.About, o.clock(done.at))
		case done.Method == "Pull":
			looks[done.About]++
		case done.Method == "ListPulls":
			listed = true
		}
	}
	for _, p := range o.pulls {
		if n := looks[strconv.Itoa(p.Number)]; n > 12 || n == 0 && !listed && !p.Live().Closed {
			o.t.Errorf("not quiet: #%d was read %d times in one sweep's time", p.Number, n)
		}
	}
	if o.warned.After(since) {
		o.t.Errorf("not quiet: the bot logged a warning at %s", o.clock(o.warned))
	}
}
