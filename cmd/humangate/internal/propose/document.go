package propose

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
	"github.com/samber/lo"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"humangate/config"
	"humangate/gate"
)

// document is a valid policy file as it was saved. Keys are added to it by
// putting bytes in at one place, so all else stays as it is.
type document struct {
	saved  []byte
	policy gate.Policy

	bom      int // its length
	encoding encoding.Encoding
	text     string // what follows the BOM, with its own line ends
	tokens   token.Tokens
}

var (
	lineEnd = regexp.MustCompile(`\r\n?|\n`)
	// What can come before a policy's first key: blank lines, comments, directives and document marks.
	preamble = regexp.MustCompile(`^(?:[ \t]*(?:#[^\r\n]*)?[\r\n]|%[^\r\n]*[\r\n]|(?:---|\.\.\.)[ \t\r\n])*`)
	// The opening of a policy in braces, with the rest of its line if no key is there.
	openingBrace = regexp.MustCompile(`^[ \t]*(?:&\S+\s+)?\{(?:[ \t]*(?:#[^\r\n]*)?(?:\r\n?|\n))?`)
	// A mark that ends the document. Nothing but comments and more marks can follow.
	closingMark = regexp.MustCompile(`[\r\n](?:---|\.\.\.)(?:\s|$)`)
	emptyEnd    = regexp.MustCompile(`(?:^|[\r\n])\.\.\.(?:\s|$)`)
)

func readDocument(saved []byte) (d document, err error) {
	d = document{saved: saved, encoding: encoding.Nop}
	if d.policy, err = config.ParsePolicy(saved); err != nil {
		return d, fmt.Errorf("%s is invalid, and is left as it is: %w", gate.PolicyPath, err)
	}
	switch {
	case bytes.HasPrefix(saved, []byte("\xef\xbb\xbf")):
		d.bom = 3
	case bytes.HasPrefix(saved, []byte("\xff\xfe")):
		d.bom, d.encoding = 2, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(saved, []byte("\xfe\xff")):
		d.bom, d.encoding = 2, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	d.text, err = d.encoding.NewDecoder().String(string(saved[d.bom:]))
	d.tokens = slices.DeleteFunc(lexer.Tokenize(lineEnd.ReplaceAllString(d.text, "\n")+"\n"), func(t *token.Token) bool { return t.Type == token.CommentType })
	return d, err
}

// keyAt returns the index of a key's token, or -1. It is for names that a policy has only at its top.
func (d document) keyAt(name string) int {
	for i := 1; i < len(d.tokens); i++ {
		if d.tokens[i].Type == token.MappingValueType && d.tokens[i-1].Value == name {
			return i - 1
		}
	}
	return -1
}

// has reports whether the policy has a key, even an empty one.
func (d document) has(name string) bool { return d.keyAt(name) >= 0 }

// lineOf returns the line of an entry of a list, or that of its key if the entry comes from an alias.
func (d document) lineOf(name, entry string) int {
	rest := d.tokens[max(d.keyAt(name), 0):]
	return lo.FindOrElse(rest, rest[0], func(t *token.Token) bool { return strings.TrimSpace(t.Value) == entry }).Position.Line
}

// with returns the document with more keys. It fails unless everything else means what it did.
func (d document) with(keys []key) (document, error) {
	at, addition := d.place(keys)
	addition = strings.ReplaceAll(addition, "\n", cmp.Or(lineEnd.FindString(d.text), "\n"))
	head, err := d.encoding.NewEncoder().String(d.text[:at])
	if err != nil {
		return d, err
	}
	if addition, err = d.encoding.NewEncoder().String(addition); err != nil {
		return d, err
	}
	at = min(d.bom+len(head), len(d.saved))
	updated, err := readDocument(slices.Concat(d.saved[:at], []byte(addition), d.saved[at:]))
	if err == nil && reflect.DeepEqual(withoutKeys(updated.policy, keys), d.policy) && lo.EveryBy(keys, func(k key) bool { return updated.has(k.name) }) {
		return updated, nil
	}
	return d, fmt.Errorf("%s is too large or too unusual in its layout to add keys to, and is left as it is; add them by hand", gate.PolicyPath)
}

func withoutKeys(p gate.Policy, keys []key) gate.Policy {
	for _, k := range keys {
		switch k.name {
		case routineKey:
			p.Routine = nil
		case lightKey:
			p.Light = nil
		case guardsKey:
			p.Guards = nil
		}
	}
	return p
}

// place returns where in the text the keys go, and their lines.
func (d document) place(keys []key) (at int, addition string) {
	// The line end lets a last comment or mark be taken like any other.
	start := min(len(preamble.FindString(d.text+"\n")), len(d.text))
	body := d.text[start:]
	if opening := openingBrace.FindString(body); opening != "" {
		// At the start, each key can bring its own comma.
		at = start + len(opening)
		return at, d.breakAt(at) + indent("  ", strings.Join(lo.Map(keys, func(k key, _ int) string { return k.flow() }), ""))
	}
	at = len(d.text)
	if mark := closingMark.FindStringIndex(body); mark != nil {
		at = start + mark[0] + 1
	} else if mark := emptyEnd.FindStringIndex(d.text); mark != nil && body == "" {
		at = mark[0] + strings.Index(d.text[mark[0]:], ".")
	}
	margin := body[:len(body)-len(strings.TrimLeft(body, " "))]
	addition = indent(margin, strings.Join(lo.Map(keys, func(k key, _ int) string { return k.block() }), "\n"))
	if at == 0 {
		return at, addition
	}
	return at, d.breakAt(at) + "\n" + addition
}

// breakAt returns what it takes to be at the start of a line, after the text up to there.
func (d document) breakAt(at int) string {
	return lo.Ternary(strings.HasSuffix(d.text[:at], "\n") || strings.HasSuffix(d.text[:at], "\r"), "", "\n")
}

func indent(margin, text string) string {
	var indented strings.Builder
	for line := range strings.Lines(text) {
		indented.WriteString(lo.Ternary(line == "\n", line, margin+line))
	}
	return indented.String()
}
