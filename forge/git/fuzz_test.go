package git

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"humangate/forge"
	"humangate/gate"
)

func readerOf(text string) *bufio.Reader { return bufio.NewReader(strings.NewReader(text)) }

func FuzzReadRows(f *testing.F) {
	row := ":000000 100644 " + strings.Repeat("0", 40) + " " + strings.Repeat("a", 40) + " A\x00"
	for _, seed := range []string{"", row, row + "a\x00", row + "a", row + "\x00", row + row + row + "b\n\x00", ":\x00a\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		var again strings.Builder
		err := readRows(readerOf(raw), func(r gate.Row) error {
			noError(t, checkIDs(r.OldID, r.NewID))
			about := fmt.Sprintf(":%s %s %s %s ", r.OldMode, r.NewMode, r.OldID, r.NewID)
			fmt.Fprintf(&again, "%s%s\x00%s\x00", about, raw[again.Len()+len(about):][:1], string(r.Path))
			return nil
		})
		if err == nil && again.String() != raw {
			t.Errorf("read %q as %q", raw, again.String())
		}
	})
}

// A subject or a path must never pass for a commit or a row.
func FuzzReadSteps(f *testing.F) {
	id := strings.Repeat("a", 40)
	about := ":100644 100755 " + id + " " + id + " M"
	f.Add("Fix it", "a/b")
	f.Add(about, id)
	f.Add("", "\n"+about)
	f.Fuzz(func(t *testing.T, subject, path string) {
		_, _ = readSteps(readerOf(subject+"\x00"+path), func() {}) // whatever it is, without a panic
		if path == "" || strings.Contains(subject+path, "\x00") || len(subject+path) > 4000 {
			return
		}
		empty := id + "\x00" + id + "\x00" + subject + "\x00"
		steps, err := readSteps(readerOf(empty+empty+"\n"+about+"\x00"+path+"\x00"+empty), func() {})
		noError(t, err)
		var rows [][]gate.Row
		for _, s := range steps {
			rows = append(rows, s.rows)
		}
		wantSame(t, rows, [][]gate.Row{nil, {{OldMode: modeFile, NewMode: "100755", OldID: id, NewID: id, Path: gate.Path(path)}}, nil})
	})
}

// No content of a file may end its diff early, or go uncounted.
func FuzzReadDiff(f *testing.F) {
	f.Add("one\ntwo", 99)
	f.Add("diff --git a/00000001 b/00000001\nBinary files differ\n@@\n++", 9)
	f.Add(strings.Repeat("diff", 2000), 9000)
	f.Fuzz(func(t *testing.T, content string, room int) {
		header := "diff --git a/" + pairName(0) + " b/" + pairName(0) + "\n"
		var d diff
		_ = d.read(readerOf(header+content), 0, room) // whatever it is, without a panic

		hunks := "@@ -0,0 +1 @@\n+" + strings.ReplaceAll(content, "\n", "\n+") + "\n"
		out := readerOf(header + "--- /dev/null\n+++ b/x\n" + hunks + "diff next")
		noError(t, d.read(out, 0, room))
		wantSame(t, d.lines, gate.Lines{Added: strings.Count(content, "\n") + 1,
			Hidden: gate.HasHidden(strings.ReplaceAll(hunks, "\r\n", "\n")), RightToLeft: gate.HasRightToLeft(hunks)})
		if d.cut != (len(hunks) > room) || !d.cut && string(d.hunks) != hunks {
			t.Errorf("kept %q, cut %t", d.hunks, d.cut)
		}
		rest, _ := io.ReadAll(out)
		wantSame(t, string(rest), "diff next")
	})
}

func FuzzReadPack(f *testing.F) {
	for _, seed := range []string{"", "0000", "000dpackfile\n0009\x01PACK0000", "000dpackfile\n000b\x03s3cr3t", "000eERR s3cr3t", "00010002000400050", "ffff"} {
		f.Add(seed, uint16(64))
	}
	f.Fuzz(func(t *testing.T, reply string, most uint16) {
		r := remote{Remote: forge.Remote{Password: "s3cr3t"}}
		var pack bytes.Buffer
		err := r.readPack(readerOf(reply), &pack, int64(most))
		switch {
		case pack.Len() > int(most):
			t.Errorf("wrote %d bytes", pack.Len())
		case err == nil && (!strings.Contains(reply, "packfile") || !strings.Contains(reply, "0000")):
			t.Error("a reply without a pack or an end was taken")
		case errors.Is(err, io.EOF), err != nil && strings.Contains(err.Error(), r.Password):
			t.Errorf("got %v", err)
		}
	})
}
