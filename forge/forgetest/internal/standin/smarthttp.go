package standin

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"humangate/gate"
)

const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"
	protocol2   = "version=2"
)

// gitCall is a request of git's smart HTTP protocol.
type gitCall struct {
	*call
	service string
	kind    string // one of the Git routes
}

func gitCapabilities(dir string) ([]byte, error) {
	dir = filepath.Join(dir, "empty.git")
	if err := initBare(dir); err != nil {
		return nil, err
	}
	cmd := gitCommand(dir, nil, "upload-pack", "--stateless-rpc", "--advertise-refs", ".")
	cmd.Env = append(cmd.Env, "GIT_PROTOCOL="+protocol2)
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("run git upload-pack: %w", err)
	}
	return out, nil
}

func (s *Server) serveGit(w http.ResponseWriter, req *http.Request) {
	body, err := readGitBody(req)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	name, action, _ := strings.Cut(req.URL.Path[1:], ".git/")
	c := gitCall{call: &call{s: s, req: req, body: body}, service: action}
	switch req.Method + " " + action {
	case "GET info/refs":
		c.kind, c.service = GitAdvertise, c.query("service")
	case "POST " + receivePack:
		c.kind = GitPush
	case "POST " + uploadPack:
		if c.kind = GitFetch; slices.Contains(packets(body), "command=ls-refs") {
			c.kind = GitListRefs
		}
	}
	unlock := s.lock()
	if c.kind == "" || c.service != uploadPack && c.service != receivePack {
		s.unknown = append(s.unknown, req.Method+" "+req.URL.Path)
	} else {
		c.repo = s.names[strings.ToLower(name)]
	}
	c.who, c.authErr = s.authenticate(req)
	unlock()
	s.shape(w, c.call, Request{Route: c.kind, Git: true}, c.respond)
}

func readGitBody(req *http.Request) ([]byte, error) {
	if req.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(req.Body)
	}
	plain, err := gzip.NewReader(req.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}

// OpenToGit lets anyone fetch the repository, with no token or any valid one, as
// from a public one. To the API it stays private.
func (r *Repo) OpenToGit() {
	defer r.s.lock()()
	r.cloneable = true
}

func (c gitCall) authorize() error {
	defer c.s.lock()()
	switch {
	case c.kind == "":
		return errNotFound
	case c.authErr != nil, c.who.app:
		return errCredentials
	case c.repo != nil && c.repo.cloneable && c.service == uploadPack:
		return nil
	case c.who.user == nil:
		return errCredentials
	case c.repo == nil:
		return errNotFound
	case c.service == receivePack:
		return authorize(c.who, access{permission: "contents", level: write, role: gate.RoleWrite}, c.repo)
	}
	return authorize(c.who, access{permission: "contents", level: read}, c.repo)
}

// respond answers the greeting and the list of refs from memory, so that a
// whole fetch costs the stand-in one run of git.
func (c gitCall) respond(w http.ResponseWriter) {
	if err := c.authorize(); err != nil {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, err.Error(), failure(err).status)
		return
	}
	header := http.Header{"Content-Type": {"application/x-" + c.service + "-result"}}
	var out []byte
	var err error
	switch c.kind {
	case GitAdvertise:
		header.Set("Content-Type", "application/x-"+c.service+"-advertisement")
		out, err = c.advertise()
	case GitListRefs:
		out = c.listRefs()
	case GitPush:
		out, err = c.push()
	case GitFetch:
		send(w, http.StatusOK, header, nil)
		_ = c.run(w, nil) // git tells the client itself what went wrong
		return
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	send(w, http.StatusOK, header, out)
}

func (c gitCall) run(out io.Writer, config []string, flags ...string) error {
	args := slices.Concat(config, []string{strings.TrimPrefix(c.service, "git-"), "--stateless-rpc"}, flags, []string{"."})
	cmd := gitCommand(c.repo.dir, c.body, args...)
	cmd.Env = append(cmd.Env, "GIT_PROTOCOL="+c.req.Header.Get("Git-Protocol"))
	cmd.Stdout = out
	return cmd.Run()
}

func (c gitCall) advertise() ([]byte, error) {
	out := bytes.NewBufferString(packet("# service="+c.service) + "0000")
	if c.service == uploadPack && c.req.Header.Get("Git-Protocol") == protocol2 {
		return append(out.Bytes(), c.s.capabilities...), nil
	}
	err := c.run(out, nil, "--advertise-refs")
	return out.Bytes(), err
}

func (c gitCall) listRefs() []byte {
	var prefixes, refs []string
	arguments := packets(c.body)
	for _, line := range arguments {
		if prefix, found := strings.CutPrefix(line, "ref-prefix "); found {
			prefixes = append(prefixes, prefix)
		}
	}
	wanted := func(ref string) bool {
		return prefixes == nil || slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(ref, p) })
	}
	defer c.s.lock()()
	var out []byte
	if tip := c.repo.refs[heads+defaultBranch]; tip != "" && wanted("HEAD") {
		line := tip + " HEAD"
		if slices.Contains(arguments, "symrefs") {
			line += " symref-target:" + heads + defaultBranch
		}
		out = append(out, packet(line)...)
	}
	for ref := range c.repo.refs {
		if wanted(ref) {
			refs = append(refs, ref)
		}
	}
	slices.Sort(refs)
	for _, ref := range refs {
		line := c.repo.refs[ref] + " " + ref
		if commit := c.repo.peeled[c.repo.refs[ref]]; commit != "" && slices.Contains(arguments, "peel") {
			line += " peeled:" + commit
		}
		out = append(out, packet(line)...)
	}
	return append(out, "0000"...)
}

// push keeps its answer back until pull requests and events have caught up.
func (c gitCall) push() ([]byte, error) {
	r := c.repo
	r.network.writing.Lock()
	defer r.network.writing.Unlock()

	// git refuses to update a hidden ref, which is all that protection needs.
	config := []string{"-c", "receive.hideRefs=" + queueRefs}
	unlock := c.s.lock()
	config = append(config, r.rulesetLocks()...)
	if r.role(c.who.user) < gate.RoleAdmin {
		for branch := range r.required {
			config = append(config, "-c", "receive.hideRefs="+heads+branch)
		}
	}
	unlock()

	var out bytes.Buffer
	if err := c.run(&out, config); err != nil {
		return nil, err
	}
	defer c.s.lock()()
	return out.Bytes(), r.sync(c.who.user)
}

func packet(line string) string { return fmt.Sprintf("%04x%s\n", len(line)+5, line) }

// packets returns the lines of a request, as far as it is well-formed.
func packets(body []byte) (lines []string) {
	for len(body) >= 4 {
		size, err := strconv.ParseUint(string(body[:4]), 16, 16)
		if size = max(size, 4); err != nil || int(size) > len(body) {
			break
		}
		lines = append(lines, strings.TrimSuffix(string(body[4:size]), "\n"))
		body = body[size:]
	}
	return lines
}
