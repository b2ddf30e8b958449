package rig

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"humangate/forge"
	"humangate/forge/forgetest"
)

var (
	ntfyProgram    = sync.OnceValues(func() (string, error) { return forgetest.Tool("ntfy") })
	mailpitProgram = sync.OnceValues(func() (string, error) { return forgetest.Tool("mailpit") })
)

func (s *server) answers(path string) bool {
	resp, err := probe.Get("http://" + s.address + path)
	return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
}

// values returns the JSON values that the server has at path.
func values[T any](s *server, path string) (all []T) {
	s.t.Helper()
	resp, err := probe.Get("http://" + s.address + path)
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	for decoder := json.NewDecoder(resp.Body); ; {
		var value T
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return all
		} else if err != nil || resp.StatusCode != http.StatusOK {
			s.t.Fatalf("%s answered %s to %s: %v", s.name, resp.Status, path, err)
		}
		all = append(all, value)
	}
}

func (s *server) endWithTest() {
	s.t.Cleanup(func() {
		s.Kill()
		s.showLog()
	})
}

// NtfyTopic is the topic of every [Ntfy]. Like any topic it is a secret.
const NtfyTopic = "topic-4c1d9e07b2"

// Ntfy is a real ntfy server of one test's own. It forgets its messages when it stops.
type Ntfy struct{ server }

// Push is a message as ntfy hands it to a phone.
type Push struct {
	Title   string `json:"title"`
	Message string `json:"message"`
	Click   string `json:"click"`
}

// StartNtfy starts an ntfy that ends with the test.
func StartNtfy(t testing.TB) *Ntfy {
	t.Helper()
	n := &Ntfy{newServer(t, "ntfy")}
	n.endWithTest()
	n.Start()
	return n
}

// Start starts it again after Stop or Kill.
func (n *Ntfy) Start() {
	n.t.Helper()
	cmd := exec.Command(must(n.t, ntfyProgram), "serve", "--config", os.DevNull, "--listen-http", n.address, "--visitor-request-limit-exempt-hosts", "127.0.0.1")
	n.start(cmd, func() bool { return n.answers("/v1/health") })
}

// Env returns the variable that makes a bot push to this ntfy.
func (n *Ntfy) Env() string { return "HUMANGATE_NTFY_URL=http://" + n.address + "/" + NtfyTopic }

// Pushes returns the messages so far, oldest first.
func (n *Ntfy) Pushes() []Push {
	n.t.Helper()
	return values[Push](&n.server, "/"+NtfyTopic+"/json?poll=1")
}

// Mailpit is a real mail server of one test's own.
type Mailpit struct {
	server
	SMTP string // host:port
}

// Mail is an e-mail as it arrived.
type Mail struct {
	ID       string
	Subject  string
	Text     string
	Username string // with which the sender signed in
	To       []struct{ Address string }
}

// StartMailpit starts a Mailpit, with further flags, that ends with the test.
func StartMailpit(t testing.TB, flags ...string) *Mailpit {
	t.Helper()
	m := &Mailpit{newServer(t, "Mailpit"), must(t, forgetest.FreeAddress)}
	m.endWithTest()
	flags = append([]string{"--listen", m.address, "--smtp", m.SMTP, "--database", "mail.db", "--disable-version-check", "--smtp-disable-rdns", "--verbose"}, flags...)
	m.start(exec.Command(must(t, mailpitProgram), flags...), func() bool { return m.answers("/readyz") })
	return m
}

// Mails returns the e-mail so far, oldest first.
func (m *Mailpit) Mails() (mails []Mail) {
	m.t.Helper()
	for _, listed := range slices.Backward(values[struct{ Messages []Mail }](&m.server, "/api/v1/messages")[0].Messages) {
		mails = append(mails, values[Mail](&m.server, "/api/v1/message/"+listed.ID)...)
	}
	return mails
}

// Certificate writes a self-signed certificate for 127.0.0.1, and its key.
func Certificate(t testing.TB) (certFile, keyFile string) {
	t.Helper()
	source := httptest.NewTLSServer(nil)
	defer source.Close()
	cert := source.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(cert.PrivateKey)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	if err := errors.Join(err,
		os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Certificate[0]}), 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)); err != nil {
		t.Fatal(err)
	}
	return certFile, keyFile
}

// Chat stands in for a Slack-style incoming webhook.
type Chat struct {
	url string

	mu    sync.Mutex
	texts []string
}

// StartChat starts a webhook that ends with the test.
func StartChat(t testing.TB) *Chat {
	c := &Chat{}
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Text string }
		if r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&body) != nil || body.Text == "" {
			http.Error(w, "invalid_payload", http.StatusBadRequest)
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.texts = append(c.texts, body.Text)
	}))
	t.Cleanup(hook.Close)
	c.url = hook.URL
	return c
}

// Env returns the variable that makes a bot post here.
func (c *Chat) Env() string { return "HUMANGATE_CHAT_URL=" + c.url + "/hooks/key" }

// Texts returns the messages so far, oldest first.
func (c *Chat) Texts() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.texts)
}

// Mention is the bot's comment that calls the approvers.
type Mention struct {
	GateID string `json:"gate_id"`
	Body   string `json:"-"`
}

// Mentions returns the bot's mentions so far, oldest first.
func (p *Pull) Mentions() []Mention {
	p.t.Helper()
	return marked(p, "mention", func(m *Mention, c forge.Comment) { m.Body = c.Body })
}
