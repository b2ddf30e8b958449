package setup_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"humangate/forge/forgetest"
)

// front is a proxy before the forge, through which a command can be stopped at any request.
type front struct {
	*scene
	url       string
	intercept atomic.Pointer[func(w http.ResponseWriter, request string) (answered bool)]
}

func newFront(t *testing.T, s *scene) *front {
	forge, err := url.Parse(s.Host.URL())
	if err != nil {
		t.Fatal(err)
	}
	f, proxy := &front{scene: s}, httputil.NewSingleHostReverseProxy(forge)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if intercept := f.intercept.Load(); intercept == nil || !(*intercept)(w, r.Method+" "+r.URL.Path+" "+string(body)) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func (f *front) command(name string, flags ...string) *exec.Cmd {
	cmd := f.scene.command(name, flags...)
	cmd.Args[2] = strings.Replace(cmd.Args[2], f.Host.URL(), f.url, 1)
	cmd.Env = append(cmd.Env, "HUMANGATE_"+strings.ToUpper(f.Host.Name())+"_URL="+f.url)
	return cmd
}

// hold stops the first request that has text. What it returns waits for that
// request, does something, and lets it go on.
func (f *front) hold(text string) (release func(meanwhile func() error)) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var first sync.Once
	f.intercept.Store(new(func(_ http.ResponseWriter, request string) bool {
		if strings.Contains(request, text) {
			first.Do(func() { close(arrived); <-released })
		}
		return false
	}))
	return func(meanwhile func() error) {
		defer close(released)
		select {
		case <-arrived:
		case <-time.After(2 * forgetest.Patience):
			f.t.Fatalf("no request had %s", text)
		}
		if err := meanwhile(); err != nil {
			f.t.Fatal(err)
		}
	}
}
