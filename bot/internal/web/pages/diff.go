package pages

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/samber/lo"

	"humangate/bot/internal/store"
	"humangate/gate"
	"humangate/internal/reading"
)

const areasShown = 60

// diffView is one page of a diff.
type diffView struct {
	Here      address
	Earlier   *earlier // the version that can be compared with, if any
	Since     bool     // only what differs from it is shown
	Total     int      // files, on all pages and read or not
	Lines     *gate.Lines
	Read      readView
	Areas     []areaView
	MoreAreas int
	Groups    []*groupView
	Folds     int         // in the page's batch
	Batched   bool        // there are other batches
	Elsewhere []foldLink  // the folds that its files have on other pages
	Ending    []*fileView // files of earlier pages, whose last folds it has
	MarkAll   *markButton
	Pager     pager
	Back      string // where one file is shown alone, the address of the page that lists it
	Failed    bool
	Ticks     bool // its files have checkboxes
	Boxes     bool // the approval's form has checkboxes, for files or for other gates

	EarlierDropped bool // the gate that was to be compared with has lost its file list, so all is shown

	files []*fileView // all that its cards name
}

type areaView struct {
	area
	URL string
}

// differ makes the diff on a gate's page.
type differ struct {
	store store.Store
	slots chan struct{} // holds one value for each diff being read from git and drawn
}

// subject is the files that a view is of, and what is known of them without their content.
type subject struct {
	listing
	index    map[gate.Path]int // in the listing
	sections []reading.Section
	how      map[gate.Path]string // how each differs from the earlier version
	verdicts map[gate.Path]string // under a narrowed gate
	marks    fileMarks
	ticks    bool
}

// view returns the part of the diff that the request asks for. Its files get ticks if a part may be approved.
func (d differ) view(r *request, g *shownGate, marks fileMarks, offered buttons) (*diffView, error) {
	v := &diffView{Here: askedView(r, g)}
	if err := d.findEarlier(r, g, v); err != nil {
		return nil, err
	}
	v.Ticks = offered.Narrow && !v.Since // a tick is for all that the change does to a file
	v.Boxes = v.Ticks || offered.ForGroup()
	s := v.subjectOf(g, marks)
	hide, shifted := s.marks.hiding(v.Here.hide, s.files)
	if v.Since {
		v.Here.since, v.Here.hide, hide, shifted = v.Earlier.since, "", hiding{}, false
	} else {
		v.Here.since, v.Here.hide = "", hide.String()
	}
	v.Total, v.Read = len(s.files), readView{FilesRead: s.marks.count, Hidden: len(hide.files), Shifted: shifted}
	v.listAreas(s, hide)
	alone := r.QueryParam("file") != ""
	if !alone && v.Read.Hidden == v.Total {
		return v, nil
	}

	select {
	case d.slots <- struct{}{}:
		defer func() { <-d.slots }()
	case <-r.ctx.Done():
		return nil, r.ctx.Err()
	}
	if !alone {
		v.showPage(r, g, s, hide)
		return v, nil
	}
	index, err := strconv.Atoi(r.QueryParam("file"))
	if err != nil || index < 0 || index >= v.Total {
		return nil, refuse(http.StatusNotFound, "No such file", "This change has no such file. Open the gate's page again.")
	}
	v.showAlone(r, g, s, index)
	return v, nil
}

func (v *diffView) subjectOf(g *shownGate, marks fileMarks) *subject {
	c := g.Change
	s := &subject{index: map[gate.Path]int{}, how: map[gate.Path]string{}, verdicts: map[gate.Path]string{}, marks: marks, ticks: v.Ticks}
	switch {
	case v.Since:
		compared := gate.Record{Change: c, Before: v.Earlier.Version}
		for _, f := range compared.Since() {
			s.how[f.Path] = f.How
		}
		c = compared.SinceChange()
		s.marks.limitTo(c, v.Earlier.Rows)
	case g.State == gate.Narrowed:
		for _, f := range c.Files {
			s.verdicts[f.Path] = lo.Ternary(f.Hashed, "approved", "")
		}
		for _, f := range g.MustGo() {
			s.verdicts[f.Path] = "must go"
		}
	}
	s.listing, s.sections = inOrder(c), reading.Order(c)
	for i, f := range s.files {
		s.index[f.Path] = i
	}
	return s
}

// fileView returns a file as a page names it.
func (s *subject) fileView(f *reading.File, here address) *fileView {
	view := &fileView{File: f.File, planned: f, Index: s.index[f.Path], How: cmp.Or(s.how[f.Path], string(f.Op)),
		Verdict: s.verdicts[f.Path], Tick: s.ticks && f.Hashed, Differs: f.Differs, here: here}
	view.Mark, view.Read = s.marks.of[f.Path], s.marks.isRead(f.Path)
	return view
}

// listAreas links each area to the first of its files that the view has, or else to the view that has them all.
func (v *diffView) listAreas(s *subject, hide hiding) {
	v.MoreAreas = max(0, len(s.areas)-areasShown)
	for _, a := range s.areas[:len(s.areas)-v.MoreAreas] {
		there := v.Here
		_, offset, found := lo.FindIndexOf(s.files[a.First:a.Last+1], func(f gate.File) bool { return !hide.files[f.Path] })
		if !found {
			there.hide, offset = hideNone, 0
		}
		v.Areas = append(v.Areas, areaView{a, there.find(a.First + offset)})
	}
}
