package walk

import (
	"strings"
	"unicode/utf8"
)

// maxSimpleKey is the longest key that YAML allows without a "?" before it.
const maxSimpleKey = 1024

// quickYAML reads the part of YAML that pnpm and Yarn write, many times faster than the library and without a
// tree: indented mappings and lists, one-line values, "?" keys, "|-" texts and whole-line comments.
// It never judges a file. At anything else, valid or not, it returns false.
func quickYAML(text string, visit func(Value)) bool {
	r := quickReader{rest: text, visit: visit}
	if !isPrintable(text) {
		return false
	}
	for r.rest != "" {
		switch indent, line := r.nextLine(); {
		case line == "" || line[0] == '#':
		case indent == 0 && line == "---" && !r.asked:
			r.path, r.blocks, r.open = r.path[:0], r.blocks[:0], false
		case !r.entry(indent, line):
			return false
		}
	}
	return !r.asked
}

// isPrintable reports whether text has no tab, and nothing that a parser might refuse, skip or take for a line end.
func isPrintable(text string) bool {
	for i := 0; i < len(text); i++ {
		if c := text[i]; c-' ' > '~'-' ' && c != '\n' {
			r, size := utf8.DecodeRuneInString(text[i:])
			if r < 0xa0 || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff {
				return false
			}
			i += size - 1
		}
	}
	return true
}

type quickReader struct {
	rest  string // the lines to come
	line  int
	visit func(Value)

	path   []Step
	blocks []block // one for each step
	open   bool    // the last key or item has no value yet
	asked  bool    // the last line was a "?" key
}

// block is an indented mapping or list.
type block struct {
	indent int
	list   bool
}

func (r *quickReader) nextLine() (indent int, line string) {
	line, r.rest, _ = strings.Cut(r.rest, "\n")
	r.line++
	for indent < len(line) && line[indent] == ' ' {
		indent++
	}
	return indent, line[indent:]
}

// entry reads a line that is neither empty nor a comment.
func (r *quickReader) entry(indent int, line string) bool {
	const mark = len("- ")
	inline := false // a mark has come, so a bare value may follow
	switch {
	case r.asked:
		if indent != r.blocks[len(r.blocks)-1].indent || !strings.HasPrefix(line, ":") {
			return false
		}
		if r.asked = false; line == ":" {
			return true
		}
		inline = line[1] == ' '
	case strings.HasPrefix(line, "? "):
		key, rest, ok := cutScalar(line[mark:], false)
		r.asked = true
		return ok && rest == "" && r.enter(block{indent, false}, key)
	case strings.HasPrefix(line, "- "):
		if inline = true; !r.enter(block{indent, true}, "") {
			return false
		}
	}
	if inline {
		indent, line = indent+mark, line[mark:]
	}
	key, rest, ok := cutScalar(line, false)
	if !ok || rest != ":" && !strings.HasPrefix(rest, ": ") {
		return inline && r.value(line)
	}
	return len(line)-len(rest) <= maxSimpleKey && r.enter(block{indent, false}, key) && (rest == ":" || r.value(rest[mark:]))
}

// enter moves the path to a new key or item of b.
func (r *quickReader) enter(b block, key string) bool {
	depth, index := len(r.blocks), 0
	if depth == 0 && b != (block{}) || depth >= maxDepth-1 || inherits(key) {
		return false
	}
	if depth > 0 && (!r.open || b.indent <= r.blocks[depth-1].indent) {
		depth--
		for r.blocks[depth].indent > b.indent { // the first block has no indent
			depth--
		}
		if r.blocks[depth] != b {
			return false
		}
		index = r.path[depth].Index + 1
	}
	r.blocks, r.path, r.open = append(r.blocks[:depth], b), append(r.path[:depth], Step{key, index}), true
	return true
}

// value reads the rest of a line as the value of the last key or item.
func (r *quickReader) value(line string) bool {
	r.open = false
	switch {
	case line == "|-":
		return r.literal()
	case strings.HasPrefix(line, "{"):
		return r.flow(line[1:], "}")
	case strings.HasPrefix(line, "["):
		return r.flow(line[1:], "]")
	}
	text, rest, ok := cutScalar(line, false)
	r.emit(text, r.line)
	return ok && rest == ""
}

// flow reads scalars in braces or brackets, up to the mark that ends both them and the line.
func (r *quickReader) flow(line, end string) bool {
	for i, more := 0, line != end; more; i++ {
		step := Step{Index: i}
		if end == "}" {
			key, rest, ok := cutScalar(line, true)
			if !ok || !strings.HasPrefix(rest, ": ") || len(line)-len(rest) > maxSimpleKey || inherits(key) {
				return false
			}
			step.Key, line = key, rest[len(": "):]
		}
		text, rest, ok := cutScalar(line, true)
		if line, more = strings.CutPrefix(rest, ", "); !ok || !more && rest != end {
			return false
		}
		r.path = append(r.path, step)
		r.emit(text, r.line)
		r.path = r.path[:len(r.blocks)]
	}
	return true
}

// literal reads the lines after "|-". The first of them sets the margin.
func (r *quickReader) literal() bool {
	var text strings.Builder
	start := r.line
	margin, first := r.nextLine()
	if first == "" || margin <= r.blocks[len(r.blocks)-1].indent {
		return false
	}
	text.WriteString(first)
	for r.rest != "" {
		rest := r.rest
		indent, line := r.nextLine()
		if line != "" && indent < margin {
			r.rest, r.line = rest, r.line-1
			break
		}
		text.WriteByte('\n')
		text.WriteString(rest[min(indent, margin) : indent+len(line)])
	}
	r.emit(strings.TrimRight(text.String(), "\n"), start)
	return true
}

func (r *quickReader) emit(text string, line int) {
	if text != "" {
		r.visit(Value{r.path, text, line})
	}
}
