package review

import (
	"cmp"
	"context"
	"errors"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/marks"
	"humangate/cmd/humangate/internal/pull"
	"humangate/gate"
	"humangate/internal/reading"
)

// readMarks is the user's marks in one repository. A change goes to all that share them.
// The zero value has none. Whatever goes wrong with them costs a note, and never the review.
type readMarks struct {
	term  *cli.Terminal
	files []marks.File // none if it is not known whose they are
	read  map[reading.Mark]bool
}

func openMarks(ctx context.Context, term *cli.Terminal, r *pull.Request) readMarks {
	m := readMarks{term: term, read: map[reading.Mark]bool{}}
	reader, err := r.Reader(ctx)
	if err != nil {
		term.Notef("Your read marks can't be used this time: %v", err)
		return m
	}
	m.files = []marks.File{marks.In(marks.Folder(), reader)}
	kept, err := m.files[0].Read()
	if errors.Is(err, marks.ErrDamaged) {
		term.Notef("Some of your read marks are lost, since %v. The next mark mends it.", err)
	} else if err != nil {
		term.Notef("Your read marks can't be read: %v", err)
	}
	for _, mark := range kept {
		m.read[mark] = true
	}
	return m
}

func (m readMarks) has(f gate.File) bool { return m.read[reading.MarkOf(f)] }

// set marks files as read or unread, and reports whether that outlasts the command.
func (m readMarks) set(files []gate.File, read bool) (kept bool) {
	if len(files) == 0 {
		return true
	}
	changed := lo.Map(files, func(f gate.File, _ int) reading.Mark { return reading.MarkOf(f) })
	for _, mark := range changed {
		m.read[mark] = read
	}
	var err error
	if len(m.files) == 0 {
		err = errors.New("it is not known whose they are")
	}
	for _, file := range m.files {
		err = cmp.Or(err, lo.Ternary(read, file.Add, file.Remove)(changed))
	}
	if err != nil {
		m.term.Notef("The change to your read marks is not saved: %v", err)
	}
	return err == nil
}
