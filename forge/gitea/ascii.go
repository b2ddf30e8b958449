package gitea

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"unicode/utf16"
	"unicode/utf8"
)

// asciiJSON sends JSON with all that is not ASCII as \u escapes. Gitea 1.25
// garbles a character whose bytes it gets in two reads, and a card that came
// back altered would look tampered with.
type asciiJSON struct{ next http.RoundTripper }

func (t asciiJSON) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body == nil || req.Body == http.NoBody {
		return t.next.RoundTrip(req)
	}
	text, err := io.ReadAll(req.Body) // every body that the adapter sends is JSON
	if err := errors.Join(err, req.Body.Close()); err != nil {
		return nil, err
	}
	var body []byte
	for _, unit := range utf16.Encode(bytes.Runes(text)) {
		if unit < utf8.RuneSelf {
			body = append(body, byte(unit))
		} else {
			body = fmt.Appendf(body, `\u%04x`, unit)
		}
	}
	req = req.Clone(req.Context())
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return t.next.RoundTrip(req)
}
