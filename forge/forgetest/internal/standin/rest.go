package standin

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const repoPath = "/repos/{owner}/{repo}"

// route is one REST operation. Below repoPath it is also served below
// /repositories/ID, where GitHub's redirects lead.
type route struct {
	pattern string // method and path as GitHub's description spells them; a final {ref} or {path} may hold slashes
	access  access
	handle  func(*call) (reply, error) // runs under the lock, once access is checked
}

func routes() []route {
	return slices.Concat(appRoutes(), peopleRoutes(), repoRoutes(), historyRoutes(), statusRoutes(), commentRoutes(), adminRoutes())
}

// Routes returns the pattern of every REST route.
func Routes() []string {
	var patterns []string
	for _, r := range routes() {
		patterns = append(patterns, r.pattern)
	}
	return patterns
}

// call is a request, and what the server has made of it.
type call struct {
	s       *Server
	req     *http.Request
	body    []byte
	header  http.Header // of the reply
	route   route
	params  map[string]string
	who     credential
	authErr error
	repo    *Repo // that the path names
	movedTo string
}

// reply is a successful answer. Its body is encoded after the lock is given up,
// so it must share nothing with the state.
type reply struct {
	status int
	body   any
}

func ok[T any](body T) (reply, error)      { return reply{http.StatusOK, body}, nil }
func created[T any](body T) (reply, error) { return reply{http.StatusCreated, body}, nil }

// refusal is GitHub saying no.
type refusal struct {
	status  int
	message string
	docs    string // the part of the REST manual that explains it
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return refuse(http.StatusUnprocessableEntity, "Validation Failed: "+format, args...)
}

func failure(err error) reply {
	r, refused := errors.AsType[*refusal](err)
	if !refused {
		r = &refusal{status: http.StatusInternalServerError, message: err.Error()}
	}
	return reply{r.status, errorJSON{r.message, "https://docs.github.com/rest" + r.docs, strconv.Itoa(r.status)}}
}

// Exchange is a REST call and its reply.
type Exchange struct {
	Route       string            // empty if no route matched
	Params      map[string]string // of the path; a repository asked for by id has its owner and name here too
	Request     *http.Request
	RequestBody []byte
	Status      int
	Header      http.Header
	Body        []byte
}

func (s *Server) serveREST(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	c := &call{s: s, req: req, body: body, header: http.Header{}}
	c.identify()
	s.shape(w, c, Request{Route: c.route.pattern, Body: string(body)}, c.respond)
}

// identify finds the call's route, repository and caller.
func (c *call) identify() {
	defer c.s.lock()()
	c.who, c.authErr = c.s.authenticate(c.req)
	path := strings.TrimPrefix(c.req.URL.EscapedPath(), apiRoot)
	if rest, byID := strings.CutPrefix(path, "/repositories/"); byID {
		id, _, _ := strings.Cut(rest, "/")
		name := "-/-"
		if r := c.s.repos[number(id)]; r != nil {
			name = r.fullName()
		}
		path = "/repos/" + name + strings.TrimPrefix(rest, id)
	}
	for _, r := range c.s.routes {
		if params, found := match(r.pattern, c.req.Method+" "+path); found {
			c.route, c.params = r, params
			break
		}
	}
	if c.route.handle == nil {
		c.s.unknown = append(c.s.unknown, c.req.Method+" "+c.req.URL.Path)
	}
	name := c.params["owner"] + "/" + c.params["repo"]
	if c.repo = c.s.names[strings.ToLower(name)]; c.repo != nil && !strings.EqualFold(name, c.repo.fullName()) {
		to := *c.req.URL
		to.Path = strings.Replace(to.Path, "/repos/"+name, fmt.Sprint("/repositories/", c.repo.id), 1)
		c.movedTo = c.s.URL + to.RequestURI()
	}
}

// UnknownRoutes returns the requests that matched no route, as "METHOD /path".
func (s *Server) UnknownRoutes() []string {
	defer s.lock()()
	return slices.Clone(s.unknown)
}

func match(pattern, request string) (map[string]string, bool) {
	want := strings.Split(pattern, "/")
	got := strings.Split(request, "/")
	if strings.HasSuffix(pattern, "{ref}") || strings.HasSuffix(pattern, "{path}") {
		got = strings.SplitN(request, "/", len(want))
	}
	if len(got) != len(want) {
		return nil, false
	}
	params := map[string]string{}
	for i, segment := range want {
		value, err := url.PathUnescape(got[i])
		if name, open := strings.CutPrefix(segment, "{"); open && err == nil && value != "" {
			params[strings.TrimSuffix(name, "}")] = value
		} else if segment != got[i] {
			return nil, false
		}
	}
	return params, true
}

