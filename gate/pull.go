package gate

import "time"

// Pull is a pull request as its forge has it. It leaves out the title and the
// description: the author supplies no evidence.
type Pull struct {
	Number int    `json:"number"`
	Author Person `json:"author"`
	Head   string `json:"head"`           // the commit id
	From   string `json:"from"`           // the bare name of the source branch
	Fork   string `json:"fork,omitempty"` // owner/name of the source repository, if it is another
	Target string `json:"target"`         // the bare branch name; for a layer of a native stack, the trunk
	Draft  bool   `json:"draft,omitempty"`
	Closed bool   `json:"closed,omitempty"` // merged or not
	Merged bool   `json:"merged,omitempty"`

	ClosedAt time.Time `json:"-"` // by the forge's clock, in whole seconds; zero while it is open
}

// Signal is the state of a commit status, by the name that both forges use.
type Signal string

// The signals. Only Success lets a merge through.
const (
	Success Signal = "success"
	Pending Signal = "pending"
	Failure Signal = "failure"
	Error   Signal = "error"
)

// Status is a commit status.
type Status struct {
	Signal      Signal `json:"signal"`
	Description string `json:"description"` // at most 140 characters, all in the BMP
	URL         string `json:"url,omitempty"`
}
