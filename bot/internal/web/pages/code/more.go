package code

import (
	"errors"
	"fmt"
	"html/template"
	"iter"
	"strings"

	"humangate/gate"
	"humangate/internal/reading"
)

// margin is how many lines a page of opened lines has on either side of them, to show where they are.
const margin = 10

// Reasons why lines can't be opened.
var (
	ErrNoSuchLines = errors.New("the file's diff has no such lines")
	ErrNoText      = errors.New("the file's text doesn't fit its diff")
)

// Source is a file with all that it takes to open its lines.
type Source struct {
	File *reading.File
	Text string // the patch of [AsAdded]
}

// AsAdded returns a change that adds f's new version, under another path. Its patch has every
// line of that version, decoded and split just as in f's own. Of a deleted file it is empty.
func AsAdded(f gate.File) gate.File {
	row := f.Rows[0] // all but a rename's old path have the same new version
	row.Path, row.OldMode, row.OldID = f.Path+".new", "000000", strings.Repeat("0", len(row.NewID))
	return gate.File{Path: row.Path, Op: gate.Added, Class: f.Class, Rows: []gate.Row{row}}
}

// InPlace draws what takes the place of a gap's row: the lines of show, and rows for what is left of the gap.
func (p *Page) InPlace(s Source, show, within Range) (template.HTML, error) {
	if show.Base != within.Base || show.From < within.From || show.To > within.To {
		return "", ErrNoSuchLines
	}
	show.To = min(show.To, show.From+maxOpened)
	return p.drawOpened(s, show, within, false)
}

// Alone draws the lines of show for a page of their own, whose links lead to more of them.
func (p *Page) Alone(s Source, show Range) (template.HTML, error) {
	show.From, show.To = max(0, show.From-margin), min(show.To, show.From+maxOpened, toTheEnd-margin)+margin
	return p.drawOpened(s, show, Range{show.Base, 0, toTheEnd}, true)
}

func (p *Page) drawOpened(s Source, show, within Range, alone bool) (template.HTML, error) {
	o := outlineOf(s.File.Lines)
	if o[show.Base] == nil {
		return "", ErrNoSuchLines
	}
	lines, end, err := s.open(o, show)
	if err != nil {
		return "", err
	} else if show.From > end {
		return "", ErrNoSuchLines
	}
	show.To = min(show.To, end)
	t := p.newTable(s.File, lines)
	if alone {
		t.open = show
	}
	if within.From < show.From {
		t.writeGap(o.gap(Range{show.Base, within.From, show.From}, false), "")
	}
	offset := show.From
	for i, l := range lines {
		id := ""
		if alone && inFile(l) {
			id, offset = fmt.Sprintf(` id="at-%d"`, offset), offset+1
		}
		t.writeLine(i, id)
	}
	if rest := (Range{show.Base, show.To, min(within.To, end)}); rest.From < rest.To {
		t.writeGap(o.gap(rest, rest.To == end), "")
	} else if len(lines) == 0 {
		t.writeNote("The file ends here")
	}
	return t.html(), nil
}

// open returns the lines of show, and how many the whole diff has. Those that the patch has
// come from it, so an edit is drawn as one wherever it is. The rest come from the file's text.
func (s Source) open(o outline, show Range) (lines []reading.Line, end int, err error) {
	nextText, stop := iter.Pull(s.texts())
	defer stop()
	var at numbers // of the last line of each version
	add := func(l reading.Line) {
		if show.From <= end && end < show.To {
			lines = append(lines, l)
		}
		at, end = numbers{max(at.old, l.Old), max(at.new, l.New)}, end+1
	}
	addUnchanged := func() bool {
		text, ok := nextText()
		if ok {
			add(reading.Line{Kind: reading.Same, Base: show.Base, Old: at.old + 1, New: at.new + 1, Text: text})
		}
		return ok
	}
	for _, l := range s.File.Lines {
		offset, ok := o.offset(l)
		switch {
		case l.Base != show.Base:
		case l.Kind == reading.Note && show.From < end && end <= show.To:
			lines = append(lines, l)
		case ok:
			for end < offset {
				if !addUnchanged() {
					return nil, 0, ErrNoText
				}
			}
			if l.Kind != reading.Removed {
				if text, ok := nextText(); !ok || text != l.Text {
					return nil, 0, ErrNoText
				}
			}
			add(l)
		}
	}
	for more := true; more; {
		more = addUnchanged()
	}
	return lines, end, nil
}

// texts yields the lines of the new version. [reading.Parse] would hold them all at once, and they can be millions.
func (s Source) texts() iter.Seq[string] {
	_, hunk, _ := strings.Cut(s.Text, "\n@@")
	return func(yield func(string) bool) {
		for line := range strings.Lines(hunk) {
			if text, added := strings.CutPrefix(line, "+"); added && !yield(strings.TrimSuffix(text, "\n")) {
				return
			}
		}
	}
}
