package pages

import (
	"errors"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/bot/internal/web/pages/code"
	"humangate/gate"
	"humangate/internal/reading"
)

// maxDiffLines bounds the memory for opening lines of one file: a short line takes far more parsed than as text.
const maxDiffLines = 200_000

var (
	errNoLines  = refuse(http.StatusNotFound, "No such lines", "This gate has no such lines, or the file has changed. Reload the gate's page.")
	errCantOpen = refuse(http.StatusUnprocessableEntity, "These lines can't be shown", "This file is too large to show more of it here, or is no longer text. Read it on the forge.")
)

// morePage is opened lines, for a browser that can't open them in place.
type morePage struct {
	*shownGate
	File  gate.File
	Since bool
	Back  string
	Table template.HTML
}

// showMore answers the links that package code puts between hunks. Its script adds ?within=, and gets only the rows.
func (d differ) showMore(r *request, g *shownGate) error {
	show, ok := code.ParseRange(r.QueryParam("show"))
	within, inPlace := code.ParseRange(r.QueryParam("within"))
	if !ok || !inPlace && r.QueryParam("within") != "" {
		return errNoLines
	}
	change, f, err := d.findFile(r, g)
	if err != nil {
		return err
	}
	view := askedView(r, g)
	table, err := d.drawMore(r, g, f, func(s code.Source) (template.HTML, error) {
		if inPlace {
			return view.painter().InPlace(s, show, within)
		}
		return view.painter().Alone(s, show)
	})
	switch {
	case errors.Is(err, code.ErrNoSuchLines):
		return errNoLines
	case errors.Is(err, code.ErrNoText):
		return errCantOpen
	case err != nil:
		return err
	case inPlace:
		return r.JSON(http.StatusOK, struct {
			Table template.HTML `json:"table"`
		}{table})
	}
	index := slices.IndexFunc(inOrder(change).files, func(listed gate.File) bool { return listed.Path == f.Path })
	return r.render(http.StatusOK, "more", f.Path.String(), morePage{g, f, view.since != "", view.find(index), table})
}

// findFile returns the change that the request's view shows, and its file whose mark is ?file=.
// So git is only ever asked for blobs that the gate's own rows name.
func (d differ) findFile(r *request, g *shownGate) (gate.Change, gate.File, error) {
	change, v := g.Change, &diffView{}
	if err := d.findEarlier(r, g, v); err != nil {
		return change, gate.File{}, err
	}
	if v.Since {
		change = gate.Record{Change: g.Change, Before: v.Earlier.Version}.SinceChange()
	}
	mark := reading.Mark(r.QueryParam("file"))
	f, ok := lo.Find(change.Files, func(f gate.File) bool { return reading.MarkOf(f) == mark })
	if !ok {
		return change, f, errNoLines
	}
	return change, f, nil
}

// drawMore reads f's diff and its text, and counts as a diff in memory until draw is done with them.
func (d differ) drawMore(r *request, g *shownGate, f gate.File, draw func(code.Source) (template.HTML, error)) (template.HTML, error) {
	select {
	case d.slots <- struct{}{}:
		defer func() { <-d.slots }()
	case <-r.ctx.Done():
		return "", r.ctx.Err()
	}
	added := code.AsAdded(f)
	patch, err := g.forge.Patch(r.ctx, g.repo, g.Pull.Head, []gate.File{f, added}, maxPatch)
	if err != nil {
		return "", err
	}
	diff, hasDiff := patch.Files[f.Path]
	text, hasText := patch.Files[added.Path]
	if !hasDiff || !hasText || strings.Count(diff, "\n") > maxDiffLines {
		return "", errCantOpen
	}
	file := &reading.File{File: f}
	_, file.Lines = reading.Parse(diff)
	return draw(code.Source{File: file, Text: text})
}
