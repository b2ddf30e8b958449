package github

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	sdk "github.com/google/go-github/v66/github"
	"github.com/jellydator/ttlcache/v3"

	"humangate/forge/internal/payload"
	"humangate/internal/rest"
)

// pageSize is the most that GitHub gives.
const pageSize = 100

// list reads every page.
func list[T any](get func(sdk.ListOptions) ([]T, *sdk.Response, error)) ([]T, error) {
	return rest.Pages(func(page int) ([]T, bool, error) {
		items, resp, err := get(sdk.ListOptions{Page: page, PerPage: pageSize})
		return items, err == nil && resp.NextPage != 0, err
	})
}

// get decodes a reply into a type of ours, where go-github's drops a field or
// is many times larger. With an etag, the answer may be 304 and the zero value.
func get[T any](ctx context.Context, s *session, path, etag string) (T, *sdk.Response, error) {
	var reply T
	req, err := s.NewRequest(http.MethodGet, path, nil)
	if err != nil {
		return reply, nil, err
	}
	if etag != "" {
		req.Header.Set("If-None-Match", etag)
	}
	resp, err := s.do(ctx, req, &reply)
	if etag != "" && resp != nil && resp.StatusCode == http.StatusNotModified {
		err = nil
	}
	return reply, resp, err
}

// write sends a write, and decodes its reply into a type of ours, or with nil not at all.
// go-github's own methods would decode all that it repeats, a whole card for one.
func (s *session) write(ctx context.Context, method, path string, body, reply any) error {
	req, err := s.NewRequest(method, path, body)
	if err == nil {
		_, err = s.do(ctx, req, reply)
	}
	return err
}

// do is go-github's Do, but for the decoder, which would copy a reply several times as its buffer grows.
func (s *session) do(ctx context.Context, req *http.Request, reply any) (*sdk.Response, error) {
	if reply == nil {
		return s.Do(ctx, req, nil)
	}
	var body bytes.Buffer
	resp, err := s.Do(ctx, req, &body)
	if err == nil && body.Len() > 0 {
		err = payload.Decode(body.Bytes(), reply)
	}
	return resp, err
}

// memory holds the latest answers of one kind, and forgets the least used.
// GitHub is still asked each time, with the answer's ETag: a 304 costs no quota.
type memory[V any] struct {
	answers *ttlcache.Cache[question, answer[V]]
	budget  int
}

// question is the key of an answer in a memory.
type question struct {
	path  string
	about string // what was picked from the reply, if not all of it
}

type answer[V any] struct {
	value V
	more  bool // there is a next page
	etag  string
	size  int
}

// entryOverhead is about what an entry's structs and the cache's links take.
const entryOverhead = 512

func newMemory[V any](budget int) *memory[V] {
	cost := func(item ttlcache.CostItem[question, answer[V]]) uint64 { return uint64(item.Value.size) }
	return &memory[V]{answers: ttlcache.New(ttlcache.WithMaxCost(uint64(budget), cost)), budget: budget}
}

// recall makes a conditional request. convert turns a new reply into the value
// to keep, and says how many bytes of text that holds.
func recall[Reply, V any](ctx context.Context, s *session, m *memory[V], q question, convert func(Reply) (V, int, error)) (answer[V], error) {
	var last answer[V]
	if item := m.answers.Get(q); item != nil {
		last = item.Value()
	}
	reply, resp, err := get[Reply](ctx, s, q.path, last.etag)
	if err != nil {
		return answer[V]{}, err
	}
	if resp.StatusCode == http.StatusNotModified {
		return last, nil
	}
	value, size, err := convert(reply)
	if err != nil {
		return answer[V]{}, err
	}
	fresh := answer[V]{value: value, more: resp.NextPage != 0, etag: resp.Header.Get("ETag")}
	fresh.size = entryOverhead + len(q.path) + len(q.about) + len(fresh.etag) + size
	if fresh.etag != "" && fresh.size <= m.budget/4 { // one huge thread doesn't push out all the rest
		m.answers.Set(q, fresh, ttlcache.NoTTL)
	}
	return fresh, nil
}

// recallAll is recall for every page of a list. convert must keep every item.
// path ends where the page's own parameters go.
func recallAll[Reply, V any](ctx context.Context, s *session, m *memory[[]V], path string, convert func(Reply) ([]V, int, error)) ([]V, error) {
	return rest.Pages(func(page int) ([]V, bool, error) {
		got, err := recall(ctx, s, m, question{path: fmt.Sprintf("%sper_page=%d&page=%d", path, pageSize, page)}, convert)
		// A full page stays unchanged when a new one begins after it.
		return got.value, got.more || len(got.value) >= pageSize, err
	})
}
