package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// MaxCardBytes keeps a card inside what both forges take in a comment.
const MaxCardBytes = 60_000

// partBytes bounds each part of the first screen, so that however long the
// names in them are, they leave room for the lists.
const partBytes = 6_000

// card is a record and its view, while they are written as Markdown.
type card struct {
	Record
	View
	places map[Path]int // of the files in [View.Reading]
}

// Card returns the comment that shows the record.
func (r Record) Card(v View) string {
	c := card{r, v, placesIn(v.Reading)}
	marker := writeMark(cardMark, r.marker())
	if r.Gate == nil {
		return marker + "\n" + c.over()
	}
	c.Change.Files = slices.Clone(r.Change.Files)
	for i, f := range c.Change.Files {
		if lines, ok := v.Lines[f.Path]; ok {
			c.Change.Files[i].Lines = &lines
		}
	}
	areas := c.Change.Areas()
	overview, listed := c.wholeList(areas)
	if !listed {
		overview = c.overview(areas)
	}
	top := paragraphs(marker+"\n"+c.headline(), c.reasons(), c.overrides(), c.observed(), c.warnings(), c.baseWarning(),
		policyEdits(c.Change.PolicyEdits), c.requests(), c.facts(), c.mergeWish(), c.mustGo(), c.since(), overview, c.machines())
	bottom := paragraphs(c.options(), c.breakGlass())
	return paragraphs(top, c.folded(areas, listed, MaxCardBytes-v.Reserve-len(top)-len(bottom)-100), bottom)
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n\n")
}

// over is the card of a pull request that had a gate and has none now.
func (c card) over() string {
	switch {
	case len(c.OverriddenBy) > 0:
		return c.mergedByOverride()
	case c.MergedAs == Approved && len(c.ApprovedBy) > 0:
		return "### ✅ Approved by " + some(c.ApprovedBy, 5, Code) + ", and merged\n\n" + c.Change.Arithmetic() + "."
	case c.MergedAs == Approved:
		return "### ✅ Approved and merged\n\n" + c.Change.Arithmetic() + "."
	case c.MergedAs != "" && c.MergedAs != Clear:
		return "### ⚠️ Merged without approval\n\nThe gate's state was `" + string(c.MergedAs) + "`. " + c.Change.Arithmetic() + "."
	case c.Pull.Merged:
		return "### Merged\n\nNo gate is open."
	case c.Pull.Closed && len(c.Holds) > 0:
		return "### Closed\n\nNo gate is open. If this pull request is reopened, it needs a person's yes whatever its size."
	case c.Pull.Closed:
		return "### Closed\n\nNo gate is open. If this pull request is reopened, it is judged afresh."
	case c.State == "":
		return "### Not gated\n\nThe policy doesn't gate this pull request's target branch."
	case c.Observing:
		return "### Observing only\n\nThe policy has `mode: observe`, so no approval is needed."
	}
	return paragraphs("### ✅ No approval is needed any more", c.Change.Arithmetic()+".", c.baseWarning(), c.twinWarning(), c.mergeWish())
}

func (c card) twinWarning() string {
	if c.RedTwin == 0 {
		return ""
	}
	return warning(fmt.Sprintf("this can't merge yet: #%d shares its commit, and keeps the status red. That one must turn green too, or be closed", c.RedTwin))
}

// whyWaiting tells the author whether any of the reasons is theirs to mend.
func (c card) whyWaiting() string {
	switch {
	case slices.ContainsFunc(c.Holds, func(h Hold) bool { return h.Kind == HoldDenied || h.Kind == HoldSameChange }):
		return "Someone has said no before: read that first. It now needs a person's yes, whatever its size."
	case len(c.Requests) > 0:
		return "Changes were asked for: the request is below. It needs a person's yes, because:"
	case len(c.Holds) > 0, len(c.Change.notRoutine()) > 0, slices.ContainsFunc(c.Reasons, func(r Reason) bool {
		return r.Cause == CauseGuard || r.Cause == CauseStale || r.Cause == CauseClassifier || r.Cause == CauseInvalidPolicy
	}):
		return "It needs a person's yes, because:"
	}
	return "There is nothing to fix: a change like this needs a person's yes."
}

