package records

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// RepoID says which repository, on which forge.
type RepoID struct {
	Forge string `json:"forge"`
	ID    int64  `json:"repository_id"`
}

func (r RepoID) String() string { return fmt.Sprintf("%s/%d", r.Forge, r.ID) }

// Repo is a repository that the bot looks after.
type Repo struct {
	Forge string     `json:"forge"`
	Repo  forge.Repo `json:"repo"`
}

// ID returns the repository's id.
func (r Repo) ID() RepoID { return RepoID{r.Forge, r.Repo.ID} }

// Repos lists the repositories that the sweep covers.
const Repos List[Repo] = "repos"

// Repo names the repository's own record.
func (r RepoID) Repo() Key[Repo] { return Key[Repo]("repo/" + r.String()) }

// Save stores the repository under its name of today.
func (r Repo) Save(tx *store.Tx) {
	r.ID().Repo().Put(tx, r)
	Repos.Add(tx, r.ID().String(), r)
}

// Forget takes the repository out of the sweep. Its history stays, and so does
// an empty Sweep, which tells every replica that it was not lost but let go.
func (r RepoID) Forget(tx *store.Tx) {
	r.Repo().Delete(tx)
	r.Sweep().Put(tx, Sweep{})
	Repos.Remove(tx, r.String())
}

// Sweep is how a repository's sweeps have gone.
type Sweep struct {
	// Done is set by the first sweep. Until then a pull request may have a card
	// that the store doesn't know of.
	Done         bool      `json:"done,omitempty"`
	FailingSince time.Time `json:"failing_since,omitzero"`
	OutOfReach   bool      `json:"out_of_reach,omitempty"` // the forge has turned them away for too long
	Owed         bool      `json:"owed,omitempty"`         // deliveries were lost, so the next may not be left out
}

// Sweep names the record of the repository's sweeps.
func (r RepoID) Sweep() Key[Sweep] { return Key[Sweep]("sweep/" + r.String()) }

// Open is what finds an open pull request again when something else changes.
type Open struct {
	Number    int    `json:"number"`
	Target    string `json:"target"`
	DenialKey string `json:"denial_key,omitempty"`
	Basis     Basis  `json:"basis,omitzero"` // zero if every push to its target calls for a look
}

// Basis has sums of what a verdict took from git. While they hold, a push to a branch can't change it.
type Basis struct {
	Policy string `json:"policy"`           // of the policy file, and of what else picks the rules
	Head   string `json:"head,omitempty"`   // the commit that was judged; empty if the target isn't gated
	Change string `json:"change,omitempty"` // of all that git said of it
	Tips   string `json:"tips,omitempty"`   // of where the branches stood, if Change depends on nothing else
}

// Open lists the repository's open pull requests, gated or not, by number.
func (r RepoID) Open() List[Open] { return List[Open]("open/" + r.String()) }

// Save lists the pull request, and marks its target.
func (o Open) Save(tx *store.Tx, r RepoID) {
	r.Open().Add(tx, strconv.Itoa(o.Number), o)
	Targeted(r, o.Target).Put(tx, Seen{})
}

// Targeted names the mark on a branch that a listed pull request has ever gone into. A push to
// any other branch needn't read the list. The sweep at a start marks the targets of earlier releases.
func Targeted(r RepoID, branch string) Key[Seen] { return r.Seen("target/" + branch) }

// Moved names the time of the latest delivery about a push to a branch.
func Moved(r RepoID, branch string) Key[time.Time] {
	return Key[time.Time]("moved/" + r.String() + "/" + branch)
}

// Group is a merge queue's group.
type Group struct {
	forge.Group
	Announced bool  `json:"announced,omitempty"` // by a signed delivery, and not only by its branch's name
	Members   []int `json:"members,omitempty"`   // its pull requests; nil while they can't be identified
	// Heads has the head of each member whose own group was not announced, and
	// was found to hold that head's change.
	Heads map[int]string `json:"heads,omitempty"`
}

// Groups names what is in the repository's merge queues.
func (r RepoID) Groups() Key[[]Group] { return Key[[]Group]("groups/" + r.String()) }

// Ledger names an author's reservations.
func Ledger(r RepoID, author int64) Key[[]gate.Reservation] {
	return Key[[]gate.Reservation](fmt.Sprintf("ledger/%s/%d", r, author))
}

// Denial names the latest denial under a [gate.DenialKey].
func Denial(r RepoID, key string) Key[*gate.Denial] {
	return Key[*gate.Denial]("denial/" + r.String() + "/" + key)
}

// Opinion names the classifier's answer on a hash.
func Opinion(r RepoID, hash string) Key[gate.Opinion] {
	return Key[gate.Opinion]("opinion/" + r.String() + "/" + hash)
}

// Seen marks something that must be taken in only once.
type Seen struct{}

// Seen names the mark on a delivery or an input.
func (r RepoID) Seen(what string) Key[Seen] { return Key[Seen]("seen/" + r.String() + "/" + what) }

// Delivered names the mark on a comment that a delivery has told of, whatever it said.
func Delivered(r RepoID, comment int64) Key[Seen] { return r.Seen(fmt.Sprintf("chatter/%d", comment)) }

// FirstTime reports whether key is unmarked, and if so marks it in tx: for ttl,
// or with 0 for good. Of two transactions that mark one key, the later fails.
func FirstTime(ctx context.Context, s store.Store, tx *store.Tx, key Key[Seen], ttl time.Duration) (bool, error) {
	mark, err := key.Load(ctx, s)
	if err != nil || mark.Found() {
		return false, err
	}
	mark.Expect(tx)
	if ttl > 0 {
		key.PutFor(tx, Seen{}, ttl)
	} else {
		key.Put(tx, Seen{})
	}
	return true, nil
}

// Logins names every login that an account has been seen with.
func Logins(forge string, user int64) Key[[]string] {
	return Key[[]string](fmt.Sprintf("logins/%s/%d", forge, user))
}
