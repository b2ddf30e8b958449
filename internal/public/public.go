// Package public marks the words of an error that a pull request may show.
//
// The rest of an error's text is for the log. It can hold paths, addresses, times
// and whatever a server said, which are not for everyone to read, and which would
// make each try of a failing job post another status. So these words must be the
// same whenever the same thing fails. Wrap them with %w, as in
//
//	fmt.Errorf("%w: %w", public.Step("posting the card"), err)
package public

// Step says what was being done.
type Step string

func (s Step) Error() string { return string(s) }

// Cause says what went wrong.
type Cause string

func (c Cause) Error() string { return string(c) }
