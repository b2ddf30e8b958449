package pages

import (
	"humangate/bot/internal/records"
	"humangate/gate"
)

// earlier is a version of the pull request that a gate can be compared with.
type earlier struct {
	*gate.Version
	Label string
	since string // the value of ?since= that names it
}

// findEarlier reads ?since=, which is "last" or the id of an earlier gate of the pull request.
func (d differ) findEarlier(r *request, g *shownGate, v *diffView) error {
	since := r.QueryParam("since")
	switch {
	case records.IsGateID(since):
		old, err := records.GateByID(since).Get(r.ctx, d.store)
		if err != nil {
			return err
		} else if old.PullID != g.place.PullID {
			return errNoGate
		} else if v.EarlierDropped = !old.DroppedAt.IsZero(); v.EarlierDropped {
			return nil
		}
		// Anyone can make such a link, so the page must not suggest that the rest has been read.
		version := &gate.Version{Head: old.Record.Pull.Head, Target: old.Record.Pull.Target, Approved: old.Record.State == gate.Approved && len(old.Record.Gate.Overrides) == 0}
		v.Earlier = &earlier{Version: version, Label: "Since the earlier gate"}
		if g.Before != nil && g.Before.Requested && g.Before.Head == version.Head {
			v.Earlier.Label = "Since the request"
		}
		for _, f := range old.Record.Change.Files {
			if f.Hashed {
				v.Earlier.Rows = append(v.Earlier.Rows, f.Rows...)
			}
		}
	case g.Before == nil:
		return nil
	case g.Before.Requested:
		v.Earlier = &earlier{Version: g.Before, Label: "Since the request"}
	case g.Before.Approved:
		v.Earlier = &earlier{Version: g.Before, Label: "Since the last approval"}
	default:
		v.Earlier = &earlier{Version: g.Before, Label: "Since the last gate"}
	}
	if v.Since = since != ""; !records.IsGateID(since) {
		since = "last"
	}
	v.Earlier.since = since
	return nil
}
