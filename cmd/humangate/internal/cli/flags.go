package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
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
