// Package records gives types and names to what the bot keeps in its store.
// REPO is FORGE/REPOSITORY-ID, so that a rename changes nothing, and PULL is
// REPO/NUMBER.
//
// Records:
//
//	repo/REPO                   Repo: its name today
//	sweep/REPO                  Sweep: how its sweeps have gone
//	policy/REPO                 Policy: the last valid policy file
//	base/FORGE/OWNER/NAME       BasePolicy: a base policy's repository, and its last valid file
//	baseread/FORGE/OWNER/NAME   BaseReading: how the latest try to read it went
//	basename/FORGE/OWNER        string: the NAME that the setting had at the last start
//	groups/REPO                 []Group: what is in its merge queues
//	accounting/REPO             Accounting: how far the account of what landed has come
//	inforce/REPO                InForce: the policy under which the next landing is judged
//	moved/REPO/BRANCH           time.Time: when the latest push to it was delivered
//	decision/PULL               gate.Record
//	piece/PULL/SUM              a part of a long list of files or rows, which its record and its gates share
//	shelved/PULL                string: changes whenever a piece is stored
//	events/STAMP                the audit events of one transaction
//	format                      int: the format to which the store has been migrated
//	posting/PULL                Published: what the forge shows, and is still owed
//	commit/REPO/ID/CONTEXT      SharedStatus: the claims on one status
//	gate/GATE-ID                Gate: the record as it last was under that gate
//	ledger/REPO/USER-ID         []gate.Reservation: an agent's budget
//	denial/REPO/KEY             gate.Denial, under gate.DenialKey
//	opinion/REPO/HASH           gate.Opinion: the classifier's answer
//	pin/REPO/URL@TAG/COMMIT     time.Time: when an action's site last confirmed that tag
//	logins/FORGE/USER-ID        []string: every login that an author has had
//	seen/REPO/WHAT              Seen: a delivery or comment that has been taken in, or a branch that has been a target
//	heard/PULL/USER-ID/VERB     time.Time: when a review or an edit last delivered that command
//	told/CHANNEL/PULL/GATE-ID   Told: what a channel has carried of a gate
//	told/CHANNEL/PULL           Told: the same of the latest gate, by earlier releases
//	sending/CHANNEL/ABOUT       Sending: a message that is under way
//	alerted/CHANNEL/ID          time.Time: when a channel told of an override or a bypass
//	rested/CHANNEL              time.Time: when its latest alerts no longer slow the next
//	answer/INPUT-ID             gate.Answer, to a command from a page
//	nonce/FORGE/NONCE           Seen: an operator's request that has been used
//	restores                    []Restore: when the store was restored, and from a backup of which time
//	oldsecret/REPO              time.Time: when a delivery last had the old webhook secret
//	session/SUM                 Session: a browser's sign-in
//	read/REPO/USER-ID           []Marking: the files that a person has marked as read
//	keyring/FORGE/USER-ID       Keyring: a person's passkeys
//	invite/FORGE/user/USER-ID   Invite: leave to enrol one passkey
//	invite/FORGE/LOGIN          Invite: whose was made out to that login
//	challenge/FORGE/USER-ID/SUM Challenge: what a passkey has been asked
//
// Lists:
//
//	keyholders                  Account by FORGE/USER-ID, of those with a passkey
//	repos                       Repo by REPO: what the sweep covers
//	open/REPO                   Open by number
//	wishes/REPO                 Wish by number: the heads that merge once their checks pass
//	inbox/PULL                  Note by arrival
//	news/REPO                   RepoNote by arrival
//	pushes/REPO                 PushNote by arrival
//	branches/REPO               Branch by name: how far each is accounted for
//	landings/REPO               landed.Commit by when it landed
//	gates, gates/REPO, gatesof/PULL    Listing by opening time
//	ended                       nothing, by when a gate ended and its id, until RETENTION drops its files
//	live                        Summary by gate id, of the gates that have not ended
//	owed/CHANNEL/ABOUT          Owed by when its message is due
//	alerts/CHANNEL              Alert by arrival, until it is sent
//	audit, audit/REPO, history/PULL    nothing, by time of writing: each key names a batch in events/
//
// The queue "work" has the jobs REPO/pull/NUMBER, REPO/news, REPO/sweep,
// REPO/basis, REPO/landings and FORGE/0/bases.
// The queue "notify" has the jobs CHANNEL/about/ABOUT, where ABOUT is a hash or
// PULL/GATE-ID, CHANNEL/alerts, and from earlier releases CHANNEL/PULL.
//
// Package health has one record of its own, "health", which is never read. Package backup
// has two: "restoring" while a restore is under way, and "serving" while a bot uses a Redis.
//
// Every value is {"v": FORMAT, "data": ...}, or with "z" in place of "data" the same compressed,
// or with neither an empty object. A release reads all formats up to its own, and refuses later ones.
//
// Format 1 has no pieces, batches of events, gatesof/ or ended: each record and entry holds all
// that it tells of. [Migrate] converts those kinds. The rest have the same data in both formats.
package records
