package gate

import (
	"slices"
	"strings"
)

// maxReplies is how often one person is answered on one gate, so that two bots
// can't talk to each other for ever.
const maxReplies = 5

// command applies a command, and answers it.
func (d *decision) command(in Input) {
	c := *in.Command
	if c.Unclear || c.Verb == Button {
		d.reply(in, d.hint(in))
		return
	}
	// Where there is no gate to speak of, the word may be meant for another bot.
	quiet := d.facts.observing() || !d.facts.Policy.Gates(d.facts.Pull.Target, d.facts.DefaultBranch) && (c.Verb != Deny || d.Change.Hash == "")
	if quiet && in.Via != ViaPage {
		return
	}
	answer := Answer{Input: in.ID, Via: in.Via, Comment: in.Comment, Line: in.Line, Accepted: true}
	why := "this pull request is not gated now"
	if !quiet {
		why = d.apply(in, &answer)
	}
	if why != "" {
		d.note(EventRefused, strings.TrimSpace(why))
		d.reply(in, d.worded("`/"+string(c.Verb)+"` was refused: ", "Refused: ")+why)
		return
	}
	d.out.Answers = append(d.out.Answers, answer)
}

// decided marks the command in hand as a decision, which supersedes any earlier
// comment whose delivery was lost. A vote, a delegation or the author's /gate
// must not: each would bury a lost /deny.
func (d *decision) decided() {
	if d.at.After(d.DecidedAt) {
		d.DecidedAt = d.at
	}
}

// apply carries out a command, or changes nothing and returns why not.
func (d *decision) apply(in Input, answer *Answer) string {
	c, who := *in.Command, d.member(in.By)
	late := c.Digest != "" && (d.Gate == nil || c.Digest != d.Gate.Digest)
	switch {
	case d.Pull.Merged:
		return "this pull request is already merged"
	case in.Via == ViaSweep && (in.Edited || c.Verb != Deny && c.Verb != Regate):
		return "no delivery brought its text to the bot, so there is no proof of who wrote it. Please post it again, as a new comment in the conversation"
	case in.Line != 0 && (c.Verb == Approve || c.Verb == Delegate):
		return "on a diff line the forge doesn't show whether a person or an app wrote it. Please post it again, as a new comment in the conversation"
	case late && c.Verb == Regate:
		return d.regateLate(who, c.Reason)
	case d.State == "" && (c.Verb != Deny || d.Change.Hash == ""):
		return "this pull request is closed. Reopen it first"
	case late && c.Verb != Approve && c.Verb != Deny:
		return d.stale()
	}
	switch c.Verb {
	case Approve:
		return d.approve(in, who)
	case Delegate:
		return d.delegate(in, who)
	case Deny:
		return d.deny(who, c)
	case Regate:
		return d.regate(who, c.Reason)
	case Merge:
		return d.merge(in, who, answer)
	}
	return "there is no such command"
}

// hint returns the right form of what someone seems to mean, or "" if it could
// not work now anyway. A no or a call for a gate must not pass in silence while
// the pull request is green.
func (d *decision) hint(in Input) string {
	const alone = " as the first line of a new comment, with no backticks and no other words"
	verb := in.Command.Verb
	switch {
	case d.Observing, d.State == "" && (verb != Deny || d.Change.Hash == "" || d.Pull.Merged):
		return ""
	case verb == Merge && d.facts.CanMerge:
		return "nothing was merged. Write `/merge`" + alone
	case verb == Deny && d.State != Denied, verb == Regate:
		return "that had no effect. Start a new comment with `/" + string(verb) + "`, without backticks; a reason may follow"
	case verb == Approve && d.State != Waiting && !d.State.Green():
		return "nothing was approved: " + d.settled()
	case d.State != Waiting || d.Gate.Terms.Blocked != "" || verb == Deny || verb == Merge:
		return ""
	case verb == Button && !d.WaitsFor(d.member(in.By)):
		return ""
	case d.NeedsPasskey(in.By):
		return "that had no effect: " + d.passkeyOnly()
	case verb == Delegate:
		return "nothing was delegated. Write `/delegate @login`" + alone
	}
	approve := "`/approve " + d.Gate.Digest + "`"
	if verb == Button {
		return "the Approve button doesn't open this gate, since it names no exact change. Read the card, then comment " + approve
	}
	return "nothing was approved. Write " + approve + alone + ". To approve a part, add `only` and its patterns"
}

func (d *decision) passkeyOnly() string {
	if d.facts.Pages == "" {
		return "the policy asks for a passkey, and this bot's pages are not set up. Ask its operator"
	}
	return "the policy asks for a passkey. " + d.worded("Decide on the gate's page: "+d.facts.Pages+d.Gate.ID+" ", "Turn JavaScript on, and try again")
}

// reply tells the sender of a command, up to the cap. A page always gets its answer.
func (d *decision) reply(in Input, text string) {
	if text == "" {
		return
	}
	if trimmed, endsInLink := strings.CutSuffix(text, " "); endsInLink {
		text = trimmed
	} else {
		text += "."
	}
	if in.Via != ViaPage {
		i := slices.IndexFunc(d.Replied, func(r Replies) bool { return r.To == in.By.ID })
		if i < 0 {
			i, d.Replied = len(d.Replied), append(d.Replied, Replies{To: in.By.ID})
		}
		if d.Replied[i].Count == maxReplies {
			return
		}
		text = Code(in.By.Login) + ", " + text
		if d.Replied[i].Count++; d.Replied[i].Count == maxReplies {
			text += "\n\nThis is the last reply to you on this gate. Commands that are right still work."
		}
	}
	d.out.Answers = append(d.out.Answers, Answer{Input: in.ID, Via: in.Via, Comment: in.Comment, Text: text})
}
