package rig

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"humangate/forge/forgetest"
)

// Bot is a running `humangate serve`. When its test ends it is killed, and the
// test fails if it had crashed, or has logged a data race or a secret.
type Bot struct {
	server
	URL     string // with the host 127.0.0.1
	DataDir string
	Program string // what Start runs: at first, [Binary]
	env     []string
}

// StartBot starts a bot for host, on the embedded store. env holds further
// variables as NAME=value, which override the rig's and the host's.
func StartBot(t testing.TB, host forgetest.Host, env ...string) *Bot {
	t.Helper()
	b := NewBot(t, host)
	b.Start(env...)
	return b
}

// NewBot returns a bot that waits for Start, for settings that depend on its URL.
func NewBot(t testing.TB, host forgetest.Host) *Bot {
	t.Helper()
	b := &Bot{server: newServer(t, "the bot"), Program: Binary(t)}
	b.URL, b.DataDir = "http://"+b.address, filepath.Join(b.dir, "data")
	b.env = append([]string{"HUMANGATE_LISTEN=" + b.address, "HUMANGATE_DATA_DIR=" + b.DataDir}, host.Env()...)
	t.Cleanup(func() {
		b.Kill()
		if _, err := os.Stat(filepath.Join(b.dir, "log.txt")); err == nil {
			for _, fault := range logFaults(b.Log(), b.env) {
				t.Error("the bot's log", fault)
			}
			b.showLog()
		}
	})
	return b
}

// Start starts the bot, again after Stop or Kill, on the same port and data, and
// waits until it is ready. env adds to the variables of its earlier runs.
func (b *Bot) Start(env ...string) {
	b.t.Helper()
	b.env = append(b.env, env...)
	cmd := exec.Command(b.Program, "serve")
	cmd.Env = append(Environ(), b.env...)
	b.start(cmd, b.ready)
}

// Restart is Stop and Start. A bot sweeps when it starts.
func (b *Bot) Restart(env ...string) {
	b.t.Helper()
	b.Stop()
	b.Start(env...)
}

// HookURL returns where host should send its webhooks.
func (b *Bot) HookURL(host forgetest.Host) string { return b.URL + "/hooks/" + host.Name() }

// WaitLog waits until the bot has logged text.
func (b *Bot) WaitLog(text string) {
	b.t.Helper()
	Eventually(b.t, func() error {
		if !strings.Contains(b.Log(), text) {
			return fmt.Errorf("the bot has not logged %q", text)
		}
		return nil
	})
}

var probe = &http.Client{Timeout: forgetest.Patience, Transport: &http.Transport{DisableKeepAlives: true}}

func (b *Bot) ready() bool {
	resp, err := probe.Get(b.URL + "/readyz")
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

// Environ returns this process's environment for a run of the program, without
// the developer's own humangate settings.
func Environ() []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HUMANGATE_") })
	return append(env, "GORACE=atexit_sleep_ms=0") // or else each exit takes a second
}

// logFaults says what a log holds that none may. env is what the bot was given.
func logFaults(log string, env []string) (faults []string) {
	if _, race, found := strings.Cut(log, "WARNING: DATA RACE"); found {
		report, _, _ := strings.Cut(race, "==================")
		faults = append(faults, "has a data race:"+report)
	}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		// A value of a few letters turns up by chance.
		leaked := func(secret string) bool { return len(secret) >= 8 && strings.Contains(log, secret) }
		if slices.ContainsFunc(secretsIn(name, value), leaked) {
			faults = append(faults, "holds the secret in "+name)
		}
	}
	return faults
}

func secretsIn(name, value string) (secrets []string) {
	switch name[strings.LastIndex(name, "_")+1:] {
	case "TOKEN", "SECRET":
		return []string{value}
	case "KEY": // by line, since a log escapes line breaks
		return slices.DeleteFunc(strings.Split(value, "\n"), func(line string) bool { return strings.HasPrefix(line, "-----") })
	case "TOKENS":
		for pair := range strings.SplitSeq(value, ",") {
			_, token, _ := strings.Cut(pair, ":")
			secrets = append(secrets, token)
		}
	case "URL":
		if address, err := url.Parse(value); err == nil {
			password, _ := address.User.Password()
			return []string{password}
		}
	}
	return secrets
}
