package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/xhit/go-str2duration/v2"
)

// Positive is a flag's whole number of 1 or more. It is 0 if the flag is not given.
type Positive int

// Decode reads the number for kong.
func (p *Positive) Decode(ctx *kong.DecodeContext) error {
	var text string
	if err := ctx.Scan.PopValueInto("number", &text); err != nil {
		return err
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 31)
	if err != nil || n < 1 {
		return fmt.Errorf("%q is not a whole number from 1 to a billion", text)
	}
	*p = Positive(n)
	return nil
}

// Timeout is a flag's length of time, such as 90s or 2d. It is 0 if the flag is not given.
type Timeout time.Duration

// Decode reads the time for kong.
func (t *Timeout) Decode(ctx *kong.DecodeContext) error {
	var text string
	if err := ctx.Scan.PopValueInto("duration", &text); err != nil {
		return err
	}
	d, err := str2duration.ParseDuration(strings.ToLower(strings.TrimSpace(text)))
	if err != nil || d <= 0 {
		return fmt.Errorf("%q is not a length of time above zero, such as 30s, 10m, 2h or 1d", text)
	}
	*t = Timeout(d)
	return nil
}

// Prose is a flag's text. It may begin with a dash, as a list does, unless it could be a flag itself.
type Prose string

// Decode reads the text for kong.
func (p *Prose) Decode(ctx *kong.DecodeContext) error {
	if text, ok := ctx.Scan.Peek().Value.(string); ok && strings.HasPrefix(text, "- ") {
		ctx.Scan.Pop()
		*p = Prose(text)
		return nil
	}
	token, err := ctx.Scan.PopValue("string")
	*p = Prose(token.String())
	return err
}
