package rig

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"humangate/forge/forgetest"
)

// server is a program that a test starts and stops as it likes. It has one
// address and one log for all its runs.
type server struct {
	t       testing.TB
	name    string
	address string
	dir     string
	process *forgetest.Process // nil while it is meant to be down
}

func newServer(t testing.TB, name string) server {
	t.Helper()
	return server{t: t, name: name, address: must(t, forgetest.FreeAddress), dir: t.TempDir()}
}

func (s *server) start(cmd *exec.Cmd, ready func() bool) {
	s.t.Helper()
	if s.process != nil {
		s.t.Fatalf("%s is running already", s.name)
	}
	log, err := os.OpenFile(filepath.Join(s.dir, "log.txt"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		s.t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr, cmd.Dir = log, log, s.dir
	process, err := forgetest.StartProcess(cmd, "")
	if err != nil {
		s.t.Fatal(err)
	}
	if err := process.Await(ready); err != nil {
		process.Kill()
		s.t.Fatalf("starting %s: %v", s.name, err)
	}
	s.process = process
}

func (s *server) signal(signal syscall.Signal) {
	s.t.Helper()
	if s.process == nil {
		s.t.Fatalf("%s is not running", s.name)
	}
	if err := s.process.Signal(signal); err != nil {
		s.t.Fatalf("signalling %s: %v", s.name, err)
	}
}

// Kill is kill -9, for the server and its children. It does nothing to one that is stopped.
func (s *server) Kill() {
	s.t.Helper()
	if s.process == nil {
		return
	}
	if s.process.Exited() {
		s.t.Errorf("%s ended by itself: %v", s.name, s.process.Wait())
	}
	s.process.Kill()
	s.process = nil
}

// Stop sends SIGTERM, and fails the test unless the server exits with 0.
func (s *server) Stop() {
	s.t.Helper()
	s.signal(syscall.SIGTERM)
	if !forgetest.Poll(s.process.Exited) {
		s.t.Fatalf("%s still runs %s after SIGTERM", s.name, forgetest.Patience)
	}
	err := s.process.Wait()
	s.process = nil
	if err != nil {
		s.t.Fatalf("%s after SIGTERM: %v", s.name, err)
	}
}

// StopTwice sends SIGTERM, and another once the server no longer listens. It returns how the server ended.
func (s *server) StopTwice() error {
	s.t.Helper()
	s.signal(syscall.SIGTERM)
	forgetest.Poll(func() bool { return !s.Listens() })
	s.signal(syscall.SIGTERM)
	if !forgetest.Poll(s.process.Exited) {
		s.t.Fatalf("%s still runs %s after two SIGTERMs", s.name, forgetest.Patience)
	}
	err := s.process.Wait()
	s.process = nil
	return err
}

// Pause freezes the server, with its connections open, until Resume.
func (s *server) Pause() {
	s.t.Helper()
	s.signal(syscall.SIGSTOP)
}

// Resume ends a Pause.
func (s *server) Resume() {
	s.t.Helper()
	s.signal(syscall.SIGCONT)
}

// Listens reports whether the server takes connections.
func (s *server) Listens() bool {
	conn, err := net.Dial("tcp", s.address)
	return err == nil && conn.Close() == nil
}

// Log returns all that the server has printed, in all its runs.
func (s *server) Log() string {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, "log.txt"))
	if err != nil {
		s.t.Error(err)
	}
	return string(text)
}

// showLog prints the end of the log if the test has failed.
func (s *server) showLog() {
	s.t.Helper()
	if s.t.Failed() {
		log := s.Log()
		s.t.Logf("the log of %s:\n%s", s.name, log[max(0, len(log)-32<<10):])
	}
}
