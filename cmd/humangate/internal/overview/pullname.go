package overview

import (
	"fmt"
	"strconv"
	"strings"

	"humangate/cmd/humangate/internal/pull"
)

// PullName is a flag that names a pull request: as N, or as OWNER/NAME#N.
type PullName struct {
	repo   string // empty if it is only a number
	number int
}

// UnmarshalText reads a flag.
func (p *PullName) UnmarshalText(flag []byte) error {
	name, digits, marked := strings.Cut(strings.TrimSpace(string(flag)), "#")
	if !marked {
		name, digits = "", name
	}
	repo, named := pull.ParseRepo(name)
	number, err := strconv.ParseInt(digits, 10, 31)
	if err != nil || number < 1 || name != "" && !named {
		return fmt.Errorf("%q is neither OWNER/NAME#N nor a whole number from 1 to a billion", flag)
	}
	if *p = (PullName{number: int(number)}); named {
		p.repo = repo.FullName()
	}
	return nil
}
