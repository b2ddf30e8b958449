package config

import (
	"fmt"
	"io"
	"strings"

	"github.com/samber/lo"
)

// Secret is a setting that no format verb, log handler or encoder shows. The
// zero value is not set.
type Secret struct {
	// A pointer, because fmt prints an unexported field without asking its methods.
	value *string
}

// NewSecret wraps text, less the space around it.
func NewSecret(text string) Secret {
	if text = strings.TrimSpace(text); text == "" {
		return Secret{}
	}
	return Secret{&text}
}

// Reveal returns the value, or "" if there is none.
func (s Secret) Reveal() string { return lo.FromPtr(s.value) }

// IsSet reports whether there is a value.
func (s Secret) IsSet() bool { return s.value != nil }

// String says only whether there is a value.
func (s Secret) String() string {
	if s.IsSet() {
		return "[secret]"
	}
	return ""
}

// Format prints String, whatever the verb.
func (s Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, s.String()) }

// MarshalText returns String.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText is NewSecret.
func (s *Secret) UnmarshalText(text []byte) error {
	*s = NewSecret(string(text))
	return nil
}
