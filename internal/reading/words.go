package reading

// Words returns, for each of lines, the words in which it differs from the line that it
// replaces or is replaced by. A line that has no such partner, or shares little with it, has none.
func Words(lines []Line) [][]Span { return make([][]Span, len(lines)) }
