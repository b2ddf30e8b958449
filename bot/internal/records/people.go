package records

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-webauthn/webauthn/webauthn"

	"humangate/gate"
)

// Account is a person on one forge.
type Account struct {
	Forge string `json:"forge"`
	gate.Person
}

// Key is the same for an account under any login.
func (a Account) Key() string { return fmt.Sprintf("%s/%d", a.Forge, a.ID) }

// Session is one browser's sign-in.
type Session struct {
	Account Account   `json:"account"`
	Ends    time.Time `json:"ends"`
	Sealed  []byte    `json:"sealed"` // the forge's tokens, under a key that only the browser has
}

// SessionBySum names a session by a sum of its cookie.
func SessionBySum(sum string) Key[Session] { return Key[Session]("session/" + sum) }

// Keyring is one person's passkeys.
type Keyring struct {
	Account  Account   `json:"account"`
	Passkeys []Passkey `json:"passkeys"`
}

// Passkey is an enrolled credential.
type Passkey struct {
	ID         string              `json:"id"` // short, for people to type
	Name       string              `json:"name"`
	EnrolledAt time.Time           `json:"enrolled_at"`
	UsedAt     time.Time           `json:"used_at,omitzero"`
	Credential webauthn.Credential `json:"credential"`
}

// Keyring names the account's passkeys.
func (a Account) Keyring() Key[Keyring] { return Key[Keyring]("keyring/" + a.Key()) }

// Keyholders lists the accounts that have a passkey, by [Account.Key].
const Keyholders List[Account] = "keyholders"

// Invite lets one person enrol one passkey.
type Invite struct {
	Sum    string `json:"sum"`               // of the link's secret
	UserID int64  `json:"user_id,omitempty"` // in place of Sum: whose invitation was made out to a login
}

// Invite names the one invitation that the account can have.
func (a Account) Invite() Key[Invite] { return InviteFor(a.Forge, fmt.Sprint("user/", a.ID)) }

// InviteFor names what leads from a login to its invitation, without asking the
// forge. Earlier releases stored the invitation itself there.
func InviteFor(forge, login string) Key[Invite] {
	return Key[Invite]("invite/" + forge + "/" + strings.ToLower(login))
}

// Challenge is a question to an authenticator that has not been answered.
type Challenge struct {
	Session webauthn.SessionData `json:"session"`
	// A signature is for a statement. An enrolment rests on the sum of an
	// invitation, or on the id of the passkey that vouched for it.
	Statement string `json:"statement,omitempty"`
	Invite    string `json:"invite,omitempty"`
	Voucher   string `json:"voucher,omitempty"`
}

// Challenge names a challenge that was put to the account, by a sum of its value.
func (a Account) Challenge(sum string) Key[Challenge] {
	return Key[Challenge]("challenge/" + a.Key() + "/" + sum)
}
