package pages

import (
	"html/template"
	"slices"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/reading"
)

// A page has this many diffs of files. A fold takes a part of the room of one, and a file that folds cover takes none.
const (
	filesPerPage = 100
	foldsPerFile = 4
)

// card is a box on the page: a file's diff, or a fold, or only a list of files that earlier folds cover.
type card struct {
	File *fileView
	Fold *foldView

	// Covered is the files of which all has been shown once this card has.
	Covered []*fileView
	Ticks   string // their ranges in the listing
	MarkAll *markButton

	group reading.Group
	page  int
	fits  bool // its page has room for its rows
}

func (c *card) files() []*fileView {
	if c.File != nil {
		return []*fileView{c.File}
	}
	return c.Covered
}

// OneEdit reports whether the card's own fold is all that its covered files have.
func (c *card) OneEdit() bool {
	return c.Fold != nil && lo.EveryBy(c.Covered, func(f *fileView) bool { return f.FoldCount() == 1 })
}

// pageCard is a card with the page that it is on, since a template takes one value.
type pageCard struct {
	*card
	Page *gatePage
}

func (p *gatePage) Within(c *card) pageCard { return pageCard{c, p} }

// Ending lists [diffView.Ending] as a fold lists its files.
func (p *gatePage) Ending() pageCard { return p.Within(&card{Covered: p.Diff.Ending}) }

type fileView struct {
	gate.File
	Index   int // in the listing
	How     string
	Verdict string // "approved" or "must go", under a narrowed gate
	Differs string // from the files that it resembles
	Tick    bool
	Mark    reading.Mark // empty where it can't be marked
	Read    bool
	Rows    template.HTML
	Note    string // why there are no rows, or what they leave out
	TooLong bool   // for a page that it shares
	OnForge bool   // the forge may show more
	Folds   []foldLink

	planned  *reading.File
	here     address
	page     int
	lastPage int  // that has any of its lines
	shown    bool // all its lines are on the page that is being drawn, or on those before it
}

// Remarks returns the file's marks that call for a look, but are no warnings.
func (f *fileView) Remarks() []string {
	return lo.Without(f.Marks(), append(f.Warnings(), f.Lighter()...)...)
}

// Lighter returns the mark, if any, which says that the file weighs less.
func (f *fileView) Lighter() []string { return lo.Intersect(f.Marks(), []string{"routine", "light"}) }

// Open reports whether its diff shows without a click. Findings always do.
func (f *fileView) Open() bool {
	return len(f.Findings) > 0 || f.here.file != "" || !f.Read && f.needsALook()
}

func (f *fileView) needsALook() bool { return f.Counted() || f.Differs != "" || len(f.Warnings()) > 0 }

// EndsLater reports whether its last fold is on a later page.
func (f *fileView) EndsLater() bool { return f.lastPage > f.page }

// AloneURL returns the address of its whole diff.
func (f *fileView) AloneURL() string { return f.here.alone(f.Index).link("files") }

func (f *fileView) FoldCount() int { return len(f.planned.Folds) }

type foldView struct {
	*reading.Fold
	Files []*fileView // that have it, the first being the one whose lines it shows
	Rows  template.HTML

	// Others is those of Files that are not listed below it, unless they are the same as in the fold SameAs.
	Others     []*fileView
	MoreOthers int
	SameAs     int

	card *card
}

// Open reports whether it shows without a click. Marks don't close it: its files may stand above it, and be marked first.
func (f *foldView) Open() bool { return lo.SomeBy(f.Files, (*fileView).needsALook) }

type foldLink struct {
	Number int
	URL    string
}

// layout is the plan of a batch, as cards on numbered pages.
type layout struct {
	cards    []*card
	files    map[gate.Path]*fileView
	folds    map[int]*foldView // by number
	lastPage int
}

