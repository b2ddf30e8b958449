package gate

import (
	"regexp"
	"strings"
	"unicode"
)

// Verb is what a command asks for.
type Verb string

// The verbs. Button is no word that people type: it is the forge's own Approve button.
const (
	Approve  Verb = "approve"
	Deny     Verb = "deny"
	Regate   Verb = "gate"
	Delegate Verb = "delegate"
	Merge    Verb = "merge"
	Changes  Verb = "changes"
	Help     Verb = "help"
	Button   Verb = "button"
)

// Command is what a person asks of a gate.
type Command struct {
	Verb    Verb     `json:"verb"`
	Unclear bool     `json:"unclear,omitempty"` // it seems to mean Verb, but has no effect and gets a hint
	Digest  string   `json:"digest,omitempty"`  // the gate that its sender saw; only what tightens outlasts that gate
	Seen    string   `json:"seen,omitempty"`    // with Deny, the [DenialKey] of the change that its sender saw
	Only    []string `json:"only,omitempty"`    // narrows an approval, by patterns
	Paths   []Path   `json:"paths,omitempty"`   // narrows an approval, by literal paths
	Reason  string   `json:"reason,omitempty"`
	To      string   `json:"to,omitempty"` // a login, in lower case

	WhenGreen bool       `json:"when_green,omitempty"` // with Merge
	Read      *FilesRead `json:"read,omitempty"`       // with an approval from a page
}

// FilesRead is how many of a change's files a person had marked as read.
type FilesRead struct {
	Marked int `json:"marked"`
	Of     int `json:"of"`
}

const maxOnly = 200 // patterns in one command

var (
	commandLine = regexp.MustCompile(`(?i)^/(?:humangate +)?(approve|deny|gate|delegate|merge)(?:[.,:;!]*(?: +|$)|[,:—] *)(.*)$`)
	digestFirst = regexp.MustCompile("(?i)^[`<]{0,2}([0-9a-f]{12})[`>]{0,2}[.,:;!]*(?: +(.*))?$")
	onlyFirst   = regexp.MustCompile(`(?i)^only:? +(.+)$`)
	onlyWord    = regexp.MustCompile("^[ ,]*(?:\"([^\"]+)\"|'([^']+)'|`([^`]+)`|“([^”]+)”|([^ ,\"'`“][^ ,]*))(?:[ ,]+|\\.?$)")
	loginOnly   = regexp.MustCompile("^[`<]?@?([A-Za-z0-9_](?:[A-Za-z0-9_.-]{0,98}[A-Za-z0-9_])?)[`>]?[.!]?$")
	whenGreen   = regexp.MustCompile(`(?i)^when +green[.!]*$`)
	fenceLine   = regexp.MustCompile("^(?:(`{3,})[^`]*|(~{3,}).*)$")
)

// ParseCommand reads the command in a comment or review body, if it has one.
// Only the first line that isn't blank can be a command. One further down, or
// in backticks, is Unclear; one that is quoted, fenced or hidden is none.
func ParseCommand(body string) (Command, bool) {
	first, fence, commented := true, "", false
	for raw := range strings.FieldsFuncSeq(body, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line := strings.TrimSpace(strings.Map(asTyped, raw))
		if line == "" {
			continue
		}
		switch opening := fenceLine.FindStringSubmatch(line); {
		case fence != "":
			if strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == "" {
				fence = ""
			}
		case commented:
			commented = !strings.Contains(line, "-->")
		case strings.HasPrefix(raw, "    ") || strings.HasPrefix(strings.TrimLeft(raw, " "), "\t"):
		case opening != nil:
			fence = opening[1] + opening[2]
		default:
			if c, ok := parseLine(line, first); ok {
				return c, true
			}
			commented = strings.LastIndex(line, "<!--") > strings.LastIndex(line, "-->")
		}
		first = false
	}
	return Command{}, false
}

// asTyped undoes what keyboards and pasting add: odd spaces and invisible marks.
func asTyped(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Cf, r):
		return -1
	}
	return r
}

func parseLine(line string, first bool) (Command, bool) {
	ticked := strings.HasPrefix(line, "`") && strings.HasSuffix(line, "`")
	if ticked {
		line = strings.Trim(line, "` ")
	}
	m := commandLine.FindStringSubmatch(line)
	if m == nil {
		return Command{}, false
	}
	c := Command{Verb: Verb(strings.ToLower(m[1]))}
	if !first || ticked || !c.parseArguments(m[2]) {
		return Command{Verb: c.Verb, Unclear: true}, true
	}
	return c, true
}

// parseArguments reports whether rest is clear. Words that it doesn't know may
// be a condition, so they make anything that loosens unclear.
func (c *Command) parseArguments(rest string) bool {
	digest := digestFirst.FindStringSubmatch(rest)
	switch c.Verb {
	case Approve:
		if digest == nil {
			return false
		}
		c.Digest = strings.ToLower(digest[1])
		return digest[2] == "" || c.parseOnly(digest[2])
	case Delegate:
		login := loginOnly.FindStringSubmatch(rest)
		if login != nil {
			c.To = strings.ToLower(login[1])
		}
		return login != nil
	case Merge:
		c.WhenGreen = whenGreen.MatchString(rest)
		return rest == "" || c.WhenGreen
	}
	if digest != nil {
		rest = digest[2]
	}
	c.Reason = clip(rest, maxQuote)
	return true
}

func (c *Command) parseOnly(rest string) bool {
	only := onlyFirst.FindStringSubmatch(rest)
	if only == nil {
		return false
	}
	for rest = only[1]; rest != "" && len(c.Only) < maxOnly; {
		word := onlyWord.FindStringSubmatch(rest)
		if word == nil {
			return false
		}
		c.Only, rest = append(c.Only, strings.Join(word[1:], "")), rest[len(word[0]):]
	}
	return rest == ""
}
