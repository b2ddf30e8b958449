package records

import (
	"fmt"
	"strings"
	"time"

	"humangate/bot/internal/store"
)

// NotifyQueue holds the jobs that tell people of a waiting gate.
const NotifyQueue = "notify"

// Notice is a job of [NotifyQueue]: what one channel owes of one pull request.
type Notice struct {
	Channel string
	Pull    PullID
}

func (n Notice) String() string { return n.Channel + "/" + n.Pull.String() }

// Schedule makes the job due at a time, unless it is due sooner.
func (n Notice) Schedule(tx *store.Tx, at time.Time) { tx.Schedule(NotifyQueue, n.String(), at) }

// ParseNotice reads a job's id.
func ParseNotice(id string) (n Notice, err error) {
	if _, err = fmt.Sscan(strings.ReplaceAll(id, "/", " "), &n.Channel, &n.Pull.Forge, &n.Pull.ID, &n.Pull.Number); err != nil {
		return n, fmt.Errorf("%q is no notice: %w", id, err)
	}
	return n, nil
}

// Told is what a channel has carried of one gate.
type Told struct {
	GateID   string    `json:"gate_id"`
	Sent     bool      `json:"sent,omitempty"`
	Reminded bool      `json:"reminded,omitempty"`
	Begun    time.Time `json:"begun,omitzero"` // the first try at a message that is not known to have arrived
}

// Told names what the channel has carried of the latest gate. Only the job writes it.
func (n Notice) Told() Key[Told] { return Key[Told]("told/" + n.String()) }
