package records

import (
	"bytes"
	"compress/flate"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// format is the version of what this release writes.
const format = 2

// packFrom is the length of JSON from which any value is compressed. Most shorter ones are soon replaced.
const packFrom = 1024

// Why a stored value can't be read.
var (
	ErrLaterFormat = errors.New("run a later release")
	ErrDamaged     = errors.New("damaged in the store")
)

// envelope is a value as it is stored. It is JSON even when it is compressed, so
// that every release can tell a format that it doesn't know from damage.
type envelope struct {
	Format int             `json:"v"`
	Data   json.RawMessage `json:"data,omitempty"`
	Packed []byte          `json:"z,omitempty"` // in place of Data, by DEFLATE
}

// dictionary has the words that most values share, so that short ones shrink too.
// It is part of format 2: with one byte changed, stored values can't be read.
//
//go:embed format2.dictionary
var dictionary []byte

// An encoder takes most of a megabyte, which an idle bot should not keep.
var (
	encoders = sync.Pool{New: func() any {
		w, _ := flate.NewWriterDict(nil, 4, dictionary) // the level is valid
		return w
	}}
	decoders = sync.Pool{New: func() any { return flate.NewReader(bytes.NewReader(nil)) }}
)

func marshal[T any](value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Errorf("a %T can't be stored: %w", value, err)) // a fault in its type, not in its data
	}
	return text
}

func encode[T any](value T) []byte { return wrap(marshal(value)) }

// wrap puts JSON into an envelope, and compresses it if it is long.
func wrap(text []byte) []byte {
	switch {
	case len(text) >= packFrom:
		return pack(text)
	case string(text) == "{}":
		return fmt.Appendf(nil, `{"v":%d}`, format)
	}
	return fmt.Appendf(nil, `{"v":%d,"data":%s}`, format, text)
}

// pack puts JSON into an envelope, compressed.
func pack(text []byte) []byte {
	var packed bytes.Buffer
	w := encoders.Get().(*flate.Writer)
	defer encoders.Put(w)
	w.Reset(&packed)
	_, _ = w.Write(text) // a buffer takes everything
	_ = w.Close()
	return marshal(envelope{Format: format, Packed: packed.Bytes()})
}

func unpack(packed []byte) ([]byte, error) {
	r := decoders.Get().(io.Reader)
	defer decoders.Put(r)
	if err := r.(flate.Resetter).Reset(bytes.NewReader(packed), dictionary); err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// isOld reports whether a stored value is in format 1, whose envelopes all start alike.
func isOld(raw []byte) bool { return bytes.HasPrefix(raw, []byte(`{"v":1,`)) }

func damaged(name string, cause error) error {
	return fmt.Errorf("%s is %w: %w", name, ErrDamaged, cause)
}

// decode returns a stored value, and its JSON.
func decode[T any](name string, raw []byte) (value T, text []byte, err error) {
	var e envelope
	switch err = json.Unmarshal(raw, &e); {
	case e.Format > format:
		return value, nil, fmt.Errorf("%s is stored in format %d, and this release reads up to %d; %w", name, e.Format, format, ErrLaterFormat)
	case err != nil:
	case e.Format < 1:
		err = errors.New("it has no format version")
	case e.Packed != nil:
		text, err = unpack(e.Packed)
	case e.Data != nil:
		text = e.Data
	default:
		text = []byte("{}")
	}
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	if err != nil {
		var none T
		return none, nil, damaged(name, err)
	}
	return value, text, nil
}
