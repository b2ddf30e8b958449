package released

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"

	"humangate/cmd/humangate/internal/rig"
)

// The one passkey of all recordings. Its key is made from its id, so that no file holds one.
var (
	passkeyID  = sha256.Sum256([]byte("the maintainer's passkey"))
	passkeyKey = ed25519.NewKeyFromSeed(passkeyID[:])
)

var base64URL = base64.RawURLEncoding.EncodeToString

// enrol has the operator invite login, who is v, and enrols the passkey.
func (v visitor) enrol(login string) {
	t := v.s.t
	t.Helper()
	var invited struct{ Link string }
	check(t, json.Unmarshal([]byte(v.s.program().post("/operator/github/passkey-invite", fmt.Sprintf(`{"login": %q}`, login))), &invited))
	link, err := url.Parse(invited.Link)
	check(t, err)
	form := v.form(link.RequestURI())
	form.Set("invite", link.Query().Get("invite"))

	clientData, data := v.ceremony("create", v.post("/passkeys/options", form.Encode()), protocol.FlagAttestedCredentialData, 0)
	public, err := webauthncbor.Marshal(map[int]any{1: 1, 3: -8, -1: 6, -2: []byte(passkeyKey.Public().(ed25519.PublicKey))}) // COSE: Ed25519
	check(t, err)
	data = slices.Concat(data, make([]byte, 16), []byte{0, byte(len(passkeyID))}, passkeyID[:], public)
	attestation, err := webauthncbor.Marshal(map[string]any{"fmt": "none", "attStmt": struct{}{}, "authData": data})
	check(t, err)
	form.Set("name", "Phone")
	form.Set("credential", credential(clientData, fmt.Sprintf(`"attestationObject": %q`, base64URL(attestation))))
	v.post("/passkeys", form.Encode())
}

// approveWithPasskey returns the reply's status. uses is the passkey's counter, which must grow.
func (v visitor) approveWithPasskey(card rig.Card, uses uint32) (status int) {
	v.s.t.Helper()
	page := "/gates/" + card.GateID
	form := v.form(page)
	form.Set("action", "approve")
	clientData, data := v.ceremony("get", v.post(page+"/challenge", form.Encode()), 0, uses)
	sum := sha256.Sum256(clientData)
	signature := ed25519.Sign(passkeyKey, slices.Concat(data, sum[:]))
	form.Set("assertion", credential(clientData, fmt.Sprintf(`"authenticatorData": %q, "signature": %q`, base64URL(data), base64URL(signature))))
	status, _ = v.try("POST", page, form.Encode())
	return status
}

// ceremony returns what a browser and its authenticator make of the server's options.
func (v visitor) ceremony(kind, options string, flags protocol.AuthenticatorFlags, uses uint32) (clientData, authenticatorData []byte) {
	v.s.t.Helper()
	var asked struct{ PublicKey struct{ Challenge string } }
	check(v.s.t, json.Unmarshal([]byte(options), &asked))
	party := sha256.Sum256([]byte("localhost"))
	return fmt.Appendf(nil, `{"type": "webauthn.%s", "challenge": %q, "origin": %q}`, kind, asked.PublicKey.Challenge, v.s.url),
		binary.BigEndian.AppendUint32(append(party[:], byte(flags|protocol.FlagUserPresent|protocol.FlagUserVerified)), uses)
}

func credential(clientData []byte, more string) string {
	return fmt.Sprintf(`{"id": %[1]q, "rawId": %[1]q, "type": "public-key", "response": {"clientDataJSON": %q, %s}}`,
		base64URL(passkeyID[:]), base64URL(clientData), more)
}
