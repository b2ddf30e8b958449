package notify

import (
	"testing"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
)

func TestNobodyIsRemindedOfASuspendedGate(t *testing.T) {
	story(t, chatOnly, func(w *world) {
		w.push(1, 12)
		time.Sleep(2 * time.Minute)
		var tx store.Tx
		repo.ID().Pull(1).Published().Put(&tx, records.Published{Suspended: true})
		w.commit(&tx)
		w.wantAfter(25*time.Minute, "1m0s chat #1 of 12")
	})
}
