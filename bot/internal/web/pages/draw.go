package pages

import (
	"html/template"
	"maps"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/reading"
)

// What one page holds. A file that doesn't fit is on a page of its own, in parts.
const (
	linesPerPage = 8_000 // of its files, and as many of its folds
	bytesPerPage = 1 << 20
	linesPerFile = 1_500 // of a file that shares its page
	linesPerPart = 5_000 // of a file on a page of its own

	namesPerPage = 2_000 // of files, in the folds that they have; after those, a few for each fold
	fewNames     = 3
	linksPerFile = 12 // to its folds
)

// room is what a page can still take.
type room struct{ lines, bytes int }

// take reports whether lines fit, and if so counts them.
func (r *room) take(lines []reading.Line) bool {
	bytes := lo.SumBy(lines, func(l reading.Line) int { return len(l.Text) })
	if len(lines) > min(r.lines, linesPerFile) || bytes > r.bytes {
		return false
	}
	r.lines, r.bytes = r.lines-len(lines), r.bytes-bytes
	return true
}

// fit works out which cards have room for their rows, on the pages up to last, and so which files have been shown in full by then.
func (l layout) fit(last int) {
	var forFiles, forFolds room
	page := 0
	for _, c := range l.cards {
		if c.page > last {
			break
		} else if c.page != page {
			page, forFiles, forFolds = c.page, room{linesPerPage, bytesPerPage}, room{linesPerPage, bytesPerPage}
		}
		switch {
		case c.Fold != nil:
			c.fits = forFolds.take(c.Fold.Lines)
		case c.File != nil && !c.File.planned.Missing:
			c.fits = forFiles.take(c.File.planned.Shown)
		case c.File != nil && c.File.mayShareAPage() && page < last:
			forFiles = room{} // its own page reads it late, so what room it leaves is not known here
		}
	}
	for _, c := range l.cards {
		for _, f := range c.files() {
			f.shown = (c.fits || c.File == nil) && lo.EveryBy(f.planned.Folds, func(n int) bool { return l.folds[n].card.fits })
		}
	}
}

// draw gives the cards of a page their rows.
func (v *diffView) draw(cards []*card, l layout, page int) {
	painter := v.Here.painter()
	if v.Batched { // the time has gone into ordering its files
		painter.ColourLess()
	}
	elsewhere := map[int]bool{}
	for _, c := range cards {
		switch f := c.File; {
		case c.Fold != nil && c.fits:
			c.Fold.Rows = painter.Table(c.Fold.Files[0].planned, c.Fold.Lines)
		case f == nil || v.Failed && f.planned.Missing:
		case !c.fits:
			f.Note, f.TooLong = "This diff doesn't fit beside the others.", true
		default:
			f.setRows(painter.Table(f.planned, f.planned.Shown), len(f.planned.Lines))
			for _, n := range f.planned.Folds {
				elsewhere[n] = l.folds[n].card.page != page
			}
			for _, n := range lo.Slice(f.planned.Folds, 0, linksPerFile) {
				f.Folds = append(f.Folds, foldLink{n, "#" + foldAnchor(n)})
			}
		}
	}
	for _, n := range slices.Sorted(maps.Keys(elsewhere)) {
		if elsewhere[n] {
			v.Elsewhere = append(v.Elsewhere, foldLink{n, v.Here.onPage(l.folds[n].card.page).link(foldAnchor(n))})
		}
	}
	nameOthers(cards)
}

// nameOthers has each fold name the files that have it but are listed elsewhere. Many folds have the same ones.
func nameOthers(cards []*card) {
	names := namesPerPage
	firstWith := map[string]int{} // by the indexes of a fold's files
	for _, c := range cards {
		fold := c.Fold
		if fold == nil {
			continue
		}
		others := lo.Without(fold.Files, c.Covered...)
		key := formatRanges(lo.Map(others, func(f *fileView, _ int) int { return f.Index }))
		if len(others) > fewNames && firstWith[key] != 0 {
			fold.SameAs, fold.MoreOthers = firstWith[key], len(others)
			continue
		}
		fold.Others = lo.Slice(others, 0, max(names, fewNames))
		names, fold.MoreOthers, firstWith[key] = names-len(fold.Others), len(others)-len(fold.Others), fold.Number
	}
}

// setRows also says what the rows can't. size is the lines of the file's whole diff.
func (f *fileView) setRows(rows template.HTML, size int) {
	switch f.Rows = rows; {
	case size > 0 && f.Lines != nil && f.Lines.InLFS():
		f.Note, f.OnForge = "The content in Git LFS is not shown here, only its pointer.", true
	case size > 0:
	case f.Lines != nil && f.Lines.Old.Encoding != f.Lines.New.Encoding:
		f.Note = "No line changes, but the encoding does."
	case f.Lines != nil && f.Lines.Binary:
		f.Note, f.OnForge = "A binary file.", true
	default:
		f.Note = "No line changes."
	}
}

// showAlone fills in the page that has one file, with nothing folded.
func (v *diffView) showAlone(r *request, g *shownGate, s *subject, index int) {
	v.Back, v.Here = v.Here.find(index), v.Here.alone(index)
	read, patches := v.readPatches(r, g, []gate.File{s.files[index]})
	f := s.fileView(&reading.File{File: read[0]}, v.Here)
	v.files, v.Groups = []*fileView{f}, []*groupView{{Cards: []*card{{File: f}}}}
	if v.Total == 1 {
		v.Lines = sumLines(read)
	}
	text, fits := patches[f.Path]
	if !fits {
		if !v.Failed {
			f.Note, f.OnForge = "This file is too large to show here.", true
			f.shown = true // as far as it ever is here
		}
		return
	}
	_, size := reading.ParsePart(text, 0, 0)
	if size <= linesPerBatch { // a longer diff would take too much memory, and goes without links to more context
		_, f.planned.Lines = reading.Parse(text)
	}
	part := askedNumber(r.QueryParam("part"), divideUp(size, linesPerPart))
	v.Pager = pager{Noun: "Lines", From: (part-1)*linesPerPart + 1, To: min(part*linesPerPart, size), Of: size}
	link := func(part int) string {
		there := v.Here
		there.part = strconv.Itoa(part)
		return there.link("files")
	}
	if part > 1 {
		v.Pager.Previous, v.Here.part = link(part-1), strconv.Itoa(part)
	}
	if f.shown = v.Pager.To == size; !f.shown {
		v.Pager.Next = link(part + 1)
	}
	lines, _ := reading.ParsePart(text, v.Pager.From-1, v.Pager.To)
	f.setRows(v.Here.painter().Table(f.planned, lines), size)
}
