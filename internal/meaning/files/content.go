package files

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"humangate/internal/meaning/rule"
)

// content is all that the guards binaries and huge-files ask of a blob, so that it is read once.
type content struct {
	binary string // what it is, such as "executable (ELF)"; empty of text, an image, a font or a PDF
	inLFS  bool
	lines  int
}

const (
	maxContent = 64 << 20
	gitSample  = 8000 // git calls a file binary if it has a NUL among this many first bytes
)

var contents = rule.Reader[content]{Name: "content", Most: maxContent, Read: func(blob []byte) (content, error) {
	return describe(blob), nil
}}

// hasNewContent reports whether a counted file is added or edited. Neither a
// move nor a new mode is an edit, and a symlink or a submodule has no content.
func hasNewContent(e rule.Edit) bool {
	return e.Counted && e.After.IsFile() && (e.Before.ID != e.After.ID || !e.Before.IsFile())
}

func describe(blob []byte) content {
	blob = fromUTF16(blob)
	name, isMedia := formatOf(blob)
	switch {
	case bytes.IndexByte(blob[:min(len(blob), gitSample)], 0) < 0 && !startsLike(blob, elfMark) && !startsLike(blob, pdfMark):
		return content{lines: countLines(blob), inLFS: isLFSPointer(blob)}
	case isMedia:
		return content{}
	case name != "":
		return content{binary: name}
	case utf8.Valid(blob):
		return content{binary: "file with a NUL byte, for which git shows no diff", lines: countLines(blob)}
	}
	return content{binary: "binary file"}
}

// fromUTF16 returns UTF-16 text that has a byte order mark as UTF-8, and anything else as it is.
func fromUTF16(blob []byte) []byte {
	if !startsLike(blob, "\xff\xfe") && !startsLike(blob, "\xfe\xff") {
		return blob
	}
	text, err := unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM).NewDecoder().Bytes(blob)
	if err != nil || bytes.ContainsRune(text, 0) || bytes.ContainsRune(text, utf8.RuneError) {
		return blob
	}
	return text
}

func countLines(text []byte) int {
	if len(text) == 0 {
		return 0
	}
	return bytes.Count(text[:len(text)-1], []byte("\n")) + 1
}

// isLFSPointer is as lenient as Git LFS, which takes white space around a pointer, and extensions before its version.
func isLFSPointer(text []byte) bool {
	const most = 1024
	text = bytes.TrimSpace(text[:min(len(text), most)])
	return (startsLike(text, "version ") || startsLike(text, "ext-")) && bytes.Contains(text, []byte("oid sha256:"))
}
