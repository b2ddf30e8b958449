package adapter

import (
	"time"

	"humangate/forge"
)

// Submitted returns a comment on a diff line as others first saw it, if it was
// drafted before its review was submitted at that time.
func Submitted(c forge.Comment, at time.Time) forge.Comment {
	if at.After(c.Created) {
		c.Created, c.Edited = at.UTC(), c.Updated.After(at)
	}
	return c
}
