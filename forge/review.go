package forge

import "context"

// Place is where on a pull request someone wrote. Ids of different places may be equal.
type Place string

// The places.
const (
	// InConversation is on Gitea also the place of a comment on a diff line,
	// which has the same ids, deliveries and reactions.
	InConversation Place = ""
	InReview       Place = "review"      // a review's body
	OnLine         Place = "line"        // a comment on a diff line, or a reply to one
	InDismissal    Place = "dismissal"   // the message with which a review was dismissed
	InDescription  Place = "description" // its author is whoever wrote it last
)

// ReviewReader is a forge that shows what [Comments] leaves out.
type ReviewReader interface {
	// Reviews returns the bodies of submitted reviews, their comments on diff lines,
	// and the messages that dismissed them, in no order. An empty one is left
	// out, unless it requests changes.
	// What was drafted earlier counts as created when its review was submitted.
	Reviews(ctx context.Context, repo Repo, number int) ([]Comment, error)
}

// LineReactor is a forge that has comments [OnLine]: GitHub.
type LineReactor interface {
	// ThumbsUpLine reacts to such a comment. Doing it twice is no error.
	ThumbsUpLine(ctx context.Context, repo Repo, id int64) error
}
