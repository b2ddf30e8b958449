package pages

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"strings"

	"github.com/labstack/echo/v4"

	"humangate/bot/internal/signin"
	"humangate/gate"
)

//go:embed templates static
var embedded embed.FS

func parseTemplates(base string) (*template.Template, error) {
	// An asset's address changes with its content, so it can be cached for good.
	assets := map[string]string{}
	names, err := fs.Glob(embedded, "static/*")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		content, err := embedded.ReadFile(name)
		if err != nil {
			return nil, err
		}
		assets[name] = fmt.Sprintf("%s/%s?v=%.6x", base, name, sha256.Sum256(content))
	}
	return template.New("").Funcs(template.FuncMap{
		"base":    func() string { return base },
		"asset":   func(name string) string { return assets["static/"+name] },
		"join":    strings.Join,
		"visible": gate.Visible,
		"inLines": gate.VisibleLines,
		"spaced":  spaced,
		"prose":   prose,
		"number":  number,
		"plural":  plural,
		"short":   short,
		"when":    when,
		"span":    span,
	}).ParseFS(embedded, "templates/*.html")
}

// spaced turns the name of a state or an event, such as changes_requested, into words.
func spaced(name string) string { return strings.ReplaceAll(name, "_", " ") }

func serveStatic(c echo.Context) error {
	name := "static/" + c.Param("*")
	if _, err := embedded.ReadFile(name); err != nil {
		return echo.ErrNotFound
	}
	c.Response().Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	return echo.StaticFileHandler(name, embedded)(c)
}

// frame is what every template gets.
type frame struct {
	Title   string
	Name    string // of the template
	Visitor *signin.Visitor
	CSRF    string
	Page    any // whatever that template shows
}

// render writes nothing unless the whole page can be made.
func (r *request) render(status int, name, title string, page any) error {
	f := frame{Title: title, Name: name, Visitor: r.visitor, Page: page}
	if r.visitor != nil {
		f.CSRF = r.csrf()
	}
	var html bytes.Buffer
	if err := r.templates.ExecuteTemplate(&html, name+".html", f); err != nil {
		return err
	}
	return r.HTMLBlob(status, html.Bytes())
}

// notice is a line at the top of a page.
type notice struct {
	Tone string // good, bad or plain
	Text string // with code spans
}
