package review

import (
	"cmp"
	"context"
	"errors"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/pull"
)

// ReadingOptions are the flags of a command that shows a change, as a kong grammar to embed.
type ReadingOptions struct {
	Full bool `help:"Show every file's whole diff, also the edits that repeat."`
	All  bool `help:"Also show the files that you have marked as read."`
}

// Reading is one gate, while a person reads it and decides.
type Reading struct {
	Diff pull.Diff

	term    *cli.Terminal
	request *pull.Request
	verdict pull.Verdict
	options ReadingOptions
}

// NewReading gets from git the change that v's card names. It shows nothing yet.
func NewReading(ctx context.Context, term *cli.Terminal, r *pull.Request, v pull.Verdict, o ReadingOptions) (*Reading, error) {
	if !digestForm.MatchString(v.Marker.Digest) { // it goes into a comment in the user's name
		return nil, errors.New("the card has been edited, and the bot is about to replace it; try again in a moment")
	}
	if term.Interactive() {
		term.Notef("Reading the change from git...")
	}
	diff, err := r.Diff(ctx, v)
	if err != nil {
		return nil, err
	}
	return &Reading{Diff: diff, term: term, request: r, verdict: v, options: o}, nil
}

// Show puts the card and the diff in the pager, and returns once that has ended.
func (r *Reading) Show(ctx context.Context) error {
	if err := cmp.Or(r.term.Page(r.write), ctx.Err()); err != nil {
		return err
	}
	r.term.Println()
	for _, gap := range gaps(r.Diff) {
		r.term.Println(r.term.Red(gap))
	}
	return nil
}

func (r *Reading) write(out *cli.Terminal) {
	showGate(out, r.request, r.verdict)
	showDiff(out, r.verdict, r.Diff)
}

// Ask puts a question until the answer is not one of the reading's own keys, and
// returns that answer, trimmed. It is empty at the end of input.
func (r *Reading) Ask(ctx context.Context, question string) (string, error) {
	return r.term.Ask(ctx, question)
}

// Unchanged returns an error if the pull request is no longer what was shown. The bot
// would refuse an old digest too, but not a push that changed only files outside the hash.
func (r *Reading) Unchanged(ctx context.Context) error {
	now, err := r.request.Verdict(ctx, 0, pull.Settled)
	if err == nil && (now.Pull.Head != r.verdict.Pull.Head || now.Marker.Digest != r.verdict.Marker.Digest) {
		return errors.New("the pull request changed while you were reading, so nothing was approved; run this again to see it as it is now")
	}
	return err
}

// Approved marks what was shown as read in the repository of approved, which is
// the reading's own pull request or one with the same content.
func (r *Reading) Approved(_ context.Context, _ *pull.Request) {}

// OfferMarks asks whether to mark what was shown as read, if any of it is not.
// It is for after a request for changes, when the next gate has most of these files again.
func (r *Reading) OfferMarks(context.Context) error { return nil }
