package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"humangate/gate"
)

// MaxPolicyBytes is the size of the largest policy file that is read.
const MaxPolicyBytes = 128 << 10

// The other limits of a policy. docs/policy.md states them.
const (
	maxTokens   = 20_000
	maxNesting  = 16
	maxAliases  = 200
	maxKeys     = 100   // in one mapping
	maxPerLine  = 200   // of tabs and "<", each of which costs the lexer a pass over the line
	maxEntries  = 5_000 // in all lists, with aliases written out
	maxPatterns = 1_000 // likewise
)

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	controls = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f]`)
	position = regexp.MustCompile(` at \[\d+:\d+\]`)
)

// lineFaults are what the library would misread, or refuse without naming the cause.
var lineFaults = []struct {
	in    *regexp.Regexp
	fault string
}{
	{controls, "has a control character; remove it, and save the file as UTF-8"},
	{regexp.MustCompile(`^ *\t[ \t]*[^ \t#]`), "is indented with a tab; use spaces"},
	{regexp.MustCompile(`^[^#]*\x{a0}`), "has a non-breaking space, as text copied from a web page does; type a plain one"},
	{regexp.MustCompile("^ *```"), "is a Markdown fence; remove it"},
	{regexp.MustCompile(`^<{7} `), "starts a merge conflict; resolve it"},
}

// decode turns a file, as any editor saves it, into text with plain line ends.
func decode(file []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), file)
	return lineEnds.Replace(string(text)), err
}

// lineError is the form of every error in a policy.
func lineError(line int, key, format string, args ...any) error {
	if key != "" {
		key += ": "
	}
	return fmt.Errorf("line %d: %s", max(line, 1), gate.Visible(key+fmt.Sprintf(format, args...)))
}

// short keeps the file's own words from swamping an error.
func short(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}

func quote(text string) string { return `"` + short(text, 60) + `"` }

// parseYAML returns the file's one document, or nil if there is nothing in it.
func parseYAML(file []byte) (ast.Node, error) {
	if len(file) > MaxPolicyBytes {
		return nil, lineError(1, "", "the policy is larger than %d KiB; shorten it", MaxPolicyBytes>>10)
	}
	text, err := decode(file)
	if err != nil {
		return nil, lineError(1, "", "%v; save the file as UTF-8", err)
	}
	if err := checkLines(text); err != nil {
		return nil, err
	}
	// Without a last line end, the lexer drops a word that starts with "!".
	return parseText(text + "\n")
}

func checkLines(text string) error {
	for i, line := range strings.Split(text, "\n") {
		for _, f := range lineFaults {
			if f.in.MatchString(line) {
				return lineError(i+1, "", "the line %s", f.fault)
			}
		}
		if strings.Count(line, "\t")+strings.Count(line, "<") > maxPerLine {
			return lineError(i+1, "", `the line has more than %d tabs and "<"; shorten it`, maxPerLine)
		}
	}
	return nil
}

func parseText(text string) (body ast.Node, err error) {
	// Anyone who can open a pull request chooses this text, so a fault in the
	// library must not end the process.
	defer func() {
		if recover() != nil {
			body, err = nil, lineError(1, "", "the file can't be read as YAML; compare it with the example policy")
		}
	}()
	tokens, err := documentTokens(lexer.Tokenize(text))
	if err != nil || len(tokens) == 0 {
		return nil, err
	}
	if err := checkTokens(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, syntaxError(err)
	}
	return file.Docs[0].Body, nil
}

// documentTokens drops comments and document marks, and refuses a second document.
func documentTokens(all token.Tokens) (token.Tokens, error) {
	var tokens token.Tokens
	var mark *token.Token
	directive := 0 // the line of a directive such as %YAML 1.2
	for _, t := range all {
		switch {
		case t.Type == token.DirectiveType && len(tokens) == 0 && t.Next != nil && t.Next.Value == "YAML":
			directive = t.Position.Line
		case t.Type == token.CommentType, t.Position.Line == directive:
		case t.Type == token.DocumentHeaderType, t.Type == token.DocumentEndType:
			if len(tokens) > 0 {
				mark = t
			}
		case mark != nil:
			return nil, lineError(mark.Position.Line, "", "%s starts a second document; remove that line", quote(mark.Value))
		default:
			tokens = append(tokens, t)
		}
	}
	return tokens, nil
}

