package live

import (
	"errors"

	"humangate/forge"
)

// Refused reports whether the forge has said no, which lasts until someone changes
// something there. Unlike an outage, it is not worth asking about every minute.
func Refused(err error) bool {
	return errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrForbidden) || errors.Is(err, forge.ErrRefused)
}
