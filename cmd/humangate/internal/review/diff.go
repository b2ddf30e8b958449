package review

import (
	"cmp"
	"strings"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/pull"
	"humangate/gate"
)

// showDiff prints every file of a change in the card's order, the uncounted ones
// too, since those are merged as well.
func showDiff(term *cli.Terminal, v pull.Verdict, d pull.Diff) {
	term.Printf("\n%s\n", term.Bold("The diff, from git at "+v.Pull.Head))
	if d.HasPins {
		term.Println("Go by the card for the weight and for what is routine: only the bot looks up the tags of pinned actions.")
	} else {
		term.Arithmetic(d.Change)
	}
	for _, gap := range gaps(d) {
		term.Println(term.Red(gap))
	}
	for _, f := range d.Change.InOrder() {
		showFile(term, f, d.Files[f.Path])
	}
}

func showFile(term *cli.Terminal, f gate.File, patch string) {
	term.Println()
	for _, finding := range f.Findings {
		term.Println(gate.MarkOrder(term.Red(cli.Finding(finding))))
	}
	if !f.Counted() {
		term.Println(term.Dim("Merged but not counted (" + string(f.Class) + "):"))
	}
	// git's header has no word for most marks, and a warning must come before the lines that it is about.
	if len(f.Marks()) > 0 {
		term.Println(gate.MarkOrder(term.File(f)))
	}
	patch = cmp.Or(patch, string(f.Op)+" "+f.Path.String()+": too large to show")
	inHeader := true
	for line := range strings.Lines(gate.MarkOrder(gate.VisibleLines(patch))) {
		line = strings.TrimSuffix(line, "\n")
		if inHeader = inHeader && !strings.HasPrefix(line, "@@"); inHeader {
			term.Println(term.Bold(line))
		} else {
			term.Println(bySign(term, line))
		}
	}
}

// gaps returns what a person must know before taking the diff for the whole truth.
func gaps(d pull.Diff) (warnings []string) {
	if missing := len(d.Change.Files) - len(d.Files); missing > 0 {
		warnings = append(warnings, "Too large to show: "+cli.Count(missing, "file")+". Read them in a checkout before you approve.")
	}
	if d.Unconfirmed {
		warnings = append(warnings, "This diff's hash is not the card's. That is to be expected if the bot uses a policy that is not in the repository; if not, approve nothing.")
	}
	return warnings
}