// checkTokens refuses what would be costly to parse, and the marks that turn an
// unquoted pattern into something else.
func checkTokens(tokens token.Tokens) error {
	if len(tokens) > maxTokens {
		return lineError(tokens[maxTokens].Position.Line, "", "the policy has more than %d words and marks; shorten it", maxTokens)
	}
	var depth nesting
	anchors, aliases := map[string]bool{}, 0
	for _, t := range tokens {
		name := ""
		if t.Next != nil {
			name = t.Next.Value
		}
		switch {
		case depth.after(t) > maxNesting:
			return tokenError(t, "nested more than %d levels deep; a policy needs 4", maxNesting)
		case len(depth.blocks) > 0 && depth.blocks[len(depth.blocks)-1].keys > maxKeys:
			return lineError(t.Position.Line, "", "more than %d keys in a row; a policy has far fewer", maxKeys)
		case t.Type == token.TagType:
			return tokenError(t, `YAML reads a leading "!" as a tag; put the pattern in quotes`)
		case t.Type == token.AnchorType && anchors[name]:
			return tokenError(t, "the anchor %s is defined twice; rename one", quote(name))
		case t.Type == token.AnchorType:
			anchors[name] = true
		case t.Type == token.AliasType && !anchors[name]:
			return tokenError(t, `YAML reads a leading "*" as an alias, and no anchor above has that name; put the pattern in quotes`)
		case t.Type == token.AliasType:
			aliases++
		}
		if max(aliases, len(anchors)) > maxAliases {
			return tokenError(t, "more than %d anchors or aliases; write the values out", maxAliases)
		}
	}
	return nil
}

// nesting follows the depth of a document through its tokens.
type nesting struct {
	brackets int
	blocks   []block // those that are open
}

type block struct{ column, keys int }

func (n *nesting) after(t *token.Token) int {
	switch {
	case t.Type == token.SequenceStartType, t.Type == token.MappingStartType:
		n.brackets++
	case t.Type == token.SequenceEndType, t.Type == token.MappingEndType:
		n.brackets = max(n.brackets-1, 0)
	case n.brackets == 0 && (t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType || isKey(t)):
		for len(n.blocks) > 0 && n.blocks[len(n.blocks)-1].column > t.Position.Column {
			n.blocks = n.blocks[:len(n.blocks)-1]
		}
		if len(n.blocks) == 0 || n.blocks[len(n.blocks)-1].column < t.Position.Column {
			n.blocks = append(n.blocks, block{column: t.Position.Column})
		}
		if t.Type != token.SequenceEntryType {
			n.blocks[len(n.blocks)-1].keys++
		}
	}
	return n.brackets + len(n.blocks)
}

func isKey(t *token.Token) bool { return t.NextType() == token.MappingValueType }

// tokenError names the last key before t.
func tokenError(t *token.Token, format string, args ...any) error {
	for key := t; key != nil; key = key.Prev {
		if isKey(key) {
			return lineError(t.Position.Line, short(key.Value, 40), format, args...)
		}
	}
	return lineError(t.Position.Line, "", format, args...)
}

func syntaxError(err error) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return lineError(1, "", "the file can't be read as YAML; compare it with the example policy")
	}
	cause := short(position.ReplaceAllString(syntax.GetMessage(), ""), 120)
	if strings.Contains(cause, "reserved character") {
		return tokenError(syntax.GetToken(), "%s in YAML; put the value in quotes", cause)
	}
	t := syntax.GetToken()
	if isKey(t) {
		t = t.Next // a key that is indented too far is read as the end of the line before
	}
	return lineError(t.Position.Line, "", "not valid YAML (%s); check the indentation, brackets, quotes and the space after each colon", cause)
}
