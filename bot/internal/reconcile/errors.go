package reconcile

// An error's type says which step failed. It carries what the steps before had
// returned, which is all that dealing with the failure may rest on.
type (
	loadError    struct{ cause }
	gatherError  struct{ undecided }
	decideError  struct{ undecided }
	saveError    struct{ undecided }
	publishError struct {
		cause
		stored *decision
	}

	// commentError is inside a publishError when the status is out, and the card or an answer is not.
	commentError struct{ cause }
)

// undecided is a failure before the decision is known to be stored.
type undecided struct {
	cause
	snap  *snapshot
	facts *facts // as far as they were gathered
}

// cause adds nothing to an error's text.
type cause struct{ error }

func (c cause) Unwrap() error { return c.error }
