package tamper

import (
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/forge"
	"humangate/gate"
)

// Known is what the bot knows of an open pull request, to hold against what a [forge.Lister] says.
// Where the two agree, an inspection would find nothing and write nothing.
type Known struct {
	Bot       int64
	Record    gate.Record
	Published records.Published
	Target    string               // as the list of open pull requests has it; empty if it isn't there
	Head      records.StatusID     // the status that decides on the listed head
	Shared    records.SharedStatus // of Head
	Noted     bool                 // its inbox is not empty
	Queued    bool                 // it is in a merge queue's group

	// What a look would publish for Record today: the status, and the [records.Card.Shows].
	Status gate.Status
	Shows  string
}

// Difference returns why the pull request needs a closer look, whatever has been written on it, or "".
func (k Known) Difference(listed forge.ListedPull, now time.Time) string {
	r := k.Record
	switch {
	case listed.Doubtful:
		return "the list doesn't tell"
	case k.moved(listed):
		return "it has changed"
	case k.unfinished():
		return "work on it is unfinished"
	case r.Merge != nil || k.Queued:
		return "it waits for a merge"
	case r.Gate != nil && r.State != gate.Expired && !r.Gate.ExpiresAt.IsZero() && !now.Before(r.Gate.ExpiresAt):
		return "its time is up"
	case r.Gate != nil && r.Gate.Terms.BarPushers && (r.Pushes.Partial || r.Pushes.AskedAt != r.Pull.Head):
		return "the forge has yet to tell who pushed"
	case len(k.Shared.Claims) > 1:
		return "it has a twin, whose say depends on its author's rights"
	case k.statusDiffers(listed.Statuses):
		return "its status differs"
	case (r.Gate != nil || k.Published.Card.ID != 0) && k.Published.Card.Shows != k.Shows:
		return "its card is out of date"
	}
	return ""
}

func (k Known) moved(listed forge.ListedPull) bool {
	was, author := k.Record.Pull, listed.Author
	renamed := author.ID != 0 && (author.ID != was.Author.ID || !author.Bot && author.Login != was.Author.Login)
	return was.Closed || renamed || was.Head != listed.Head || was.From != listed.From || was.Draft != listed.Draft ||
		k.Target != listed.Target || k.Record.State != "" && was.Target != listed.Target || k.Published.Title != listed.Title
}

func (k Known) unfinished() bool {
	p := k.Published
	return k.Noted || p.Suspended || !p.Failing.Since.IsZero() || p.Failing.Card != "" || len(p.Outbox) > 0 || p.Card.Creating || p.Wishing.Head != ""
}

// statusDiffers reports whether the record, its claim, the last post and the forge don't all say the same.
func (k Known) statusDiffers(shown map[string]forge.Status) bool {
	claimed, s := k.Published.Statuses, k.Shared
	if k.Record.State == "" {
		return len(claimed) > 0
	}
	claim := lo.FirstOrEmpty(s.Claims)
	if len(claimed) != 1 || claimed[0].StatusID != k.Head || s.Unsure || s.Posted != k.Status || claim.FromBackup ||
		claim.Claim != (gate.Claim{Number: k.Record.Pull.Number, State: k.Record.State, Status: k.Status}) {
		return true
	}
	// Another spelling of the context may hide the bot's status, unless it is from an earlier second.
	own := shown[k.Head.Context]
	for name, other := range shown {
		if name != k.Head.Context && strings.EqualFold(name, k.Head.Context) && !other.Created.Before(own.Created) {
			return true
		}
	}
	return own.By.ID != k.Bot || own.Status != k.Status
}

// Inspected reports whether an inspection reads what has been written on the pull request.
func (k Known) Inspected() bool { return k.Record.State != "" || k.Published.Card.ID != 0 }

// CardDiffers reports whether comments lack the card as it was last written, or have a double of it or of a reply.
func (k Known) CardDiffers(comments []forge.Comment) bool {
	was := k.Published.Card
	f := Findings{Card: was, bot: k.Bot}
	f.AddComments(comments)
	return len(f.Inputs) > 0 || f.Card.ID != was.ID || f.Card.Shows != was.Shows || len(f.Doubles(comments)) > 0
}

// Commands returns those that an inspection would take for lost, now or
// later, unless the store says that they were delivered.
func (k Known) Commands(comments, reviews []forge.Comment) []gate.Input {
	newest := lo.LatestBy(slices.Concat(comments, reviews), func(c forge.Comment) time.Time { return c.Created })
	f := Findings{bot: k.Bot, now: newest.Created.Add(time.Second)}
	inputs := f.Overdue(comments, k.Record.DecidedAt, 0, false)
	for _, remark := range f.OverdueInReviews(reviews, comments, 0, false) {
		inputs = append(inputs, remark.Input)
	}
	return inputs
}

// Patience is how long a command's delivery is waited for, given the time between two sweeps.
func Patience(sweep time.Duration) time.Duration { return min(sweep, 2*time.Minute) }
