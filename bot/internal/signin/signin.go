// Package signin knows who is at a browser, and asks the forge, with that
// person's own token, what they can read.
//
// The only way to a session is the forge's OAuth code, which it gives to a
// browser and never to an API token. The cookie is a random secret. The store
// has a hash of it, and the forge's tokens encrypted with it, so neither the
// cookie nor a copy of the store gives a token away.
package signin

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
	"golang.org/x/oauth2"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
)

// Lifetime is how long a session lasts, however it is used.
const Lifetime = 12 * time.Hour

// ErrSignedOut says that there is no such session, or that the forge has ended it.
var ErrSignedOut = errors.New("not signed in")

// Sessions keeps sessions in the store, where every replica finds them.
type Sessions struct {
	Store     store.Store
	Providers []*Provider
}

// Provider returns the provider with that name, or nil.
func (s Sessions) Provider(name string) *Provider {
	return lo.FindOrElse(s.Providers, nil, func(p *Provider) bool { return p.Name == name })
}

// Visitor is a person who is signed in. It is safe for concurrent use.
type Visitor struct {
	records.Account
	Provider *Provider // the forge that they signed in with

	secret string
	token  *oauth2.Token
	ends   time.Time
}

// CanRead asks the forge whether the visitor can read a repository's code now.
func (v *Visitor) CanRead(ctx context.Context, repo records.RepoID) (bool, error) {
	if repo.Forge != v.Forge {
		return false, nil
	}
	return v.Provider.canRead(ctx, v.token.AccessToken, repo.ID)
}

// Proof returns a value for label that only this session can make, and those that [Sessions.Replace] it.
func (v *Visitor) Proof(label string) string { return derive(lineage(v.secret), "proof "+label) }

// lineage returns the part of a session's secret that it hands on.
func lineage(secret string) string {
	first, _, _ := strings.Cut(secret, ".")
	return first
}

// SeesOnlyPublic reports whether the visitor's token is a GitHub OAuth app's, which
// with no scope shows no private repository, whatever their rights.
func (v *Visitor) SeesOnlyPublic() bool {
	return v.token != nil && strings.HasPrefix(v.token.AccessToken, "gho_")
}

// Begin starts a session and returns its secret. nonce is the one given to
// [Provider.AuthURL], and code is what the forge sent the browser back with. If
// the forge declines, the error wraps [forge.ErrRefused].
func (s Sessions) Begin(ctx context.Context, p *Provider, nonce, code string) (secret string, err error) {
	token, err := p.oauth.Exchange(withClient(ctx), code, oauth2.VerifierOption(derive(nonce, "verifier")))
	if err != nil {
		return "", fmt.Errorf("trading the code: %w", grantError(err))
	}
	who, err := p.whose(ctx, token.AccessToken)
	if err != nil {
		return "", fmt.Errorf("asking who signed in: %w", err)
	}
	v := &Visitor{Account: records.Account{Forge: p.Name, Person: who}, secret: rand.Text(), token: token, ends: time.Now().Add(Lifetime)}
	return v.secret, s.save(ctx, v)
}

// Resume returns the visitor whose session has this secret, or [ErrSignedOut].
// It renews the forge's token if that has expired.
func (s Sessions) Resume(ctx context.Context, secret string) (*Visitor, error) {
	v, err := s.load(ctx, secret)
	if err != nil || v.token.Valid() {
		return v, err
	}
	// A refresh token may work only once, so one request uses it for all.
	lock, err := s.Store.Lock(ctx, string(sessionKey(secret)))
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	if v, err = s.load(ctx, secret); err != nil || v.token.Valid() {
		return v, err
	}
	if v.token.RefreshToken == "" {
		return nil, ErrSignedOut
	}
	ctx = context.WithoutCancel(ctx) // or a closed tab could lose the only valid token
	v.token, err = v.Provider.oauth.TokenSource(withClient(ctx), v.token).Token()
	switch err = grantError(err); {
	case errors.Is(err, forge.ErrRefused):
		return nil, ErrSignedOut
	case err != nil:
		return nil, fmt.Errorf("renewing a token: %w", err)
	}
	return v, s.save(ctx, v)
}

// Replace ends a browser's old session in favour of a new one, and returns the secret
// that the new one has from now on. If both are one person's, it takes over the old one's
// proofs, so that the forms in their other tabs still work. The old secret opens nothing.
func (s Sessions) Replace(ctx context.Context, old, secret string) (string, error) {
	was, err := s.load(ctx, old)
	if errors.Is(err, ErrSignedOut) {
		return secret, nil
	} else if err != nil {
		return "", err
	}
	v, err := s.load(ctx, secret)
	if err != nil {
		return "", err
	}
	if v.Key() == was.Key() {
		v.secret = lineage(old) + "." + secret
		if err := errors.Join(s.save(ctx, v), s.End(ctx, secret)); err != nil {
			return "", err
		}
	}
	return v.secret, s.End(ctx, old)
}

// End forgets a session.
func (s Sessions) End(ctx context.Context, secret string) error {
	lock, err := s.Store.Lock(ctx, string(sessionKey(secret))) // or a renewal under way would bring it back
	if err != nil {
		return err
	}
	defer lock.Unlock()
	var tx store.Tx
	sessionKey(secret).Delete(&tx)
	return s.Store.Commit(ctx, &tx)
}

func (s Sessions) load(ctx context.Context, secret string) (*Visitor, error) {
	session, err := sessionKey(secret).Get(ctx, s.Store)
	if err != nil {
		return nil, err
	}
	v := &Visitor{Account: session.Account, secret: secret, ends: session.Ends, Provider: s.Provider(session.Account.Forge)}
	if v.Provider == nil {
		return nil, ErrSignedOut
	}
	tokens, err := seal(secret).Open(nil, nil, session.Sealed, []byte(v.Key()))
	if err != nil {
		return nil, ErrSignedOut
	}
	return v, json.Unmarshal(tokens, &v.token)
}

func (s Sessions) save(ctx context.Context, v *Visitor) error {
	tokens, err := json.Marshal(v.token)
	if err != nil {
		return err
	}
	var tx store.Tx
	session := records.Session{Account: v.Account, Ends: v.ends, Sealed: seal(v.secret).Seal(nil, nil, tokens, []byte(v.Key()))}
	sessionKey(v.secret).PutFor(&tx, session, time.Until(v.ends))
	return s.Store.Commit(ctx, &tx)
}

func sessionKey(secret string) records.Key[records.Session] {
	return records.SessionBySum(derive(secret, "name"))
}

// seal returns the cipher for a session's tokens.
func seal(secret string) cipher.AEAD {
	// Neither can fail with a key of 32 bytes.
	block, _ := aes.NewCipher(mac(secret, "seal"))
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

func mac(secret, label string) []byte {
	h := hmac.New(sha256.New, []byte(secret))
	h.Write([]byte(label))
	return h.Sum(nil)
}

// derive returns a value for one use of secret, from which no other use's can be told.
func derive(secret, label string) string {
	return base64.RawURLEncoding.EncodeToString(mac(secret, label))
}
