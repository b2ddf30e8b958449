package api

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestAReportIsReadAsWindowsSavesIt(t *testing.T) {
	const text = "{\"escalate\": true, \"reason\": \"café\"}\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, body := range []string{text, "\ufeff" + text, utf16} {
		if r, err := readReport(strings.NewReader(body)); err != nil || !r.Escalate || r.Reason != "café" {
			t.Errorf("%q is read as %+v, %v", body, r, err)
		}
	}
}