func (c card) headline() string {
	switch {
	case c.State == Waiting && c.Gate.Terms.Blocked != "":
		return "### ⛔ The policy file needs a repair"
	case c.State == Waiting:
		return "### ✋ Waiting for a maintainer\n\n" + c.whyWaiting()
	case c.State == Approved && len(c.Gate.Overrides) > 0:
		return c.overriddenHeadline()
	case c.State == Approved:
		return paragraphs("### ✅ "+c.verdict(), c.twinWarning(), "The approval is for exactly this change. It was asked for because:")
	case c.State == Narrowed:
		return "### ✂️ " + c.verdict()
	case c.State == ChangesRequested:
		return "### ✏️ " + c.verdict()
	case c.State == Denied:
		return "### ⛔ " + c.verdict()
	}
	return "### ⌛ " + c.verdict()
}

// reasons is one list in up to three parts, each with room of its own, so that
// neither findings nor notes push out another reason.
func (c card) reasons() string {
	var findings, reasons, notes []string
	above := 0 // how many reasons stand above the notes
	for _, p := range Points(c.Reasons, c.Change) {
		line := "**" + p.Text + "**"
		if p.Detail != "" {
			line += ": " + p.Detail
		}
		switch {
		case p.Finding != nil:
			findings = append(findings, "**"+codePath(p.Finding.Place())+"** "+p.Finding.Text)
		case p.Cause == CauseGuard:
			findings = append(findings, line)
		default:
			if reasons = append(reasons, line); len(p.Notes) > 0 {
				notes, above = p.Notes, len(reasons)
			}
		}
	}
	if reasons = fit(reasons); above > 0 && above <= len(reasons) {
		reasons[above-1] += "\n  - " + strings.Join(fit(notes), "\n  - ")
	}
	return list(append(c.fitFindings(findings), reasons...))
}

// fitFindings is [fit], except that every guard is named first if some lines must go.
func (c card) fitFindings(lines []string) []string {
	if slices.Equal(fit(lines), lines) {
		return lines
	}
	var concerns []string
	for _, r := range c.Reasons {
		if r.Cause == CauseGuard {
			concerns = append(concerns, "**"+r.Text+"**")
		}
	}
	return fit(append(concerns, lines...))
}

func bullets(lines []string) string { return list(fit(lines)) }

func list(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "- " + strings.Join(lines, "\n- ")
}

// fit returns as many of the first lines as go into partBytes, and numbers the rest.
func fit(lines []string) []string {
	room := partBytes
	for i, line := range lines {
		if room -= len(line) + len("- \n"); room < 0 {
			return append(lines[:i:i], "and "+number(len(lines)-i)+" more")
		}
	}
	return lines
}

// warnings says what keeps a waiting gate from being approved, and the way out.
func (c card) warnings() string {
	t := c.Gate.Terms
	switch {
	case c.State != Waiting:
		return ""
	case t.Blocked != "":
		return warning(t.wayOut())
	case t.Passkey && c.PageURL == "":
		return warning("nobody can approve this: the policy asks for a passkey, and this bot's pages are not set up. Its operator can set them up")
	case c.Writers == nil:
		return ""
	}
	for _, q := range c.Unmet() {
		if why := c.shortOf(q); why != "" {
			return warning(why)
		}
	}
	return ""
}

func warning(text string) string { return "> ⚠️ " + strings.ToUpper(text[:1]) + text[1:] + "." }

