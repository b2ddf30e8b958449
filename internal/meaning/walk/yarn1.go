package walk

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Yarn1 visits a lock file of Yarn 1. Each line is a comment, `key value`, or `key, key:` with lines two spaces
// deeper below it; a path has the first of several keys, and no Index. Yarn itself takes
// more, such as several pairs on a line, but writes none of it.
func Yarn1(content []byte, visit func(Value)) error {
	if err := refuseOddBreaks(content); err != nil {
		return err
	}
	var path []Step // the keys that are open
	number := 0
	for rest := string(content); rest != ""; {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		number++
		text := strings.TrimLeft(line, " ")
		if text == "" || text[0] == '#' {
			continue
		}
		indent := len(line) - len(text)
		key, value, opens, ok := yarnLine(strings.TrimRight(text, " "), indent == 0)
		if !ok || indent%2 != 0 || indent/2 > len(path) || indent == 0 && !opens {
			return &Error{number, "is not in Yarn's format"}
		}
		if path = append(path[:indent/2], Step{Key: key}); len(path) > maxDepth {
			return tooDeep(number)
		}
		if !opens {
			if value != "" {
				visit(Value{path, value, number})
			}
			path = path[:len(path)-1]
		}
	}
	return nil
}

// yarnLine reads a line without its indent. Only an entry, which has none, may have several keys.
func yarnLine(line string, isEntry bool) (key, value string, opens, ok bool) {
	key, line, ok = cutYarnWord(line)
	// With __metadata, a later Yarn would read the same lines as YAML.
	if !ok || inherits(key) || key == "__metadata" {
		return "", "", false, false
	}
	if strings.HasPrefix(line, " ") {
		value, line, ok = cutYarnWord(strings.TrimLeft(line, " "))
		return key, value, false, ok && line == ""
	}
	for ok && isEntry && strings.HasPrefix(line, ",") {
		_, line, ok = cutYarnWord(strings.TrimLeft(line[1:], " "))
	}
	return key, "", true, ok && line == ":"
}

var endsYarnWord = [256]bool{' ': true, ':': true, ',': true, '"': true}

// cutYarnWord takes a JSON string or a bare word from the start of a line.
func cutYarnWord(line string) (word, rest string, ok bool) {
	if !strings.HasPrefix(line, `"`) {
		end := 0
		for end < len(line) && !endsYarnWord[line[end]] {
			end++
		}
		return line[:end], line[end:], isYarnWord(line[:end])
	}
	if word, rest, ok = strings.Cut(line[1:], `"`); !strings.Contains(word, `\`) {
		return word, rest, ok
	}
	end := 1
	for ; end < len(line) && line[end] != '"'; end++ {
		if line[end] == '\\' {
			end++
		}
	}
	// Yarn looks only two characters back to tell whether a quote is escaped.
	if end >= len(line) || strings.Contains(line[:end], `\\"`) {
		return "", "", false
	}
	unquoted, err := jsontext.AppendUnquote(nil, line[:end+1])
	return string(unquoted), line[end+1:], err == nil
}

// isYarnWord reports whether Yarn reads a bare word as one. It ends a number or a boolean wherever it can.
func isYarnWord(word string) bool {
	switch {
	case word == "":
		return false
	case word[0] >= '0' && word[0] <= '9':
		return strings.Trim(word, "0123456789") == ""
	case strings.HasPrefix(word, "true"), strings.HasPrefix(word, "false"):
		return word == "true" || word == "false"
	}
	c := word[0]
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '/' || c == '.' || c == '-'
}
