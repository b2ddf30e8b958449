package walk

import "bytes"

// JSONC is [JSON] with comments and trailing commas.
func JSONC(content []byte, visit func(Value)) error {
	if err := refuseOddBreaks(content); err != nil {
		return err
	}
	return JSON(standardize(content), visit)
}

// standardize returns a copy with spaces in place of comments and trailing commas. Whatever else is wrong, it leaves.
// The hujson library does the same by a recursion without limit, so a file of brackets would end the process.
func standardize(content []byte) []byte {
	out := bytes.Clone(content)
	comma, last := -1, byte('[') // a comma that only a value came before and nothing after, and the last mark
	for i := 0; i < len(out); i++ {
		switch c := out[i]; c {
		case ' ', '\t', '\n':
			continue
		case '/':
			length := commentLength(out[i:])
			if length == 0 {
				return out
			}
			for end := i + length; i < end; i++ {
				if out[i] != '\n' {
					out[i] = ' '
				}
			}
			i--
			continue
		case '"':
			for i++; i < len(out) && out[i] != '"'; i++ {
				if out[i] == '\\' {
					i++
				}
			}
			last = c
		case ',':
			if last != '[' && last != '{' && last != ',' {
				comma = i
			}
			last = c
		default:
			if (c == ']' || c == '}') && last == ',' && comma >= 0 {
				out[comma] = ' '
			}
			last = c
		}
		if comma != i {
			comma = -1
		}
	}
	return out
}

// commentLength returns the length of the comment that text starts with, or 0.
func commentLength(text []byte) int {
	if bytes.HasPrefix(text, []byte("//")) {
		comment, _, _ := bytes.Cut(text, []byte("\n"))
		return len(comment)
	}
	if rest, ok := bytes.CutPrefix(text, []byte("/*")); ok {
		if _, after, closed := bytes.Cut(rest, []byte("*/")); closed {
			return len(text) - len(after)
		}
	}
	return 0
}