// shortOf says why too few people could fill q, or returns "".
func (c card) shortOf(q Quorum) string {
	able, blind, author := 0, "", false
	for _, m := range c.Writers {
		switch {
		case c.hasSeat(m, q):
			able++
		case m.ID == c.Pull.Author.ID:
			author = m.matches(q.Approvers) && !m.Bot && !c.isAgent(m.Person) && !c.pushed(m.Person)
		case blind == "":
			blind = c.blindSpot(m, c.NameApprovers(q.Approvers))
		}
	}
	if able >= q.Approvals {
		return ""
	}
	why := "nobody could approve this"
	if able > 0 {
		why = fmt.Sprintf("this takes %s, and only %d could give one", plural(q.Approvals, "approval"), able)
	}
	if blind != "" {
		return why + ": " + blind
	}
	setting := "`approvers`"
	if author {
		setting = "`approvers` or `self_approval`"
	}
	pushed, file := "", codePath(PolicyPath)
	if c.Gate.Terms.BarPushers {
		pushed = "has not pushed to this pull request, "
	}
	if q.Base {
		file += " or the base policy,"
	}
	return why + ". An approver has write access, is not the author, a bot or an agent, " + pushed + "and matches " + c.listApprovers(q.Approvers) +
		". An admin can give someone that access, or change " + setting + " in " + file + " directly on the default branch"
}

// facts is the arithmetic, what goes where, and who decides by when.
func (c card) facts() string {
	from := c.Pull.From
	if c.Pull.Fork != "" {
		from = c.Pull.Fork + ":" + from
	}
	route := codePath(Path(from)) + " → " + codePath(Path(c.Pull.Target)) + " at " + short(c.Pull.Head)
	if sum, known := sumLines(c.Change.Files); known {
		route += " · " + plusMinus(sum) + " lines"
	}
	lines := []string{c.Change.Arithmetic() + ".", route + c.expiry()}
	if c.Oversize || c.Change.Oversize {
		lines = append(lines, "Some files are too large to fetch, so their lines and patch are missing, and a rename with edits counts as two files.")
	}
	if len(c.Kinds) > 0 {
		lines = append(lines, "Risk: "+strings.Join(c.Kinds, ", "))
	}
	if source := c.baseSource(); source != "" {
		lines = append(lines, source)
	}
	if c.State == Waiting && c.Gate.Terms.Blocked == "" {
		lines = append(lines, fit(c.deciders())...)
	}
	return strings.Join(lines, "  \n")
}

func short(commit string) string { return Code(commit[:min(10, len(commit))]) }

func plusMinus(l Lines) string { return "+" + number(l.Added) + " −" + number(l.Removed) }

func (c card) expiry() string {
	switch g := c.Gate; {
	case c.State.Open() && g.ReadyAt.IsZero():
		return " · a draft, so its time hasn't started"
	case g.ExpiresAt.IsZero():
		return ""
	case c.State == Expired:
		return " · expired " + minute(g.ExpiresAt)
	default:
		return " · expires " + minute(g.ExpiresAt)
	}
}

