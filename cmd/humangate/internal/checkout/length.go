package checkout

import (
	"context"
	"strconv"
)

// HistoryLength returns how many commits History has for the same tip and last.
func (c *Checkout) HistoryLength(ctx context.Context, tip string, last int) (int, error) {
	count, err := c.quiet.output(ctx, "rev-list", "--count", "--first-parent", "--min-parents=1", "--max-count="+strconv.Itoa(last), tip, "--")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}
