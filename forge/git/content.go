package git

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"humangate/gate"
)

const (
	sampleBytes = 8000    // git takes a blob for binary if there is a NUL among so many of its first bytes
	maxPointer  = 1024    // Git LFS looks no further for a pointer
	maxDecoded  = 8 << 20 // a blob is held in memory to be decoded
)

// content is what a blob holds. The zero value is plain text.
type content struct {
	binary  bool // as git has it
	opaque  bool // it is binary, and doesn't read as text either
	form    gate.Form
	decoded string // the id of its text in UTF-8, if it has another encoding
}

// contentOf goes by a blob's first sampleBytes, and decodes nothing. The bytes are
// tried first: a shell runs a script behind a byte order mark, which decoding would garble.
func contentOf(sample string) content {
	c := content{binary: strings.Contains(sample, "\x00")}
	c.form.Size, c.form.LFS = pointerSize([]byte(sample[:min(len(sample), maxPointer)]))
	c.opaque = c.binary && !c.form.LFS && !readsAsText([]byte(sample))
	return c
}

// contents is what blobs hold, by id.
type contents map[string]content

// haveText reports whether either version reads as text. One is enough, or
// adding junk to a script would hide what else was done to it.
func (c contents) haveText(p pair) bool {
	text := func(e entry) bool { return e.mode != modeAbsent && !c[e.id].opaque }
	return text(p.before) || text(p.after)
}

// describe adds to a pair's lines what its versions hold.
func (c contents) describe(p pair, l *gate.Lines) {
	before, after := c[p.before.id], c[p.after.id]
	l.Old, l.New = before.form, after.form
	l.Binary = before.binary || after.binary
	l.TurnedBinary = p.before.mode != modeAbsent && !before.binary && after.binary
}

// survey finds out what blobs hold, one at a time, and puts the text of those that need decoding into b.
func (r *Repo) survey(ctx context.Context, b *sandbox, ids []string) (contents, error) {
	found, buffer := contents{}, make([]byte, sampleBytes)
	return found, r.eachBlob(ctx, ids, maxBlobBytes, func(id string, size int64, blob io.Reader) error {
		sample := buffer[:min(size, sampleBytes)]
		if _, err := io.ReadFull(blob, sample); err != nil {
			return unexpected(err)
		}
		c := contentOf(string(sample))
		if found[id] = c; !c.opaque || size > maxDecoded {
			return nil
		}
		if e, ok := wideEncodingOf(sample); ok {
			text, err := io.ReadAll(e.NewDecoder().Reader(io.MultiReader(bytes.NewReader(sample), blob)))
			if err != nil {
				return err
			}
			if c.decoded, err = b.put(kindBlob, text); err != nil {
				return err
			}
			c.opaque, c.form.Encoding = false, e.name
			found[id] = c
		}
		return nil
	})
}

var pointerVersions = []string{"https://git-lfs.github.com/spec/v1", "https://hawser.github.com/spec/v1", "http://git-media.io/v/2"}

// pointerSize returns the size that a Git LFS pointer gives for its content, if
// a blob starts with one. It takes more than the format allows, as clients do.
func pointerSize(start []byte) (size int64, ok bool) {
	versioned := false
	for line := range strings.Lines(string(start[:min(len(start), maxPointer)])) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case key == "", strings.HasPrefix(key, "ext-"): // an extension's line may stand anywhere, and hold anything
		case key == "version" && slices.Contains(pointerVersions, value):
			versioned = true
		case !versioned:
			return 0, false
		case key == "size":
			if n, err := strconv.ParseInt(value, 10, 64); err == nil && n >= 0 {
				return n, true
			}
		}
	}
	return 0, false
}

// readsAsText reports whether a sample is a script, or has few bytes that text
// would not. A run of NULs counts as one, so that padding hides nothing.
func readsAsText(sample []byte) bool {
	if bytes.HasPrefix(sample, []byte("#!")) {
		return true
	}
	plain, odd, last := 0, 0, ' '
	for _, r := range string(sample) {
		switch {
		case unicode.IsSpace(r), r == 0 && last == 0:
		case r == utf8.RuneError || unicode.IsControl(r):
			odd++
		default:
			plain++
		}
		last = r
	}
	return plain > 0 && odd <= 1+plain/10
}

// wideEncoding is an encoding whose text has NUL bytes.
type wideEncoding struct {
	encoding.Encoding
	name, mark string
}

// UTF-32LE comes first, since its byte order mark starts with that of UTF-16LE.
var wideEncodings = []wideEncoding{
	{utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), "UTF-32LE", "\xff\xfe\x00\x00"},
	{utf32.UTF32(utf32.BigEndian, utf32.UseBOM), "UTF-32BE", "\x00\x00\xfe\xff"},
	{utf.UTF16(utf.LittleEndian, utf.UseBOM), "UTF-16LE", "\xff\xfe"},
	{utf.UTF16(utf.BigEndian, utf.UseBOM), "UTF-16BE", "\xfe\xff"},
}

// wideEncodingOf finds the encoding in which a binary sample reads as text. Almost
// any bytes decode to some letters, so without a byte order mark most must be ASCII.
func wideEncodingOf(sample []byte) (wideEncoding, bool) {
	candidates := wideEncodings
	marked := slices.IndexFunc(candidates, func(e wideEncoding) bool { return bytes.HasPrefix(sample, []byte(e.mark)) })
	if marked >= 0 {
		candidates = candidates[marked : marked+1]
	}
	for _, e := range candidates {
		text, err := e.NewDecoder().Bytes(sample)
		ascii := 0
		for _, c := range text {
			if c < utf8.RuneSelf {
				ascii++
			}
		}
		if err == nil && (marked >= 0 || 2*ascii > utf8.RuneCount(text)) && readsAsText(text) {
			return e, true
		}
	}
	return wideEncoding{}, false
}
