package pages

import (
	"cmp"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

// What one page holds, so that it is as quick at thousands of files as at a
// hundred. A file that doesn't fit is on a page of its own, in parts.
const (
	filesPerPage = 100
	areasShown   = 60
	linesPerPage = 8_000
	bytesPerPage = 1 << 20
	linesPerFile = 1_500 // of a file that shares its page
	linesPerPart = 5_000 // of a file on a page of its own
	maxPatch     = 8 << 20
)

// diffView is one page of a diff.
type diffView struct {
	Whole     string   // the address of the whole change
	Earlier   *earlier // the version that can be compared with, if any
	Since     bool     // only what differs from it is shown
	Total     int      // files, on all pages
	Lines     *gate.Lines
	Areas     []areaView
	MoreAreas int
	Files     []fileView
	Pager     pager
	Back      string // where one file is shown alone, the address of the page that lists it
	Failed    bool
	Ticks     bool // its files have checkboxes

	path  string
	since []string // the value of ?since= that its links keep, if any
}

type earlier struct {
	*gate.Version
	Label, URL string
}

type areaView struct {
	area
	URL string
}

type fileView struct {
	gate.File
	Index   int
	Heading *area // on the first file of an area, or of a page
	How     string
	Verdict string // "approved" or "must go", under a narrowed gate
	Tick    bool
	Rows    template.HTML
	Digits  int    // of the longest line number in Rows
	Note    string // why there are no rows, or what they leave out
	Alone   string // its own page, if that has more
	OnForge bool   // the forge may show more
}

// Remarks returns the file's marks that call for a look, but are no warnings.
func (f fileView) Remarks() []string {
	return lo.Without(f.Marks(), append(f.Warnings(), f.Lighter()...)...)
}

// Lighter returns the mark, if any, which says that the file weighs less.
func (f fileView) Lighter() []string { return lo.Intersect(f.Marks(), []string{"routine", "light"}) }

type pager struct {
	Noun           string
	From, To, Of   int
	Previous, Next string
}

// differ makes the diff on a gate's page.
type differ struct {
	store store.Store
	slots chan struct{} // holds one value for each diff being read from git
}

// view returns the part of the diff that the request asks for. With ticks, its files get checkboxes.
func (d differ) view(r *request, g *shownGate, ticks bool) (*diffView, error) {
	v := &diffView{Whole: r.base + g.Path() + "#files", path: r.base + g.Path()}
	if err := d.findEarlier(r, g, v); err != nil {
		return nil, err
	}
	l, how := inOrder(g.Change), map[gate.Path]string{}
	if v.Since {
		compared := gate.Record{Change: g.Change, Before: v.Earlier.Version}
		for _, f := range compared.Since() {
			how[f.Path] = f.How
		}
		l = inOrder(compared.SinceChange())
	}
	v.Total, v.Ticks = len(l.files), ticks && !v.Since // a tick is for all that the change does to a file
	v.MoreAreas = max(0, len(l.areas)-areasShown)
	for _, a := range l.areas[:len(l.areas)-v.MoreAreas] {
		v.Areas = append(v.Areas, areaView{a, v.fileURL(a.First)})
	}
	first, end, err := v.choose(r)
	if err != nil {
		return nil, err
	}
	mustGo := lo.SliceToMap(g.MustGo(), func(f gate.File) (gate.Path, bool) { return f.Path, true })
	for i := first; i < end; i++ {
		f := fileView{File: l.files[i], Index: i}
		f.How, f.Tick = cmp.Or(how[f.Path], string(f.Op)), v.Ticks && f.Hashed
		if g.State == gate.Narrowed && f.Hashed && !v.Since {
			if f.Verdict = "approved"; mustGo[f.Path] {
				f.Verdict = "must go"
			}
		}
		if a := &l.areas[slices.IndexFunc(l.areas, func(a area) bool { return i <= a.Last })]; i == first || i == a.First {
			f.Heading = a
		}
		v.Files = append(v.Files, f)
	}
	if len(v.Files) > 0 {
		d.addPatches(r, g, v, l.files[first:end])
	}
	return v, nil
}

// findEarlier reads ?since=, which is "last" or the id of an earlier gate of the pull request.
func (d differ) findEarlier(r *request, g *shownGate, v *diffView) error {
	since := r.QueryParam("since")
	switch {
	case records.IsGateID(since):
		old, err := records.GateByID(since).Get(r.ctx, d.store)
		if err != nil {
			return err
		} else if old.PullID != g.place.PullID {
			return errNoGate
		}
		// Anyone can make such a link, so the page must not suggest that the rest has been read.
		version := &gate.Version{Head: old.Record.Pull.Head, Target: old.Record.Pull.Target, Approved: old.Record.State == gate.Approved}
		v.Earlier = &earlier{Version: version, Label: "Since the earlier gate"}
		for _, f := range old.Record.Change.Files {
			if f.Hashed {
				v.Earlier.Rows = append(v.Earlier.Rows, f.Rows...)
			}
		}
	case g.Before == nil:
		return nil
	case g.Before.Approved:
		v.Earlier = &earlier{Version: g.Before, Label: "Since the last approval"}
	default:
		v.Earlier = &earlier{Version: g.Before, Label: "Since the last gate"}
	}
	if v.Since = since != ""; !records.IsGateID(since) {
		since = "last"
	}
	if v.Earlier.URL = v.path + "?since=" + since + "#files"; v.Since {
		v.since = []string{since}
	}
	return nil
}

// url returns the address of this view with further numbers in its query.
func (v *diffView) url(fragment string, numbers map[string]int) string {
	query := url.Values{"since": v.since}
	for name, n := range numbers {
		query.Set(name, strconv.Itoa(n))
	}
	return strings.TrimSuffix(v.path+"?"+query.Encode(), "?") + "#" + fragment
}

func (v *diffView) pageURL(page int, fragment string) string {
	if page == 1 {
		return v.url(fragment, nil)
	}
	return v.url(fragment, map[string]int{"page": page})
}

func (v *diffView) fileURL(index int) string {
	return v.pageURL(index/filesPerPage+1, "f"+strconv.Itoa(index))
}

// choose returns which files the request asks for.
func (v *diffView) choose(r *request) (first, end int, err error) {
	if r.QueryParam("file") != "" {
		index, err := strconv.Atoi(r.QueryParam("file"))
		if err != nil || index < 0 || index >= v.Total {
			return 0, 0, refuse(http.StatusNotFound, "No such file", "This change has no such file. Open the gate's page again.")
		}
		v.Back = v.fileURL(index)
		return index, index + 1, nil
	}
	v.Pager = newPager("Files", r.QueryParam("page"), filesPerPage, v.Total, func(page int) string { return v.pageURL(page, "files") })
	return v.Pager.From - 1, v.Pager.To, nil
}

// newPager takes a page that isn't there as the nearest that is.
func newPager(noun, asked string, size, total int, address func(page int) string) pager {
	page, _ := strconv.Atoi(asked)
	pages := (total + size - 1) / size
	page = max(1, min(page, pages))
	p := pager{Noun: noun, From: (page-1)*size + 1, To: min(page*size, total), Of: total}
	if page > 1 {
		p.Previous = address(page - 1)
	}
	if page < pages {
		p.Next = address(page + 1)
	}
	return p
}

// addPatches leaves the page standing if git fails: the list of files is still true.
func (d differ) addPatches(r *request, g *shownGate, v *diffView, files []gate.File) {
	select {
	case d.slots <- struct{}{}:
		defer func() { <-d.slots }()
	case <-r.ctx.Done():
		v.Failed = true
		return
	}
	patch, err := g.forge.Patch(r.ctx, g.repo, g.Pull.Head, files, maxPatch)
	if v.Failed = err != nil; v.Failed {
		r.warn("a diff could not be read", err)
		return
	}
	var sum gate.Lines
	whole, lines, bytes := len(files) == v.Total, linesPerPage, bytesPerPage
	for i := range v.Files {
		f := &v.Files[i]
		if f.Lines = patch.Change.Files[i].Lines; f.Lines == nil || f.Lines.InLFS() {
			whole = false
		} else {
			sum.Added, sum.Removed = sum.Added+f.Lines.Added, sum.Removed+f.Lines.Removed
		}
		text, read := patch.Files[f.Path]
		size := countRows(text)
		switch {
		case !read && v.Back != "":
			f.Note, f.OnForge = "This file is too large to show here.", true
		case read && size == 0 && f.Lines != nil && f.Lines.Old.Encoding != f.Lines.New.Encoding:
			f.Note = "No line changes, but the encoding does."
		case read && size == 0 && f.Lines != nil && f.Lines.Binary:
			f.Note, f.OnForge = "A binary file.", true
		case read && size == 0:
			f.Note = "No line changes."
		case v.Back != "":
			v.Pager = newPager("Lines", r.QueryParam("part"), linesPerPart, size, func(part int) string {
				return v.url("files", map[string]int{"file": f.Index, "part": part})
			})
			f.Rows, f.Digits = renderRows(text, v.Pager.From-1, v.Pager.To, f.Findings)
		case !read || size > min(lines, linesPerFile) || len(text) > bytes:
			f.Note, f.Alone = "This diff doesn't fit beside the others.", v.url("files", map[string]int{"file": f.Index})
		default:
			lines, bytes = lines-size, bytes-len(text)
			f.Rows, f.Digits = renderRows(text, 0, size, f.Findings)
		}
		if f.Rows != "" && f.Lines != nil && f.Lines.InLFS() {
			f.Note, f.OnForge = "The content in Git LFS is not shown here, only its pointer.", true
		}
	}
	if whole {
		v.Lines = &sum
	}
}
