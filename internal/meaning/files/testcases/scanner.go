package testcases

import "bytes"

// scanner takes the comments and literals out of a source file.
type scanner struct {
	code []byte // what is kept so far
	rest []byte
	open []byte // for a language whose literals nest
}

// strip leaves a space for each comment, and a quote for each literal.
func (l *Language) strip(source []byte) []byte {
	var opens [256]bool
	for _, b := range []byte(l.openers) {
		opens[b] = true
	}
	s := &scanner{code: make([]byte, 0, len(source))}
	kept := 0
	for i := 0; i < len(source); i++ {
		if !opens[source[i]] {
			continue
		}
		s.code, s.rest, kept = append(s.code, source[kept:i]...), source[i:], i
		if n := l.skip(s); n > 0 {
			mark := byte('"')
			if s.at("//") || s.at("/*") || s.at("#") {
				mark = ' '
			}
			s.code, kept, i = append(s.code, mark), i+n, i+n-1
		}
	}
	return append(s.code, source[kept:]...)
}

func (s *scanner) at(start string) bool { return starts(s.rest, start) }

// through returns the length up to the end of closer, which is looked for after from bytes.
func (s *scanner) through(from int, closer string) int {
	if i := bytes.Index(s.rest[from:], []byte(closer)); i >= 0 {
		return from + i + len(closer)
	}
	return len(s.rest)
}

// comment returns the length of a comment in the style of C, or 0.
func (s *scanner) comment() int {
	switch {
	case s.at("//"):
		return s.through(2, "\n")
	case s.at("/*"):
		return s.through(2, "*/")
	}
	return 0
}

// quoted returns the length of a string with escapes, between quotes of that
// many bytes. To end with its line keeps a stray quote from hiding what follows.
func (s *scanner) quoted(quoteLength int, endsWithLine bool) int {
	quote := s.rest[:quoteLength]
	for i := quoteLength; i < len(s.rest); i++ {
		switch b := s.rest[i]; {
		case b == '\\' && starts(s.rest[i:], "\\\r\n"):
			i += 2
		case b == '\\':
			i++
		case b == quote[0] && bytes.HasPrefix(s.rest[i:], quote):
			return i + quoteLength
		case b == '\n' && endsWithLine:
			return i
		}
	}
	return len(s.rest)
}
