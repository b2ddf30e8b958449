package records

// Wish is a pull request whose `/merge when green` waits only for the forge.
type Wish struct {
	Number int    `json:"number"`
	Head   string `json:"head"`
}

// Wishes lists, by number, the pull requests that another check's status may get merged.
func Wishes(r RepoID) List[Wish] { return List[Wish]("wishes/" + r.String()) }

// Wishing is how the tries for a `/merge when green` have gone. It is zero unless
// the pull request is in [Wishes].
type Wishing struct {
	Input   string  `json:"input"` // names the wish
	Head    string  `json:"head"`
	Tries   Merging `json:"tries,omitzero"`    // since the forge last said only that a check is missing
	Refusal string  `json:"refusal,omitempty"` // why it is given up, which the next decision takes in
}
