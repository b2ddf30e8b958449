package cli

import "os"

// DropTypeAhead forgets what has been typed and not yet read, also a line that
// is not finished, so that it can't answer a question that nobody has seen.
func (t *Terminal) DropTypeAhead() error {
	t.answers.Reset(t.In)
	if !IsTerminal(t.In) {
		return nil
	}
	return flushInput(int(t.In.(*os.File).Fd()))
}
