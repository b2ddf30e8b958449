package forge

import "context"

// MergeTrier is a [Merger] that leaves the waiting to its caller, who can then
// make sure before each try that the merge is still wanted.
type MergeTrier interface {
	// TryMerge is Merge, tried once. If the forge declines, the error wraps a [*DeclinedError].
	TryMerge(ctx context.Context, repo Repo, number int, head string) error
}

// DeclinedError is a merge that the forge would not make.
type DeclinedError struct {
	Why     string // in Markdown, for the person who asked: what is in the way, and what to do
	Passing bool   // it may be over in a moment, and Why is for when it isn't
	Pending bool   // it lacks only what others have yet to give: a required check, or a review
}

func (e *DeclinedError) Error() string { return e.Why }

// Unwrap returns [ErrRefused].
func (e *DeclinedError) Unwrap() error { return ErrRefused }
