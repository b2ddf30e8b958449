package checkout

import (
	"context"

	"humangate/gate"
)

// WorkingFiles returns the paths in the index, and those in the working tree that git doesn't ignore.
func (c *Checkout) WorkingFiles(ctx context.Context) ([]gate.Path, error) {
	return paths(ctx, c.quiet, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
}