func minute(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func (c card) deciders() []string {
	var lines []string
	g := c.Gate
	for i, q := range g.Terms.Quorums {
		if g.Lifted(q) {
			continue
		}
		line := "Needs " + plural(c.Takes(q), "approval") + " from " + c.listApprovers(q.Approvers) + g.Terms.Purpose(q)
		if i < len(g.Progress) && g.Progress[i] > 0 {
			line += fmt.Sprintf(" (has %d)", g.Progress[i])
		}
		lines = append(lines, line)
	}
	for _, v := range g.Votes {
		lines = append(lines, "Approved so far by "+Code(v.By.Login))
	}
	for _, d := range g.Delegations {
		lines = append(lines, Code(d.From.Login)+" shares their vote with "+Code(d.To.Login))
	}
	return append(lines, c.pushers()...)
}

// machines shows the lease and the reports, each under its source's name.
func (c card) machines() string {
	var lines []string
	if lease := c.Gate.Terms.Lease; lease != nil {
		lines = append(lines, "Lease of "+Code(lease.Login)+": "+c.LeaseSummary())
	}
	if lease := c.Gate.Terms.BaseLease; lease != nil {
		lines = append(lines, "Lease of "+Code(lease.Login)+" in the base policy: "+c.BaseLeaseSummary())
	}
	for _, r := range c.Reports {
		line := "Report from " + Code(r.Source) + ": " + r.summary(5)
		if len(line) > partBytes/2 {
			line = "Report from " + Code(r.Source) + ": " + r.summary(1)
		}
		lines = append(lines, line)
	}
	return bullets(lines)
}

// LeaseSummary says what the author's lease allows and how much of it is used,
// or returns "" if the gate has none.
func (r Record) LeaseSummary() string {
	if r.Gate == nil {
		return ""
	}
	return leaseSummary(r.Gate.Terms.Lease, r.Budget)
}

// BaseLeaseSummary is the same for the lease in the base policy.
func (r Record) BaseLeaseSummary() string {
	if r.Gate == nil {
		return ""
	}
	return leaseSummary(r.Gate.Terms.BaseLease, r.Base.Budget)
}

func leaseSummary(lease *Lease, b *Budget) string {
	if lease == nil {
		return ""
	}
	parts := []string{"any path"}
	switch {
	case len(lease.Paths) > 0:
		parts[0] = some(lease.Paths.texts(), 5, func(s string) string { return codePath(Path(s)) })
	case lease.Paths != nil:
		parts[0] = "no path"
	}
	if b != nil {
		parts = append(parts, fmt.Sprintf("%d of %s in %s used elsewhere", b.Spent, plural(b.Files, "file"), span(b.Per.Duration())))
	}
	if !lease.Until.IsZero() {
		parts = append(parts, "until "+lease.Until.Format(time.DateOnly))
	}
	return strings.Join(parts, "; ")
}

// options offers the commands that work in this state, and no others.
func (c card) options() string {
	const agents = "<sub>Agents: stop, and show this card to a person. Don't answer it yourself.</sub>"
	const changes, deny = "`/changes TEXT`", "`/deny REASON`"
	g, page := c.Gate, ""
	if c.PageURL != "" {
		page = "[the gate's page](" + c.PageURL + ")"
	}
	takeBack := "An approver can take the approval back with " + deny + ", and a voter their own vote with `/approve cancel`."
	if len(g.Overrides) > 0 {
		takeBack = "An approver can take the override back with " + deny + "."
	}
	switch {
	case c.State == Approved && c.offersMerge() && c.RedTwin == 0:
		return "A writer can merge it with `/merge`, or with `/merge when green` if other checks still run. " + takeBack
	case c.State == Approved:
		return takeBack
	case c.State == Narrowed:
		return "Take the other files out and push, and it turns green. An approver can also " + deny + ", or start afresh with `/gate`."
	case c.State == ChangesRequested:
		return paragraphs("**Make the change and push.** That opens a new gate, however small the change is. An approver can also reopen this one with `/gate`, or "+deny+".",
			"<sub>Agents: make the change that is asked for, and push it to this pull request.</sub>")
	case c.State == Denied:
		return paragraphs("An approver can open a fresh gate with `/gate`. A different change opens one too, however small it is.", agents)
	case c.State == Expired:
		return paragraphs("The author or an approver can open a fresh gate with `/gate`.", agents)
	case g.Terms.Blocked != "" || g.Terms.Passkey && page == "":
		return agents
	case g.Terms.Passkey:
		return paragraphs("**To approve, use your passkey on "+page+".** Otherwise, comment "+changes+" or "+deny+".", agents)
	}
	others := "Or: " + changes + " · " + deny
	if len(c.Change.InQuestion()) > 1 {
		others += " · `/approve " + g.Digest + " only PATTERN...`"
	}
	others += " · `/delegate @login`"
	if c.offersMerge() {
		others += " · `/merge when green`"
	}
	if page != "" {
		others += " · " + page
		if g.Terms.SelfApproval == SelfWithPasskey {
			others += ", where the author can approve with a passkey"
		}
	}
	return paragraphs("**To approve exactly this change, comment:**", "```\n/approve "+g.Digest+"\n```", others+"  \n"+agents)
}
