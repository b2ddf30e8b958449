package gate

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Path is a file name as git has it: any bytes but NUL. Convert it to string
// for those bytes; printing it gives a form that is safe to show.
type Path string

// String returns the path as it is, or quoted if any of it would not show.
func (p Path) String() string {
	s := string(p)
	if !p.hasHidden() && !strings.HasPrefix(s, `"`) && s == strings.TrimSpace(s) {
		return s
	}
	return Visible(strconv.Quote(s))
}

func (p Path) hasHidden() bool { return hasHidden(string(p), "") }

// MarshalText quotes a path that JSON could not carry, so that it comes back whole.
func (p Path) MarshalText() ([]byte, error) {
	s := string(p)
	if !utf8.ValidString(s) || strings.HasPrefix(s, `"`) {
		s = strconv.Quote(s)
	}
	return []byte(s), nil
}

// UnmarshalText undoes MarshalText.
func (p *Path) UnmarshalText(text []byte) (err error) {
	s := string(text)
	if strings.HasPrefix(s, `"`) {
		s, err = strconv.Unquote(s)
	}
	*p = Path(s)
	return err
}

// hidden reports whether r draws nothing, moves the cursor or turns the text around.
func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return !unicode.IsPrint(r) || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// HasHidden reports whether [VisibleLines] would spell out any of s.
func HasHidden(s string) bool { return hasHidden(s, "\n\t") }

// afterPlain returns what follows the ASCII at the start of s that shows, or is among keep. Most text has nothing else.
func afterPlain(s, keep string) string {
	for i := range len(s) {
		if c := s[i]; (c < ' ' || c > '~') && strings.IndexByte(keep, c) < 0 {
			return s[i:]
		}
	}
	return ""
}

func hasHidden(s, keep string) bool {
	s = afterPlain(s, keep)
	return !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool { return hidden(r) && !strings.ContainsRune(keep, r) })
}

// Visible returns s as one line in which every control, invisible or
// direction-changing character, and every byte that is not UTF-8, is spelled
// out as an escape.
func Visible(s string) string { return spellOut(s, "") }

// VisibleLines is Visible for text such as a patch: it keeps newlines and tabs.
func VisibleLines(s string) string { return spellOut(s, "\n\t") }

func spellOut(s, keep string) string {
	if !hasHidden(s, keep) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case hidden(r) && !strings.ContainsRune(keep, r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// Code puts outside text in a Markdown code span, the one inline place where
// both forges leave mentions, links and markup alone.
func Code(s string) string {
	s = breakTicks(Visible(s))
	if s == "" || strings.Contains(s, "`") {
		s = " " + s + " "
	}
	ticks := strings.Repeat("`", longestTicks(s)+1)
	return ticks + s + ticks
}

var manyTicks = strings.Repeat("`", 32)

// breakTicks spells out a backtick now and then in a long run of them. GitHub's
// renderer knows no code span of over 80 backticks and cuts a fence to 255, so
// a longer delimiter would let the text out.
func breakTicks(s string) string { return strings.ReplaceAll(s, manyTicks, manyTicks[1:]+`\x60`) }

func longestTicks(s string) int {
	longest, run := 0, 0
	for i := range len(s) {
		if s[i] != '`' {
			run = 0
			continue
		}
		run++
		longest = max(longest, run)
	}
	return longest
}

// clip shortens s to at most n characters.
func clip(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	return string([]rune(s)[:n-1]) + "…"
}

// shortPath shows a path, shortened in the middle where it is absurdly long, so
// that one name can't push the others off a card.
func shortPath(p Path) string { return shorten(p.String()) }

func shorten(s string) string {
	const most = 240
	if utf8.RuneCountInString(s) > most {
		runes := []rune(s)
		s = string(runes[:most/2]) + "…" + string(runes[len(runes)-most/2:])
	}
	return breakTicks(s)
}

// codePath shows a path within a sentence. There is no room there for the note
// of [MarkOrder], so right-to-left letters are spelled out in place.
func codePath(p Path) string {
	if HasRightToLeft(string(p)) {
		return Code(shorten(spellRightToLeft(Visible(strconv.Quote(string(p))))))
	}
	return Code(shortPath(p))
}

// number writes n with thousands separators.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

// plural writes "1 file" or "2 files".
func plural(n int, noun string) string {
	return number(n) + " " + noun + agree(n, "", "s")
}

func agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// some lists the first few of items, and numbers the rest.
func some[T ~string](items []T, most int, show func(T) string) string {
	var shown []string
	for _, item := range items[:min(most, len(items))] {
		shown = append(shown, show(item))
	}
	if len(items) > most {
		return strings.Join(shown, ", ") + " and " + number(len(items)-most) + " more"
	}
	return strings.Join(shown, ", ")
}
