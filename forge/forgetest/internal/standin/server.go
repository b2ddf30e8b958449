// Package standin is a strict imitation of GitHub Enterprise, for tests. It
// serves REST under /api/v3, GraphQL, real repositories over git's smart HTTP, and
// signed webhooks. What people do in a browser is a method of [Repo].
//
// All state is in memory behind one lock, refs and commits included, so a REST
// call starts no process. Exported methods take the lock; the others expect it.
//
// To add a REST route, write a function that returns it and list that function
// in [routes]. Pages outside the API go on the mux in [Start]. A GraphQL field
// goes into schema.graphql, and into its object in graphql_objects.go.
package standin

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"time"
)

// AppID is the id of the one GitHub App that the stand-in knows.
const AppID = 4242

const (
	appSlug = "humangate"
	apiRoot = "/api/v3"
	// firstID is past 32 bits, as the ids of GitHub's comments are.
	firstID = 5_000_000_000
)

// Options configures a [Server].
type Options struct {
	Token         bool           // the bot is a user with a token, and no App is installed
	Senders       int            // deliveries in flight at once per repository; 0 is 16
	TokenLifetime time.Duration  // of installation tokens; 0 is an hour
	OnExchange    func(Exchange) // sees every REST call
	OnDelivery    func(Delivery) // sees every delivery as it is made
}

// Server is a running stand-in. Its [Traffic] covers all repositories.
type Server struct {
	*Traffic
	URL           string
	WebhookSecret string

	options      Options
	dir          string
	key          *rsa.PrivateKey
	routes       []route
	capabilities []byte // git's greeting in protocol 2, which is the same for every repository
	http         *httptest.Server
	client       *http.Client
	ctx          context.Context
	stop         context.CancelFunc
	sending      sync.WaitGroup
	started      time.Time

	mu            sync.Mutex
	afterUnlock   []func()
	lastID        int64
	bot           *account // the App's user, or the user whose token the bot has
	actions       *account // as which workflows act
	vendor        *account // owns the App
	accounts      map[int64]*account
	logins        map[string]*account // by lower-case login
	tokens        map[string]*credential
	installations []*installation
	repos         map[int64]*Repo
	names         map[string]*Repo // by lower-case owner/name, former ones too
	unknown       []string
	stackless     bool // GraphQL knows no native stacks
	oauth         *oauth
	manifests     map[string]manifest // by code
}

// appKey is shared by a process's servers, because making one is slow.
var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) {
	return rsa.GenerateKey(rand.Reader, 2048)
})

// Start starts a stand-in on loopback.
func Start(options Options) (*Server, error) {
	key, err := appKey()
	if err != nil {
		return nil, fmt.Errorf("make the App's key: %w", err)
	}
	dir, err := os.MkdirTemp("", "humangate-github-")
	if err != nil {
		return nil, err
	}
	s := &Server{
		Traffic: &Traffic{}, WebhookSecret: rand.Text() + rand.Text(),
		options: options, dir: dir, key: key, routes: routes(), started: now(), lastID: firstID,
		client:   webhookClient(),
		accounts: map[int64]*account{}, logins: map[string]*account{}, tokens: map[string]*credential{},
		repos: map[int64]*Repo{}, names: map[string]*Repo{},
	}
	if s.capabilities, err = gitCapabilities(dir); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.vendor = s.newAccount("app-owner", kindOrg)
	if options.Token {
		s.bot = s.newUser("humangate-bot")
	} else {
		s.bot = s.newAccount(appSlug+"[bot]", kindBot)
	}

	s.actions = &account{id: actionsUserID, login: "github-actions[bot]", kind: kindBot}
	s.accounts[s.actions.id], s.logins[s.actions.login] = s.actions, s.actions

	mux := http.NewServeMux()
	mux.HandleFunc(apiRoot+"/", s.serveREST)
	mux.HandleFunc("POST /api/graphql", s.serveGraphQL)
	mux.HandleFunc("/", s.serveGit)
	s.mountOAuth(mux)
	s.mountManifests(mux)
	s.http = httptest.NewUnstartedServer(mux)
	s.URL = "http://" + s.http.Listener.Addr().String()
	s.http.Start()
	return s, nil
}

// Close stops the server and removes its repositories.
func (s *Server) Close() error {
	s.stop()
	s.http.CloseClientConnections()
	s.http.Close()
	s.sending.Wait()
	s.client.CloseIdleConnections()
	return os.RemoveAll(s.dir)
}

// PrivateKey returns the App's key as GitHub hands it out.
func (s *Server) PrivateKey() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(s.key)})
}

// lock takes the state's lock. The function that it returns gives the lock up
// and then runs the tests' callbacks, which may call the server.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return func() {
		callbacks := s.afterUnlock
		s.afterUnlock = nil
		s.mu.Unlock()
		for _, callback := range callbacks {
			callback()
		}
	}
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

// now is in whole seconds, like every time that GitHub shows.
func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
