package review

import (
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
	"humangate/internal/reading"
)

func TestAFileIsShownBelowItsMarksAndInSourceOrder(t *testing.T) {
	var out strings.Builder
	f := gate.File{Path: "pay.sh", Op: gate.Modified, Class: gate.Ordinary, Rows: []gate.Row{{OldMode: "100644", NewMode: "100644"}},
		Lines: &gate.Lines{Added: 1, Binary: true, TurnedBinary: true, Hidden: true, RightToLeft: true}}
	patches := map[gate.Path]string{f.Path: "diff --git a/pay.sh b/pay.sh\n@@ -0,0 +1 @@\n+refund דן 500 - 20 #\x00\n"}
	showPlan(cli.NewTerminal(strings.NewReader(""), &out, &out), reading.Make(gate.Change{Files: []gate.File{f}}, patches, reading.Options{}))
	const want = `
━━ Source and tests ━━
pay.sh  [turned binary, hidden characters, right-to-left text]
diff --git a/pay.sh b/pay.sh
@@ -0,0 +1 @@
+refund דן 500 - 20 #\x00
\ Right-to-left text. In source order: +refund \u05d3\u05df 500 - 20 #\x00
`
	if out.String() != want {
		t.Errorf("got %s", &out)
	}
}
