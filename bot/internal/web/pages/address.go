package pages

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"humangate/bot/internal/web/pages/code"
)

// address names a view of a gate's diff. Links start from the page's own, and so keep what they don't change.
type address struct {
	path  string
	since string // only what differs from that version
	group string // the gate is read for others with the same content
	hide  string // which read files are left out, as [hiding] writes it; empty for all that are read by then
	full  string // "1": nothing is folded

	// At most one of these says which files.
	page, at, file string
	part           string // of that file
}

// askedView returns the view of g that a request names.
func askedView(r *request, g *shownGate) address {
	return address{path: r.base + g.Path(), since: r.QueryParam("since"), hide: r.QueryParam("hide"),
		group: ifGiven(r, groupParam, groupByLink), full: ifGiven(r, "full", "1")}
}

// ifGiven returns value if the request has that parameter.
func ifGiven(r *request, name, value string) string {
	return lo.Ternary(r.QueryParam(name) == "", "", value)
}

func (a address) values() url.Values {
	query := url.Values{}
	for name, value := range map[string]string{"since": a.since, "group": a.group, "hide": a.hide, "full": a.full,
		"page": a.page, "at": a.at, "file": a.file, "part": a.part} {
		if value != "" {
			query.Set(name, value)
		}
	}
	return query
}

func (a address) query() string { return strings.TrimSuffix("?"+a.values().Encode(), "?") }

// painter returns what draws the diffs of one page of the view.
func (a address) painter() *code.Page { return code.NewPage(a.path, a.start().values()) }

func (a address) link(anchor string) string { return a.path + a.query() + "#" + anchor }

// start returns the first page of the same view.
func (a address) start() address {
	a.page, a.at, a.file, a.part = "", "", "", ""
	return a
}

func (a address) onPage(page int) address {
	if a = a.start(); page > 1 {
		a.page = strconv.Itoa(page)
	}
	return a
}

// find links to a file, by its index in the listing, on whichever page it is.
func (a address) find(index int) string {
	a = a.start()
	a.at = strconv.Itoa(index)
	return a.link(fileAnchor(index))
}

// alone returns the page that has one file's whole diff.
func (a address) alone(index int) address {
	a = a.start()
	a.file = strconv.Itoa(index)
	return a
}

func fileAnchor(index int) string { return "f" + strconv.Itoa(index) }

func foldAnchor(number int) string { return "fold-" + strconv.Itoa(number) }

// The views that the page's switches lead to.

func (a address) WholeURL() string { return a.SinceURL(&earlier{}) }

func (a address) SinceURL(version *earlier) string {
	return address{path: a.path, group: a.group, full: a.full, since: version.since}.link("files")
}

// UnreadURL differs from the address of any page, so that a browser asks again for what is unread by now.
func (a address) UnreadURL() string {
	a.hide = hideRead
	return a.start().link("files")
}

func (a address) AllURL() string {
	a.hide = hideNone
	return a.start().link("files")
}

func (a address) Unfolded() bool { return a.full != "" }

// FoldingURL turns folds off, or on again.
func (a address) FoldingURL() string {
	a.full = lo.Ternary(a.Unfolded(), "", "1")
	return a.start().link("files")
}

// MarkURL returns where read marks go. Its query names the page to come back to.
func (a address) MarkURL() string { return a.path + "/read" + a.query() }

// pager leads to the parts of something that is too long for one page.
type pager struct {
	Noun           string
	From, To, Of   int // To is below From on a page that has only folds
	Previous, Next string
}

// askedNumber reads a page's number. One that isn't there is taken as the nearest that is.
func askedNumber(asked string, last int) int {
	n, _ := strconv.Atoi(cmp.Or(asked, "1"))
	return max(1, min(n, last))
}

func divideUp(n, by int) int { return (n + by - 1) / by }
