package interrupt

import (
	"context"
	"fmt"
	"sync"
)

var sent struct {
	sync.Mutex
	warning string
}

// Sending comes before a step that no signal can take back, and fails if one has
// come already. A later signal adds warning to "interrupted", which alone reads
// as if nothing had happened.
func Sending(ctx context.Context, warning string) error {
	sent.Lock()
	defer sent.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	sent.warning = warning
	return nil
}

// interruption is the error of a command whose context a signal has ended.
func interruption() error {
	sent.Lock()
	defer sent.Unlock()
	if sent.warning == "" {
		return ErrInterrupted
	}
	return fmt.Errorf("%w; %s", ErrInterrupted, sent.warning)
}
