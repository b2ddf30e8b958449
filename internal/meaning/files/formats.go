package files

import (
	"slices"
	"strings"
)

// The signatures here are first bytes, in which "?" stands for any. Libraries
// that name a file's type guess generously, from "icns" or from "%PDF-" anywhere
// near the start, and here a wrong guess would let a program through.

// These two count even in a file without a NUL.
const elfMark, pdfMark = "\x7fELF", "%PDF-"

// named are the binaries that a finding calls by name. They are tried first, so none passes for media.
var named = []struct {
	name       string
	signatures []string
}{
	{"executable (ELF)", []string{elfMark}},
	{"executable (Windows)", []string{"MZ"}},
	{"executable (Mach-O)", []string{"\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xfe\xed\xfa", "\xca\xfe\xba\xbe\x00\x00\x00\x02"}},
	{"executable (Java class)", []string{"\xca\xfe\xba\xbe"}},
	{"executable (WebAssembly)", []string{"\x00asm"}},
	{"script with binary content", []string{"#!"}},
	{"archive (zip)", []string{"PK\x03\x04"}},
	{"archive (gzip)", []string{"\x1f\x8b"}},
	{"archive (xz)", []string{"\xfd7zXZ\x00"}},
}

// media are the images, fonts and PDFs. A signature goes past the format's own mark only
// where that is short or a word. To ask for more would stop no forgery, and real files vary.
var media = []string{
	"\x89PNG",
	"\xff\xd8\xff", // JPEG
	"GIF87a", "GIF89a",
	"RIFF????WEBP",
	"BM????\x00\x00\x00\x00???\x00?\x00\x00\x00",
	"II*\x00", "MM\x00*", // TIFF
	"\x00\x00\x01\x00", "\x00\x00\x02\x00?\x00", "icns\x00", // icons and cursors
	"8BPS\x00\x01\x00\x00\x00\x00\x00\x00", // Photoshop
	"\x00\x00\x00?ftypavif", "\x00\x00\x00?ftypavis", "\x00\x00\x00?ftypheic", "\x00\x00\x00?ftypheix", "\x00\x00\x00?ftypmif1",
	"\x00\x00\x00\x0cJXL \r\n\x87\n", "\x00\x00\x00\x0cjP  \r\n\x87\n", // JPEG XL, JPEG 2000

	"\x00\x01\x00\x00\x00", "true\x00", "OTTO\x00", "ttcf\x00?\x00\x00", // TrueType, OpenType, and collections of them
	"wOFF", "wOF2",
	"???\x00???\x00?\x00?\x00" + strings.Repeat("?", 22) + "LP", // Embedded OpenType

	pdfMark,
}

// formatOf returns a blob's name among named, or else whether it is media.
func formatOf(blob []byte) (name string, isMedia bool) {
	matches := func(signature string) bool { return startsLike(blob, signature) }
	for _, format := range named {
		if slices.ContainsFunc(format.signatures, matches) {
			return format.name, false
		}
	}
	return "", slices.ContainsFunc(media, matches)
}

func startsLike(blob []byte, signature string) bool {
	if len(blob) < len(signature) {
		return false
	}
	for i := range len(signature) {
		if signature[i] != '?' && signature[i] != blob[i] {
			return false
		}
	}
	return true
}
