package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// Client is a JSON API under one set of credentials, for what no SDK covers.
type Client struct {
	Root      string            // ends in no slash
	Token     string            // may be empty
	Transport http.RoundTripper // a [Transport], or something that signs requests for one
}

// Client returns a client under a rate limit of its own.
func (w *Wire) Client(root, token string) Client { return Client{root, token, w.Transport()} }

// Do sends in and decodes the reply into out, both as JSON. Either may be nil.
// Every call but a GET is made [Once]. The header is nil unless the forge
// reported success, so with an error it means that the reply can't be decoded.
func (c Client) Do(ctx context.Context, method, path string, in, out any) (http.Header, error) {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return nil, err
		}
	}
	if method != http.MethodGet {
		ctx = Once(ctx)
	}
	req, err := http.NewRequestWithContext(ctx, method, c.Root+path, &body)
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"humangate"}}
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	resp, err := c.Transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if out == nil || resp.StatusCode == http.StatusNoContent && method != http.MethodGet {
		return resp.Header, nil
	}
	return resp.Header, json.NewDecoder(resp.Body).Decode(out)
}

// Get reads one value.
func Get[T any](ctx context.Context, c Client, path string) (value T, header http.Header, err error) {
	header, err = c.Do(ctx, http.MethodGet, path, nil, &value)
	return value, header, err
}

// Whole is the fields of a reply that its reader knows, with the JSON that they
// came from, so that it can be passed on with none dropped.
type Whole[T any] struct {
	Value T
	JSON  json.RawMessage
}

// UnmarshalJSON fills Value, and keeps the text.
func (w *Whole[T]) UnmarshalJSON(text []byte) error {
	w.JSON = bytes.Clone(text)
	return json.Unmarshal(text, &w.Value)
}

// MarshalJSON returns the text that was read.
func (w Whole[T]) MarshalJSON() ([]byte, error) { return w.JSON, nil }

const maxPages = 1000

// ErrEndless is the failure of a list that never seems to end.
var ErrEndless = fmt.Errorf("the list has more than %d pages", maxPages)

// Pages returns a whole list or an error, never a part. It calls read for page
// 1, 2 and so on, for as long as that says that there may be more.
func Pages[T any](read func(page int) (items []T, more bool, err error)) ([]T, error) {
	var all []T
	for page := 1; page <= maxPages; page++ {
		items, more, err := read(page)
		if err != nil {
			return nil, err
		}
		if all = append(all, items...); !more {
			return all, nil
		}
	}
	return nil, ErrEndless
}

// Direct returns an HTTP client that follows no redirect and adds no retries,
// for a caller that reads a failing reply itself. A timeout of 0 is none.
func Direct(timeout time.Duration) *http.Client {
	return &http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}
