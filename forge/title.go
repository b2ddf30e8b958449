package forge

import (
	"context"

	"humangate/gate"
)

// Titles is a forge that tells a pull request's title, as both adapters do. A title is the
// author's words, and for lists alone. It is kept out of [gate.Pull], so that no rule can read it.
type Titles interface {
	// TitledPull is [Repos.Pull] with the title, in the same one call.
	TitledPull(ctx context.Context, repo Repo, number int) (Repo, TitledPull, error)
}

// TitledPull is a pull request and its title.
type TitledPull struct {
	Pull gate.Pull
	// Title is one line of at most 200 characters, with no two spaces in a row. It
	// may hold hidden characters, so show it through [gate.Visible].
	Title string
}
