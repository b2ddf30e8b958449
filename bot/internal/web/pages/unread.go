package pages

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/reading"
)

// fileMarks is the visitor's read marks, as they apply to one change.
type fileMarks struct {
	of    map[gate.Path]reading.Mark // the files that the view offers to mark
	rows  map[gate.Path][]gate.Row
	made  map[reading.Mark]time.Time
	count gate.FilesRead // in the whole change
}

func marksOf(c gate.Change, made map[reading.Mark]time.Time) fileMarks {
	m := fileMarks{map[gate.Path]reading.Mark{}, map[gate.Path][]gate.Row{}, made, gate.FilesRead{Of: len(c.Files)}}
	for _, f := range c.Files {
		if m.of[f.Path], m.rows[f.Path] = reading.MarkOf(f), f.Rows; m.isRead(f.Path) {
			m.count.Marked++
		}
	}
	return m
}

func (m fileMarks) isRead(path gate.Path) bool { return lo.HasKey(m.made, m.of[path]) }

// limitTo is for a view of what differs from an earlier version. A mark is for all that the change does
// to a file, so such a view offers one only if it shows all that, or the visitor has read the rest.
func (m fileMarks) limitTo(differences gate.Change, earlier []gate.Row) {
	before := lo.GroupBy(earlier, func(row gate.Row) gate.Path { return row.Path })
	for _, f := range differences.Files {
		restIsRead := len(m.rows[f.Path]) == 1 && lo.HasKey(m.made, reading.MarkOf(gate.File{Rows: before[f.Path]}))
		if !restIsRead && !m.isRead(f.Path) && !slices.Equal(f.Rows, m.rows[f.Path]) {
			delete(m.of, f.Path)
		}
	}
}

// The values of ?hide= that are words. Without one it is hideRead.
const (
	hideNone = "none"
	hideRead = "read"
)

// hiding is the read files that a view leaves out: those that were marked up to some time.
// Links from page to page name that time, so the files marked on the way keep their places.
type hiding struct {
	upTo  int64 // in Unix milliseconds
	files map[gate.Path]bool
}

func (h hiding) String() string {
	if len(h.files) == 0 {
		return hideNone
	}
	return fmt.Sprintf("%d-%d", h.upTo, len(h.files))
}

// hiding reads ?hide=. It never hides a finding. shifted says that other files were hidden when
// the link was made, as after a mark is taken off in another tab, so that its page number is no good.
func (m fileMarks) hiding(asked string, files []gate.File) (h hiding, shifted bool) {
	if asked == hideNone {
		return hiding{}, false
	}
	var upTo int64
	var count int
	_, err := fmt.Sscanf(asked, "%d-%d", &upTo, &count)
	if err != nil {
		upTo = math.MaxInt64
	}
	h.files = map[gate.Path]bool{}
	for _, f := range files {
		if at, read := m.made[m.of[f.Path]]; read && at.UnixMilli() <= upTo && len(f.Findings) == 0 {
			h.files[f.Path], h.upTo = true, max(h.upTo, at.UnixMilli())
		}
	}
	return h, err == nil && count != len(h.files)
}

// readView is what a page says of read marks.
type readView struct {
	gate.FilesRead
	Hidden  int
	Shifted bool
}

// markButton marks files as read, or as unread if they all are read.
type markButton struct {
	Value string // where to come back to on the page, and the marks, apart by spaces
	Count int
	Read  bool
	What  string // for those who can't see where it stands

	// Action is set where the approval's form has checkboxes. The button then sends that form there,
	// so that the ticks come back though no script keeps them.
	Action string
}

// MarkOne returns the button for one file. No file is offered as read before all of it has been shown.
func (v *diffView) MarkOne(f *fileView) *markButton {
	if f.Mark == "" || !f.shown && !f.Read {
		return nil
	}
	return v.markButton([]*fileView{f}, f.Path.String())
}

// markSeveral returns a button for those of files that have been shown in full, if they are several.
func (v *diffView) markSeveral(files []*fileView, what string) *markButton {
	if files = lo.Filter(files, func(f *fileView, _ int) bool { return f.Mark != "" && f.shown }); len(files) < 2 {
		return nil
	}
	return v.markButton(files, what)
}

func (v *diffView) markButton(files []*fileView, what string) *markButton {
	marks := lo.Map(files, func(f *fileView, _ int) string { return string(f.Mark) })
	b := &markButton{Value: fileAnchor(files[0].Index) + " " + strings.Join(marks, " "), Count: len(files), What: what,
		Read: lo.EveryBy(files, func(f *fileView) bool { return f.Read })}
	if v.Boxes {
		b.Action = v.Here.MarkURL()
	}
	return b
}