func (c *call) respond(w http.ResponseWriter) {
	result, err := c.run()
	if err != nil {
		result = failure(err)
	}
	var body []byte
	if result.body != nil {
		body = encode(result.body)
		c.header.Set("Content-Type", "application/json; charset=utf-8")
	}
	if c.req.Method == http.MethodGet && result.status == http.StatusOK {
		tag := c.etag(body)
		c.header.Set("ETag", tag)
		c.header.Set("Cache-Control", "private, max-age=60, s-maxage=60")
		if c.req.Header.Get("If-None-Match") == tag {
			result.status, body = http.StatusNotModified, nil
			c.refund()
		}
	}
	if observe := c.s.options.OnExchange; observe != nil {
		observe(Exchange{c.route.pattern, c.params, c.req, c.body, result.status, c.header, body})
	}
	send(w, result.status, c.header, body)
}

// etag is good for one token only. Where a reply has pushed_at it changes with
// every push, though a test makes several in the one second that the field shows.
func (c *call) etag(body []byte) string {
	sum := sha256.New()
	sum.Write(body)
	sum.Write([]byte(c.req.Header.Get("Authorization")))
	if c.repo != nil && bytes.Contains(body, []byte(`"pushed_at":`)) {
		defer c.s.lock()()
		fmt.Fprint(sum, c.repo.lastPush().id)
	}
	return fmt.Sprintf(`W/"%x"`, sum.Sum(nil))
}

func (c *call) run() (reply, error) {
	defer c.s.lock()()
	switch {
	case c.req.UserAgent() == "":
		return reply{}, refuse(http.StatusForbidden, "Requests must have a User-Agent header")
	case c.authErr != nil:
		return reply{}, c.authErr
	}
	if err := c.charge(1); err != nil {
		return reply{}, err
	}
	if c.route.handle == nil || c.repo == nil && strings.Contains(c.route.pattern, repoPath) {
		return reply{}, errNotFound
	}
	if err := authorize(c.who, c.route.access, c.repo); err != nil {
		return reply{}, err
	}
	if c.movedTo != "" {
		c.header.Set("Location", c.movedTo)
		if c.req.Method == http.MethodGet {
			return reply{}, refuse(http.StatusMovedPermanently, "Moved Permanently")
		}
		return reply{}, refuse(http.StatusTemporaryRedirect, "Moved Permanently")
	}
	if c.repo != nil && c.repo.archived && c.req.Method != http.MethodGet {
		return reply{}, refuse(http.StatusForbidden, "Repository was archived so is read-only.")
	}
	return c.route.handle(c)
}

func send(w http.ResponseWriter, status int, header http.Header, body []byte) {
	for name, values := range header {
		w.Header()[name] = values
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a caller that hung up needs no answer
}

// encode panics on an error, which only a mistake in this package's types can cause.
func encode[T any](value T) []byte {
	body, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return body
}

func decode[T any](c *call) (T, error) {
	var value T
	if json.Unmarshal(c.body, &value) != nil {
		return value, refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	return value, nil
}

// number reads an id. What isn't one is 0, which nothing has.
func number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0
	}
	return n
}

func (c *call) query(name string) string { return c.req.URL.Query().Get(name) }

// page renders the page of items that the call asks for, and links the others.
func page[T, J any](c *call, items []T, render func(T) J) []J {
	size, at := int(min(number(c.query("per_page")), 100)), int(max(number(c.query("page")), 1))
	if size < 1 {
		size = 30
	}
	last := max((len(items)+size-1)/size, 1)
	var links []string
	link := func(to int, rel string) {
		query := c.req.URL.Query()
		query.Set("page", strconv.Itoa(to))
		links = append(links, fmt.Sprintf("<%s%s?%s>; rel=%q", c.s.URL, c.req.URL.EscapedPath(), query.Encode(), rel))
	}
	if at < last {
		link(at+1, "next")
		link(last, "last")
	}
	if at > 1 {
		link(at-1, "prev")
		link(1, "first")
	}
	if links != nil {
		c.header.Set("Link", strings.Join(links, ", "))
	}
	rendered := []J{}
	if at <= last {
		for _, item := range items[(at-1)*size : min(at*size, len(items))] {
			rendered = append(rendered, render(item))
		}
	}
	return rendered
}
