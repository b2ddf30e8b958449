package pages

import (
	"slices"

	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/gate"
)

const (
	// maxGroup is how many gates one answer covers, the one that is read among them.
	maxGroup = 50

	// groupLookups is how many other gates a page asks the forge about, before it sees whether it has enough.
	groupLookups = 100

	// groupParam, in a gate's address and in its form, says that the other gates are listed.
	groupParam = "group"
	groupQuery = "?" + groupParam + "=1"

	// The further pages of a reading open below the list, so they tick no gate of their own accord:
	// it may have been left out, or have opened since the list was read. They have these values of groupParam.
	groupByLink = "link" // only a script knows what was ticked
	groupByForm = "form" // the browser holds that, see [keepChoice]
)

// emptyHash is that of every change in which nothing is hashed, whatever its files are.
var emptyHash = gate.Change{}.WithFiles(nil).Hash

// sameChange reports whether reading the hashed files of one gate is reading those of the other.
func sameChange(a, b *gate.Gate) bool { return a.Hash == b.Hash && a.Hash != "" && a.Hash != emptyHash }

// groupable reports whether a gate is offered with others that have the same change.
func groupable(r gate.Record) bool {
	return r.State == gate.Waiting && r.Gate.EndedAt.IsZero() && sameChange(r.Gate, r.Gate)
}

// group is the other waiting gates that have the change of the one on the page, and that the visitor can read.
type group struct {
	Size    int      // how many they are
	AtLeast bool     // there may be more
	Members []member // the first of them, if the page was asked to list them
	Notice  *notice  // says why they may be incomplete
}

// Together reports whether the page lists other gates, so that its answer can cover them.
func (g *group) Together() bool { return g != nil && len(g.Members) > 0 }

// More returns how many gates are left for a further answer.
func (g *group) More() int { return g.Size - len(g.Members) }

// Passkeys reports whether approving a listed gate takes a signature.
func (g *group) Passkeys() bool {
	return slices.ContainsFunc(g.Members, func(m member) bool { return m.Passkey })
}

// Approvable returns the first listed gate that the visitor can approve, or nil.
func (g *group) Approvable() *member {
	if i := slices.IndexFunc(g.Members, func(m member) bool { return m.Why == "" }); i >= 0 {
		return &g.Members[i]
	}
	return nil
}

// member is a listed gate. It has no title: its page goes by the diff alone.
type member struct {
	records.Place
	ID, Digest string
	Pull       gate.Pull
	Passkey    bool   // the visitor's approval must be signed
	Why        string // why it isn't ticked at first
	Extra      extras

	came string // groupParam's value
}

func (m member) Name() namedGate { return namedGate(m.ID + ":" + m.Digest) }

// Ticked goes by the last form, if that came from this list and was not accepted.
func (m member) Ticked(last form) bool {
	switch {
	case m.came == groupByLink:
		return false
	case last.Group:
		return slices.Contains(last.With, m.Name())
	}
	return m.Why == "" && m.came != groupByForm
}

// group returns nil if there is nothing to say of other gates.
func (h gateHandler) group(r *request, g *shownGate) (*group, error) {
	if !groupable(g.Record) {
		return nil, nil
	}
	listed := r.QueryParam(groupParam) != ""
	open, cut, err := h.sameGates(r, g, lo.Ternary(listed, maxGroup-1, 0))
	if err != nil {
		return nil, err
	}
	all := slices.Concat(open.mine, open.others)
	// With fewer, it would tell of gates that the visitor can't read.
	found := &group{Size: len(all), AtLeast: cut && len(all) >= maxGroup-1}
	if !listed {
		return found, nil
	}
	found.Notice = open.notice
	var unsignable string
	for i, s := range all[:min(len(all), maxGroup-1)] {
		whole, err := records.GateByID(s.Record.Gate.ID).Get(r.ctx, h.store)
		if err != nil {
			return nil, err
		}
		m := member{Place: s.Place, ID: s.Record.Gate.ID, Digest: s.Record.Gate.Digest, Pull: s.Record.Pull,
			Passkey: s.Record.NeedsPasskey(r.visitor.Person), Extra: extrasOf(whole.Record, g.Record), came: r.QueryParam(groupParam)}
		if m.Passkey && !found.Passkeys() {
			if unsignable, err = h.lacksPasskey(r); err != nil {
				return nil, err
			}
		}
		if i >= len(open.mine) {
			m.Why = "It doesn't wait for your approval."
		} else if m.Passkey {
			m.Why = unsignable
		}
		found.Members = append(found.Members, m)
	}
	return found, nil
}

// sameGates finds the other gates with g's change, the most urgent first, and
// stops once enough wait for the visitor. cut says that it left some unasked.
func (h gateHandler) sameGates(r *request, g *shownGate, enough int) (found openGates, cut bool, _ error) {
	stored, err := storedOpen(r.ctx, h.store)
	if err != nil {
		return found, false, err
	}
	stored = lo.Filter(stored, func(s records.Summary, _ int) bool {
		return groupable(s.Record) && sameChange(s.Record.Gate, g.Gate) && s.Forge == g.place.Forge && s.PullID != g.place.PullID
	})
	slices.SortFunc(stored, byUrgency)
	overview := overviewHandler{h.store, map[string]Forge{g.place.Forge: g.forge}}
	for i, some := range lo.Chunk(stored, groupLookups) {
		if i > 0 && (len(found.mine) >= enough || found.notice != nil) { // a forge that hangs is waited for once
			return found, true, nil
		}
		open, err := overview.openGates(r, some)
		if err != nil {
			return found, false, err
		}
		found = openGates{append(found.mine, open.mine...), append(found.others, open.others...), open.notice}
	}
	return found, false, nil
}
