package pages

import (
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/reading"
)

// A batch is consecutive files, in the order of reading, that are planned together: folds don't
// reach beyond it. A request reads one batch, so it is as quick at any size of change.
const (
	filesPerBatch = 500
	linesPerBatch = 200_000
	maxPatch      = 8 << 20 // of a batch, and of a file on a page of its own

	// Each batch has this many page numbers, though folds may leave some unused.
	// So a page's number tells its batch before any content is read.
	pagesPerBatch = filesPerBatch / filesPerPage
)

// showPage fills in the page that the request asks for. Some file must be left to show.
func (v *diffView) showPage(r *request, g *shownGate, s *subject, hide hiding) {
	var files []gate.File
	for _, section := range s.sections {
		files = append(files, lo.Reject(section.Files, func(f gate.File, _ int) bool { return hide.files[f.Path] })...)
	}
	batches := divideUp(len(files), filesPerBatch)
	page := askedNumber(lo.Ternary(v.Read.Shifted, "", r.QueryParam("page")), batches*pagesPerBatch) - 1
	at := slices.IndexFunc(files, func(f gate.File) bool { return strconv.Itoa(s.index[f.Path]) == r.QueryParam("at") })
	if at >= 0 {
		page = at / filesPerPage
	}
	batch := page / pagesPerBatch
	first, firstPage := batch*filesPerBatch, batch*pagesPerBatch+1

	read, patches := v.readPatches(r, g, files[first:min(first+filesPerBatch, len(files))])
	if len(read) == v.Total {
		v.Lines = sumLines(read)
	}
	plan := reading.Make(gate.Change{Files: read}, withinLines(read, patches), reading.Options{Full: v.Here.Unfolded()})
	l := layOut(plan, firstPage, func(f *reading.File) *fileView { return s.fileView(f, v.Here) })
	if page = min(page+1, l.lastPage); at >= 0 {
		page = l.files[files[at].Path].page
	}
	v.Here, v.Folds, v.Batched = v.Here.onPage(page), len(l.folds), batches > 1

	cards := lo.Filter(l.cards, func(c *card, _ int) bool { return c.page == page })
	v.files = lo.FlatMap(cards, func(c *card, _ int) []*fileView { return c.files() })
	before := first + lo.CountBy(lo.Values(l.files), func(f *fileView) bool { return f.page < page })
	v.Pager = pager{Noun: "Files", From: before + 1, To: before + len(v.files), Of: len(files)}
	if page > 1 {
		v.Pager.Previous = v.Here.onPage(page - 1).link("files")
	}
	if page < l.lastPage {
		v.Pager.Next = v.Here.onPage(page + 1).link("files")
	} else if batch+1 < batches {
		v.Pager.Next = v.Here.onPage(firstPage + pagesPerBatch).link("files")
	}
	v.readMissing(r, g, patches)
	l.fit(page)
	v.draw(cards, l, page)
	v.Ending = l.endingOn(page)
	v.arrange(cards, s)
}

// readPatches returns files with their lines counted, and as many of their diffs as fit.
// It leaves the page standing if git fails: the list of files is still true.
func (v *diffView) readPatches(r *request, g *shownGate, files []gate.File) ([]gate.File, map[gate.Path]string) {
	patch, err := g.forge.Patch(r.ctx, g.repo, g.Pull.Head, files, maxPatch)
	if err != nil {
		r.warn("a diff could not be read", err)
		v.Failed = true
		return files, nil
	}
	return patch.Change.Files, patch.Files
}

// withinLines returns the patches that fit in [linesPerBatch]. A parsed line costs far more memory than a short line's text.
func withinLines(files []gate.File, patches map[gate.Path]string) map[gate.Path]string {
	some, room := map[gate.Path]string{}, linesPerBatch
	for _, f := range files {
		if text, ok := patches[f.Path]; ok && strings.Count(text, "\n") <= room {
			some[f.Path], room = text, room-strings.Count(text, "\n")
		}
	}
	return some
}

// readMissing gives the page's files that their batch had no room for their diffs, unfolded.
func (v *diffView) readMissing(r *request, g *shownGate, patches map[gate.Path]string) {
	missing := lo.Filter(v.files, func(f *fileView, _ int) bool { return f.planned.Missing && f.mayShareAPage() })
	if v.Failed || len(missing) == 0 {
		return
	}
	if lo.SomeBy(missing, func(f *fileView) bool { return !lo.HasKey(patches, f.Path) }) {
		var read []gate.File
		read, patches = v.readPatches(r, g, lo.Map(missing, func(f *fileView, _ int) gate.File { return f.File }))
		for i, f := range missing {
			f.File = read[i]
		}
	}
	for _, f := range missing {
		if text, ok := patches[f.Path]; ok && strings.Count(text, "\n") <= 2*linesPerFile { // or it is too long to be drawn
			_, f.planned.Lines = reading.Parse(text)
			f.planned.Shown, f.planned.Missing = f.planned.Lines, false
		}
	}
}

func (f *fileView) mayShareAPage() bool {
	return f.Lines == nil || f.Lines.Added+f.Lines.Removed <= linesPerFile
}

// sumLines returns nil unless the lines of all files are known.
func sumLines(files []gate.File) *gate.Lines {
	var sum gate.Lines
	for _, f := range files {
		if f.Lines == nil || f.Lines.InLFS() {
			return nil
		}
		sum.Added, sum.Removed = sum.Added+f.Lines.Added, sum.Removed+f.Lines.Removed
	}
	return &sum
}
