package records

import "time"

// Confirmed names when a site last said that a tag points to a commit. pin is
// the address of the action's repository, the tag and the commit. It is kept for
// each repository that asks, since their tokens may see different things.
func Confirmed(r RepoID, pin string) Key[time.Time] {
	return Key[time.Time]("pin/" + r.String() + "/" + pin)
}
