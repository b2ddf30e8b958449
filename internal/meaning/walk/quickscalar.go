package walk

import (
	"strconv"
	"strings"
)

// mayEndPlain has the bytes at which a scalar without quotes needs a closer look.
var mayEndPlain = [256]bool{':': true, '#': true, ',': true, '[': true, ']': true, '{': true, '}': true}

// cutScalar takes a YAML scalar from the start of a line, if [quickYAML] knows its form.
func cutScalar(line string, inFlow bool) (text, rest string, ok bool) {
	if line == "" || strings.HasPrefix(line, "...") {
		return "", "", false
	}
	switch line[0] {
	case '\'':
		return cutSingleQuoted(line)
	case '"':
		return cutDoubleQuoted(line)
	case ' ', '-', '?', ':', ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '%', '@', '`':
		return "", "", false
	}
	end := 1
	for ; end < len(line); end++ {
		if c := line[end]; mayEndPlain[c] && endsPlain(line, end, inFlow) {
			break
		}
	}
	return line[:end], line[end:], line[end-1] != ' '
}

func endsPlain(line string, at int, inFlow bool) bool {
	switch line[at] {
	case '#':
		return line[at-1] == ' '
	case ':':
		return at+1 == len(line) || line[at+1] == ' ' || inFlow && strings.IndexByte(",[]{}", line[at+1]) >= 0
	}
	return inFlow
}

func cutSingleQuoted(line string) (text, rest string, ok bool) {
	for rest = line; strings.HasPrefix(rest, "'"); { // two quotes in a row stand for one
		if _, rest, ok = strings.Cut(rest[1:], "'"); !ok {
			return "", "", false
		}
	}
	return strings.ReplaceAll(line[1:len(line)-len(rest)-1], "''", "'"), rest, true
}

// cutDoubleQuoted knows the escapes that mean the same in YAML as in Go.
func cutDoubleQuoted(line string) (text, rest string, ok bool) {
	if text, rest, ok = strings.Cut(line[1:], `"`); !strings.Contains(text, `\`) {
		return text, rest, ok
	}
	for i := 1; i < len(line)-1 && line[i] != '"'; i++ {
		if line[i] == '\\' {
			if i++; strings.IndexByte(`nrtuU"\`, line[i]) < 0 {
				return "", "", false
			}
		}
	}
	quoted, err := strconv.QuotedPrefix(line)
	if err == nil {
		text, err = strconv.Unquote(quoted)
	}
	return text, line[len(quoted):], err == nil
}
