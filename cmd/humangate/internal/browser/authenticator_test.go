package browser

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"
)

// authenticator is a passkey in software, which can misbehave in ways that a browser won't.
type authenticator struct {
	t       testing.TB
	id      []byte
	key     *ecdsa.PrivateKey
	origin  string
	flags   protocol.AuthenticatorFlags
	counter uint32
}

func (s *site) newAuthenticator() *authenticator {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(s.t, err)
	return &authenticator{t: s.t, id: []byte(rand.Text()), key: key, origin: s.url, flags: protocol.FlagUserPresent | protocol.FlagUserVerified}
}

var b64 = base64.RawURLEncoding.EncodeToString

// parts returns what both ceremonies sign, for the server's options.
func (a *authenticator) parts(ceremony string, options reply, more protocol.AuthenticatorFlags) (clientData, data []byte) {
	a.t.Helper()
	var asked struct{ PublicKey struct{ Challenge string } }
	check(a.t, json.Unmarshal([]byte(options.is(http.StatusOK).body), &asked))
	party := sha256.Sum256([]byte("localhost"))
	a.counter++
	return fmt.Appendf(nil, `{"type":"webauthn.%s","challenge":%q,"origin":%q}`, ceremony, asked.PublicKey.Challenge, a.origin),
		binary.BigEndian.AppendUint32(append(party[:], byte(a.flags|more)), a.counter)
}

func (a *authenticator) answer(clientData []byte, rest string) string {
	return fmt.Sprintf(`{"id":%[1]q,"rawId":%[1]q,"type":"public-key","response":{"clientDataJSON":%q,%s}}`, b64(a.id), b64(clientData), rest)
}

func (a *authenticator) create(options reply) string {
	a.t.Helper()
	clientData, data := a.parts("create", options, protocol.FlagAttestedCredentialData)
	point, err := a.key.PublicKey.Bytes()
	check(a.t, err)
	key, err := webauthncbor.Marshal(map[int]any{1: 2, 3: -7, -1: 1, -2: point[1:33], -3: point[33:]}) // COSE: ES256
	check(a.t, err)
	data = slices.Concat(data, make([]byte, 16), []byte{0, byte(len(a.id))}, a.id, key)
	object, err := webauthncbor.Marshal(map[string]any{"fmt": "none", "attStmt": struct{}{}, "authData": data})
	check(a.t, err)
	return a.answer(clientData, fmt.Sprintf(`"attestationObject":%q`, b64(object)))
}

func signedSum(data, clientData []byte) []byte {
	inner := sha256.Sum256(clientData)
	sum := sha256.Sum256(slices.Concat(data, inner[:]))
	return sum[:]
}

func (a *authenticator) get(options reply) string {
	a.t.Helper()
	clientData, data := a.parts("get", options, 0)
	signature, err := ecdsa.SignASN1(rand.Reader, a.key, signedSum(data, clientData))
	check(a.t, err)
	return a.answer(clientData, fmt.Sprintf(`"authenticatorData":%q,"signature":%q`, b64(data), b64(signature)))
}

// ask posts to a route under /passkeys, with fields as pairs of name and value.
func (c *client) ask(path string, fields ...string) reply {
	c.t.Helper()
	return c.post(c.s.url+"/passkeys"+path, c.get(c.s.url+"/passkeys").form(fields...))
}

func (s *site) invitation(login string) string {
	s.t.Helper()
	return mustParse(s.t, s.operator("invite", login)).Query().Get("invite")
}

func (c *client) enrol(login, name string) *authenticator {
	c.t.Helper()
	a := c.s.newAuthenticator()
	c.ask("", "name", name, "credential", a.create(c.ask("/options", "invite", c.s.invitation(login)))).is(http.StatusOK, name)
	return a
}

// sign returns a page's form with fields, signed.
func (c *client) sign(a *authenticator, page string, fields ...string) url.Values {
	c.t.Helper()
	form := c.get(page).form(fields...)
	form.Set("assertion", a.get(c.post(page+"/challenge", form)))
	return form
}
