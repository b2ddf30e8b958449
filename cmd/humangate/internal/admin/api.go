package admin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"humangate/cmd/humangate/internal/operator"
	"humangate/config"
)

const (
	maxReply = 32 << 20
	maxPages = 1000
)

// api is a forge's REST API under one set of credentials. The forges' own
// clients won't do here: they drop the fields of a protection that they don't
// know, or fail on them, and setup must keep every one.
type api struct {
	root      string
	token     config.Secret
	transport http.RoundTripper // nil is the default
	heard     func(http.Header) // if set, is given each reply's header
}

// apiError is a reply that is no success.
type apiError struct {
	status        int
	request, said string
}

func (e *apiError) Error() string {
	return fmt.Sprintf("the forge answers %s with %d: %.300s", e.request, e.status, e.said)
}

// status returns the code of the reply that err stands for, or 0.
func status(err error) int {
	if e, ok := errors.AsType[*apiError](err); ok {
		return e.status
	}
	return 0
}

// Refused reports whether the forge turned a request down for want of rights, so that it had no effect.
func Refused(err error) bool {
	return status(err) == http.StatusUnauthorized || status(err) == http.StatusForbidden
}

// unlessGone is for removing what may not be there.
func unlessGone(err error) error {
	if status(err) == http.StatusNotFound {
		return nil
	}
	return err
}

// stayHome follows only a read, which a redirect can't turn into something
// else, and only where the credentials may go.
func stayHome(next *http.Request, via []*http.Request) error {
	if first := via[0]; first.Method != http.MethodGet || origin(next.URL) != origin(first.URL) || len(via) > 5 {
		return http.ErrUseLastResponse
	}
	return nil
}

// call sends in and decodes the reply into out, both as JSON. Either may be nil.
func (a api) call(ctx context.Context, method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, a.root+path, &body)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"humangate"}}
	if a.token.IsSet() {
		request.Header.Set("Authorization", "Bearer "+a.token.Reveal())
	}
	response, err := (&http.Client{Transport: a.transport, Timeout: operator.Patience, CheckRedirect: stayHome}).Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the forge at %s doesn't answer: %w", request.URL.Host, failed.Err)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if a.heard != nil {
		a.heard(response.Header)
	}
	route, _, _ := strings.Cut(method+" "+path, "?")
	reply := json.NewDecoder(io.LimitReader(response.Body, maxReply))
	if response.StatusCode >= http.StatusMultipleChoices {
		var refusal struct{ Message string }
		_ = reply.Decode(&refusal) // a proxy's page has no message
		return &apiError{response.StatusCode, route, cmp.Or(refusal.Message, http.StatusText(response.StatusCode))}
	}
	if out == nil || response.StatusCode == http.StatusNoContent {
		return nil
	}
	if err := reply.Decode(out); err != nil {
		return fmt.Errorf("the forge's answer to %s can't be read: %w", route, err)
	}
	return nil
}

// send returns a step's function that makes one call.
func (a api) send(method, path string, in any) func(context.Context) error {
	return func(ctx context.Context) error { return a.call(ctx, method, path, in, nil) }
}

// remove returns a step's function that deletes something, if it is there.
func (a api) remove(path string) func(context.Context) error {
	return func(ctx context.Context) error { return unlessGone(a.call(ctx, http.MethodDelete, path, nil, nil)) }
}

func get[T any](ctx context.Context, a api, path string) (value T, err error) {
	err = a.call(ctx, http.MethodGet, path, nil, &value)
	return value, err
}

// pages reads a whole list. query is what asks for the largest page. Only an
// empty page ends it, since a server may have a lower cap.
func pages[T any](ctx context.Context, a api, path, query string) ([]T, error) {
	var all []T
	for n := 1; n <= maxPages; n++ {
		page, err := get[[]T](ctx, a, fmt.Sprintf("%s?%s&page=%d", path, query, n))
		if err != nil || len(page) == 0 {
			return all, err
		}
		all = append(all, page...)
	}
	return nil, fmt.Errorf("the forge's list at %s has over %d pages", path, maxPages)
}

func escape(segment string) string { return url.PathEscape(segment) }

// object is a forge's JSON with every field kept, known or not.
type object map[string]json.RawMessage

// overlay returns raw with the fields that patch writes in place of its own.
func overlay[T any](raw json.RawMessage, patch T) (object, error) {
	merged := object{}
	text, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	return merged, errors.Join(json.Unmarshal(raw, &merged), json.Unmarshal(text, &merged))
}

// kept is a T together with the JSON that it was read from.
type kept[T any] struct {
	is  T
	raw json.RawMessage
}

func (k *kept[T]) UnmarshalJSON(data []byte) error {
	k.raw = bytes.Clone(data)
	return json.Unmarshal(data, &k.is)
}