// layOut keeps the plan's order. A file that folds cover is listed under the last of them, if that is in its group.
func layOut(plan reading.Plan, firstPage int, view func(*reading.File) *fileView) layout {
	l := layout{files: map[gate.Path]*fileView{}, folds: map[int]*foldView{}}
	for _, item := range plan.Items {
		if item.Fold != nil {
			fold := &foldView{Fold: item.Fold}
			fold.card = &card{Fold: fold, group: item.Group}
			l.folds[fold.Number] = fold
		} else {
			l.files[item.File.Path] = view(item.File)
		}
	}
	for _, item := range plan.Items {
		if item.Fold == nil {
			l.addFile(item.Group, l.files[item.File.Path])
			continue
		}
		fold := l.folds[item.Fold.Number]
		fold.Files = lo.Uniq(lo.Map(fold.Places, func(p reading.Place, _ int) *fileView { return l.files[p.Path] }))
		l.cards = append(l.cards, fold.card)
	}
	l.numberPages(firstPage)
	return l
}

func (l *layout) addFile(group reading.Group, f *fileView) {
	if !f.planned.Repeats || len(f.Findings) > 0 || f.Differs != "" {
		l.cards = append(l.cards, &card{File: f, group: group})
		return
	}
	under := l.folds[slices.Max(f.planned.Folds)].card
	if under.group != group {
		if under = lo.LastOrEmpty(l.cards); under == nil || under.group != group || under.File != nil || under.Fold != nil {
			under = &card{group: group}
			l.cards = append(l.cards, under)
		}
	}
	under.Covered = append(under.Covered, f)
}

// numberPages puts more on each page if the cards would otherwise need more numbers than a batch has.
func (l *layout) numberPages(first int) {
	size := func(c *card) int { return lo.Ternary(c.File != nil, foldsPerFile, 1) }
	room, used := max(filesPerPage*foldsPerFile, divideUp(lo.SumBy(l.cards, size), pagesPerBatch)), 0
	for _, c := range l.cards {
		c.page, used = first+used/room, used+size(c)
		for _, f := range c.files() {
			f.page, f.lastPage = c.page, c.page
		}
		if c.Fold != nil {
			for _, f := range c.Fold.Files {
				f.lastPage = c.page
			}
		}
		l.lastPage = c.page
	}
}

// groupView is the cards that a page has of one group.
type groupView struct {
	Name    reading.Group
	Size    int    // its files in the whole view, read or not
	Ticks   string // their ranges in the listing
	MarkAll *markButton
	Cards   []*card
}

// endingOn returns the files of earlier pages whose last fold is on this one, so that they can be marked there.
func (l layout) endingOn(page int) (files []*fileView) {
	for _, c := range l.cards {
		if f := c.File; f != nil && f.page < page && f.lastPage == page && f.shown && f.Mark != "" {
			f.Tick = false // its box is on its own page
			files = append(files, f)
		}
	}
	return files
}

// arrange puts cards under their groups' headings, with the controls for several files at once.
func (v *diffView) arrange(cards []*card, s *subject) {
	for _, section := range s.sections {
		group := &groupView{Name: section.Group, Size: len(section.Files)}
		if group.Cards = lo.Filter(cards, func(c *card, _ int) bool { return c.group == section.Group }); len(group.Cards) == 0 {
			continue
		}
		for _, c := range group.Cards {
			if len(c.Covered) > 1 {
				c.Ticks = s.ranges(lo.Map(c.Covered, func(f *fileView, _ int) gate.File { return f.File }))
				c.MarkAll = v.markSeveral(c.Covered, "those listed from "+c.Covered[0].Path.String()+" on")
			}
		}
		group.Ticks = s.ranges(section.Files)
		group.MarkAll = v.markSeveral(lo.FlatMap(group.Cards, func(c *card, _ int) []*fileView { return c.files() }), string(group.Name))
		v.Groups = append(v.Groups, group)
	}
	v.MarkAll = v.markSeveral(slices.Concat(v.files, v.Ending), "this page")
}
