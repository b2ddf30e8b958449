package propose

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var oneKey = []key{{guardsKey, "Why.", false, []entry{{"binaries", "seen"}}}}

const (
	blockKey = "# Why.\nguards:\n  - binaries # seen\n"
	flowKey  = "  # Why.\n  guards: [\n    binaries, # seen\n    ],\n"
)

func TestKeysAreAddedToAFileAsItWasSaved(t *testing.T) {
	t.Parallel()
	layouts := []struct{ name, saved, want string }{
		{"plain", "# Ours é.\nthreshold: 12 # why\n", "# Ours é.\nthreshold: 12 # why\n\n" + blockKey},
		{"no last line end", "\nthreshold: 12", "\nthreshold: 12\n\n" + blockKey},
		{"only comments", "# one\n# {two", "# one\n# {two\n\n" + blockKey},
		{"the key in a comment and as a value", "# guards: []\nscratch: [guards]\n", "# guards: []\nscratch: [guards]\n\n" + blockKey},
		{"indented", "  threshold: 12\n", "  threshold: 12\n\n" + indent("  ", blockKey)},
		{"a list at the margin", "scratch:\n- /tmp/\n", "scratch:\n- /tmp/\n\n" + blockKey},
		{"marks", "%YAML 1.2\n--- # go\nlines: 5\n...\n# end\n", "%YAML 1.2\n--- # go\nlines: 5\n\n" + blockKey + "...\n# end\n"},
		{"a closing ---", "lines: 5\n---", "lines: 5\n\n" + blockKey + "---"},
		{"only marks", "---\n...\n", "---\n\n" + blockKey + "...\n"},
		{"braces", "{lines: 5}\n", "{\n" + flowKey + "lines: 5}\n"},
		{"empty braces", "# {\n--- {}", "# {\n--- {\n" + flowKey + "}"},
		{"JSON", "{ # ours\n  \"lines\": 5\n}\n", "{ # ours\n" + flowKey + "  \"lines\": 5\n}\n"},
	}
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			if err != nil {
				t.Fatal(err)
			}
			return encoded
		}
	}
	for form, save := range map[string]func(string) string{
		"UTF-8":    func(text string) string { return text },
		"BOM":      func(text string) string { return "\ufeff" + text },
		"CRLF":     strings.NewReplacer("\n", "\r\n").Replace,
		"CR":       strings.NewReplacer("\n", "\r").Replace,
		"Latin-1":  strings.NewReplacer("é", "\xe9").Replace,
		"UTF-16LE": utf16(unicode.LittleEndian),
		"UTF-16BE": utf16(unicode.BigEndian),
	} {
		for _, c := range layouts {
			old, err := readDocument([]byte(save(c.saved)))
			if err != nil || old.has(guardsKey) {
				t.Errorf("%s, %s: it seems to have the key, or can't be read: %v", c.name, form, err)
				continue
			}
			if got, err := old.with(oneKey); err != nil || string(got.saved) != save(c.want) {
				t.Errorf("%s, %s: got %q, %v; want %q", c.name, form, got.saved, err, save(c.want))
			}
		}
	}
}

func TestAnEmptyFileGetsJustTheKeys(t *testing.T) {
	t.Parallel()
	empty, err := readDocument(nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := empty.with(oneKey); err != nil || string(got.saved) != blockKey {
		t.Errorf("got %q, %v", got.saved, err)
	}
}

func TestAKeyIsFoundHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"light: []", `"light": []`, "'light' : [a]", "{lines: 1, light: []}", "light: # which\n  - a"} {
		if d, err := readDocument([]byte(text)); err != nil || !d.has(lightKey) {
			t.Errorf("%q: not found: %v", text, err)
		}
	}
}

func TestAFileThatWouldGrowTooLargeIsRefused(t *testing.T) {
	t.Parallel()
	full, err := readDocument([]byte(strings.Repeat("# ......\n", 14563)))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := full.with(oneKey); err == nil || !strings.Contains(err.Error(), "left as it is") {
		t.Errorf("got %v", err)
	}
}
