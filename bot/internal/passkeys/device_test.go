package passkeys_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"
	"github.com/go-webauthn/webauthn/protocol/webauthncose"
)

// device is an authenticator and its browser, in software. A test changes its fields to make it misbehave.
type device struct {
	t            *testing.T
	id           []byte
	key          *ecdsa.PrivateKey
	host, origin string
	flags        protocol.AuthenticatorFlags
	counter      uint32
	counts       bool // synced passkeys keep no counter
}

func newDevice(t *testing.T) *device {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	return &device{t: t, id: []byte(rand.Text()), key: key, host: host, origin: origin,
		flags: protocol.FlagUserPresent | protocol.FlagUserVerified, counts: true}
}

var b64 = base64.RawURLEncoding.EncodeToString

func (d *device) clientData(ceremony protocol.CeremonyType, challenge []byte) []byte {
	return fmt.Appendf(nil, `{"type":%q,"challenge":%q,"origin":%q}`, ceremony, b64(challenge), d.origin)
}

func (d *device) authenticatorData(more protocol.AuthenticatorFlags) []byte {
	if d.counts {
		d.counter++
	}
	hostSum := sha256.Sum256([]byte(d.host))
	return binary.BigEndian.AppendUint32(append(hostSum[:], byte(d.flags|more)), d.counter)
}

func (d *device) answer(clientData []byte, fields string) string {
	return fmt.Sprintf(`{"id":%[1]q,"rawId":%[1]q,"type":"public-key","response":{"clientDataJSON":%q,%s}}`, b64(d.id), b64(clientData), fields)
}

// create answers the challenge of an enrolment.
func (d *device) create(challenge []byte) string {
	point, err := d.key.PublicKey.Bytes()
	check(d.t, err)
	key, err := webauthncbor.Marshal(webauthncose.EC2PublicKeyData{
		PublicKeyData: webauthncose.PublicKeyData{KeyType: int64(webauthncose.EllipticKey), Algorithm: int64(webauthncose.AlgES256)},
		Curve:         int64(webauthncose.P256), XCoord: point[1:33], YCoord: point[33:],
	})
	check(d.t, err)
	var model [16]byte
	object, err := webauthncbor.Marshal(struct {
		Format    string   `cbor:"fmt"`
		Statement struct{} `cbor:"attStmt"`
		Data      []byte   `cbor:"authData"`
	}{Format: "none", Data: slices.Concat(d.authenticatorData(protocol.FlagAttestedCredentialData), model[:], []byte{0, byte(len(d.id))}, d.id, key)})
	check(d.t, err)
	return d.answer(d.clientData(protocol.CreateCeremony, challenge), fmt.Sprintf(`"attestationObject":%q`, b64(object)))
}

// sign answers the challenge of a signature.
func (d *device) sign(challenge []byte) string {
	clientData, data := d.clientData(protocol.AssertCeremony, challenge), d.authenticatorData(0)
	sum := sha256.Sum256(signedBytes(data, clientData))
	signature, err := ecdsa.SignASN1(rand.Reader, d.key, sum[:])
	check(d.t, err)
	return d.answer(clientData, fmt.Sprintf(`"authenticatorData":%q,"signature":%q`, b64(data), b64(signature)))
}

func signedBytes(authenticatorData, clientData []byte) []byte {
	sum := sha256.Sum256(clientData)
	return slices.Concat(authenticatorData, sum[:])
}

// misbehaviours are refused in an enrolment and in a signature alike.
var misbehaviours = map[string]func(*device){
	"on another origin":      func(d *device) { d.origin = "https://other." + host },
	"on another port":        func(d *device) { d.origin = origin + ":8443" },
	"without TLS":            func(d *device) { d.origin = "http://" + host },
	"for another host":       func(d *device) { d.host = "other.test" },
	"without PIN or face":    func(d *device) { d.flags = protocol.FlagUserPresent },
	"without anyone present": func(d *device) { d.flags = protocol.FlagUserVerified },
}
