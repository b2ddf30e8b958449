package workflow

import "unicode/utf8"

// cursor finds the parser's positions, which count characters. It moves from the
// last one, so that a file on one long line takes linear time too.
type cursor struct {
	lines                []string
	line, column, offset int
}

// cut returns the two parts of a line. Lines and columns start at 1.
func (c *cursor) cut(line, column int) (before, from string) {
	if line < 1 || line > len(c.lines) {
		return "", ""
	}
	if line != c.line {
		c.line, c.column, c.offset = line, 1, 0
	}
	text := c.lines[line-1]
	for ; c.column < column && c.offset < len(text); c.column++ {
		_, size := utf8.DecodeRuneInString(text[c.offset:])
		c.offset += size
	}
	for ; c.column > column && c.offset > 0; c.column-- {
		_, size := utf8.DecodeLastRuneInString(text[:c.offset])
		c.offset -= size
	}
	return text[:c.offset], text[c.offset:]
}
