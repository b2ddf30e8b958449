package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Reservation is the part of an agent's budget that one pull request holds.
// One of no files stands for a pull request that waits for some to be given back.
type Reservation struct {
	Number int       `json:"number"`
	Files  int       `json:"files"`
	At     time.Time `json:"at"`
}

// Budget is how one change stood against its author's budget.
type Budget struct {
	Hash     string    `json:"diff_sha256"`
	Files    int       `json:"files"` // the budget, as the lease gave it
	Per      Seconds   `json:"per"`
	At       time.Time `json:"at"`    // the end of the window, which time doesn't move
	Spent    int       `json:"spent"` // by other pull requests
	Over     bool      `json:"over,omitempty"`
	Reserved int       `json:"reserved,omitempty"`
	Released int       `json:"released,omitempty"` // what the same head had reserved and lost, until it is approved
}

// ledgerMemory is how long a reservation is kept after its window, for the
// pull requests that were judged in that window and still wait.
const ledgerMemory = 30 * day

// end returns the first moment after the lease's last day, or zero.
func (l Lease) end() time.Time {
	if l.Until.IsZero() {
		return time.Time{}
	}
	return l.Until.Add(day)
}

// sameAccount knows a GitHub App with or without its "[bot]", and follows an
// account through a rename.
func sameAccount(login string, who Person) bool {
	bare := func(s string) string { return strings.TrimSuffix(strings.ToLower(s), "[bot]") }
	return bare(login) == bare(who.Login) || slices.ContainsFunc(who.Formerly, func(old string) bool { return bare(login) == bare(old) })
}

func (p Policy) lease(who Person) *Lease {
	for _, lease := range p.Agents {
		if sameAccount(lease.Login, who) {
			return &lease
		}
	}
	return nil
}

func (p Policy) agents() []string {
	var logins []string
	for _, lease := range p.Agents {
		logins = append(logins, lease.Login)
	}
	return logins
}

// checkBudget measures a new change against its author's budget. After that the
// verdict stands, except that one which waits for being over gains what other
// pull requests give back.
func (d *decision) checkBudget() {
	lease, b := d.facts.Policy.lease(d.Pull.Author), d.Budget
	switch {
	case lease == nil || lease.Per == 0:
		d.Budget = nil
	case b == nil || b.Hash != d.Change.Hash || b.Files != lease.Files || b.Per != lease.Per:
		d.Budget = &Budget{Hash: d.Change.Hash, Files: lease.Files, Per: lease.Per}
		d.measureBudget(d.now)
	case b.Over && (d.Gate == nil || d.State == Waiting):
		d.measureBudget(b.At)
	default:
		b.Over = b.exceededBy(d.Change.Counts().Counted)
	}
}

// claimBudget is the last step before Clear. Unless the files are reserved
// already it measures afresh, since others may have spent while this one waited.
func (d *decision) claimBudget() []Reason {
	if d.Budget == nil || d.Budget.Reserved == d.Change.Counts().Counted {
		return nil
	}
	d.measureBudget(d.now)
	return d.leaseReasons(d.Change)
}

// measureBudget adds up what the author's other pull requests have spent in
// the window that ends at at, and since.
func (d *decision) measureBudget(at time.Time) {
	b := d.Budget
	b.At, b.Spent = at, 0
	for _, r := range d.facts.Ledger {
		if r.Number != d.Pull.Number && r.At.After(at.Add(-b.Per.Duration())) {
			b.Spent += r.Files
		}
	}
	b.Over = b.exceededBy(d.Change.Counts().Counted)
}

func (b Budget) exceededBy(counted int) bool { return counted > 0 && b.Spent+counted > b.Files }

// settleBudget reserves the files of a change that needs nobody, and releases
// any other's. What was merged stays spent.
func (d *decision) settleBudget() {
	d.out.Ledger = d.facts.Ledger
	if d.Pull.Merged {
		// The merge may have been made on the green, just before a look released its files.
		if b := d.Budget; b != nil && b.Released > 0 && d.MergedAs != "" {
			b.Reserved, b.Released = b.Released, 0
			d.reserve(b.Reserved, false)
		}
		return
	}
	if d.State == "" {
		d.Budget = nil
	}
	b, files := d.Budget, 0
	if b != nil {
		if d.State == Clear && len(d.Reasons) == 0 {
			files = d.Change.Counts().Counted
		}
		b.Reserved, b.Released = files, 0
		switch old := d.was.Budget; {
		case old == nil:
		case files > 0 && old.Reserved == files && old.Hash == b.Hash:
			return
		case files == 0 && d.Pull.Head == d.was.Pull.Head && d.State != Approved:
			b.Released = max(old.Reserved, old.Released)
		}
	}
	d.reserve(files, b != nil && b.Over && d.State == Waiting)
}

// reserve replaces the pull request's entry in the ledger. If that gives files
// back, those that wait for some are looked at again.
func (d *decision) reserve(files int, waits bool) {
	ledger := d.facts.Ledger
	own := slices.IndexFunc(ledger, func(r Reservation) bool { return r.Number == d.Pull.Number })
	if waits && own >= 0 && ledger[own].Files == 0 {
		return
	}
	d.out.Ledger = slices.DeleteFunc(slices.Clone(ledger), func(r Reservation) bool {
		return r.Number == d.Pull.Number || files > 0 && d.now.Sub(r.At) > d.Budget.Per.Duration()+ledgerMemory
	})
	for _, other := range d.out.Ledger {
		if other.Files == 0 && own >= 0 && ledger[own].Files > files {
			d.out.Revisit = append(d.out.Revisit, other.Number)
		}
	}
	if files > 0 || waits {
		d.out.Ledger = append(d.out.Ledger, Reservation{d.Pull.Number, files, d.now})
	}
}

func (d *decision) leaseReasons(c Change) []Reason {
	lease := d.facts.Policy.lease(d.Pull.Author)
	if lease == nil {
		return nil
	}
	var reasons []Reason
	its := "the lease of " + Code(lease.Login)
	if end := lease.end(); !end.IsZero() && !d.now.Before(end) {
		reasons = append(reasons, Reason{Cause: CauseLeaseEnded, Text: "The last day of " + its + " was " + lease.Until.Format(time.DateOnly)})
	}
	if lease.Paths != nil {
		outside := c.paths(func(f File) bool { return !f.within(lease.Paths) })
		reasons = append(reasons, aboutPaths(CauseLeasePaths, outside, "is outside "+its, "are outside "+its)...)
	}
	if b, counted := d.Budget, c.Counts().Counted; b != nil && b.exceededBy(counted) {
		reasons = append(reasons, Reason{Cause: CauseLeaseBudget, Text: fmt.Sprintf("%s would overdraw %s (%d of %s in %s used)",
			plural(counted, "file"), its, b.Spent, plural(b.Files, "file"), span(b.Per.Duration()))})
	}
	return reasons
}

// span writes a length of time as a policy would.
func span(d time.Duration) string {
	switch {
	case d > day && d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return d.String()
}
