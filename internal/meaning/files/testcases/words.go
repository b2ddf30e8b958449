package testcases

import (
	"bytes"
	"unicode/utf8"
)

// countWord counts the places where word stands by itself, and the code around it passes a test.
func countWord(code []byte, word string, isTest func(before, after []byte) bool) (n int) {
	for from := 0; ; {
		i := bytes.Index(code[from:], []byte(word))
		if i < 0 {
			return n
		}
		before, after := code[:from+i], code[from+i+len(word):]
		joined := len(before) > 0 && inWord(before[len(before)-1]) || len(after) > 0 && inWord(after[0])
		if !joined && isTest(before, after) {
			n++
		}
		from += i + len(word)
	}
}

func inWord(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b == '$' || b >= utf8.RuneSelf
}

const space = " \t\r\n"

// firstWord returns the word that code starts with, if any, and what follows. It passes over space around the word.
func firstWord(code []byte) (word string, rest []byte) {
	code = bytes.TrimLeft(code, space)
	end := 0
	for end < len(code) && inWord(code[end]) {
		end++
	}
	return string(code[:end]), bytes.TrimLeft(code[end:], space)
}

// lastWord returns the word that code ends with, if any.
func lastWord(code []byte) string {
	code = bytes.TrimRight(code, space)
	start := len(code)
	for start > 0 && inWord(code[start-1]) {
		start--
	}
	return string(code[start:])
}

// lastByte returns the last one that is not space, or 0.
func lastByte(code []byte) byte {
	if code = bytes.TrimRight(code, space); len(code) > 0 {
		return code[len(code)-1]
	}
	return 0
}

func starts(code []byte, start string) bool { return bytes.HasPrefix(code, []byte(start)) }
