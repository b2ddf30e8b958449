package forgetest

import (
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed gitea.ini
var giteaConfig string

// giteaServer is a Gitea process, and the folder that holds all that it has.
type giteaServer struct {
	program string
	dir     string
	url     string
	process *Process
}

func startGiteaServer() (*giteaServer, error) {
	program, err := Tool("gitea")
	if err != nil {
		return nil, err
	}
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "humangate-gitea-")
	if err != nil {
		return nil, err
	}
	s := &giteaServer{program: program, dir: dir, url: "http://" + address}
	if err := s.start(address); err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

func (s *giteaServer) start(address string) error {
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	config := strings.NewReplacer("${dir}", s.dir, "${port}", port).Replace(giteaConfig)
	if err := os.WriteFile(filepath.Join(s.dir, "app.ini"), []byte(config), 0o600); err != nil {
		return err
	}
	if err := s.writeHooks(); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.dir, "log.txt"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.command("web")
	cmd.Stdout, cmd.Stderr = log, log
	if s.process, err = StartProcess(cmd, s.dir); err != nil {
		return err
	}
	if err := s.process.Await(s.healthy); err != nil {
		text, readErr := os.ReadFile(log.Name())
		return errors.Join(fmt.Errorf("%w; its log:\n%s", err, text), readErr)
	}
	return nil
}

// giteaHook is the git hook that reports a push to Gitea. Starting the program
// is most of what a push costs, and Gitea's own hooks also start it where it
// has next to nothing to do: for each ref, and for Gitea's internal pushes.
const giteaHook = `#!/bin/sh
[ "$GITEA_INTERNAL_PUSH" != true ] || exec cat >/dev/null
GOGC=off exec "${0%/*}/gitea" hook --config="${0%/*}/../app.ini" "${0##*/}"
`

func (s *giteaServer) writeHooks() error {
	dir := filepath.Join(s.dir, "hooks")
	err := errors.Join(os.Mkdir(dir, 0o700), os.Symlink(s.program, filepath.Join(dir, "gitea")))
	for _, name := range []string{"pre-receive", "proc-receive", "post-receive"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(giteaHook), 0o700))
	}
	return err
}

func (s *giteaServer) healthy() bool {
	resp, err := giteaClient.Get(s.url + "/api/healthz")
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

// command runs Gitea with none of the user's environment, where GITEA_ and GIT_
// variables would change it.
func (s *giteaServer) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.program, append([]string{"--work-path", s.dir, "--config", filepath.Join(s.dir, "app.ini")}, args...)...)
	cmd.Dir = s.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "USER=" + os.Getenv("USER"), "GOGC=400"}
	return cmd
}

// createOperator makes the site admin, the one account that the API can't make.
func (s *giteaServer) createOperator() (Account, error) {
	var operator Account
	operator.Login = "operator"
	out, err := s.command("admin", "user", "create", "--admin", "--username", operator.Login,
		"--email", "operator@example.com", "--random-password", "--must-change-password=false",
		"--access-token", "--access-token-scopes", "all").CombinedOutput()
	if err != nil {
		return Account{}, fmt.Errorf("gitea admin user create: %w\n%s", err, out)
	}
	_, rest, _ := strings.Cut(string(out), "Access token was successfully created...")
	if _, err := fmt.Sscan(rest, &operator.Token); err != nil {
		return Account{}, fmt.Errorf("gitea admin user create printed no token: %w", err)
	}
	return operator, nil
}

func (s *giteaServer) stop() error {
	if s.process != nil {
		s.process.Kill()
	}
	return os.RemoveAll(s.dir)
}
