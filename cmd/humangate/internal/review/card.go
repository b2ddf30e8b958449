package review

import (
	"regexp"
	"strings"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/pull"
	"humangate/gate"
)

var (
	boldStart    = regexp.MustCompile(`^(- )?\*\*(.+?)\*\*(.*)$`)
	findingStart = regexp.MustCompile("^- [*][*](`+)")
)

// firstScreen returns what a card has above its folded sections, its own lines safe
// to print. What is folded is for a browser; approve shows git's own diff.
func firstScreen(card string) []pull.Block {
	var blocks []pull.Block
	for _, b := range pull.Blocks(card) {
		if strings.HasPrefix(b.Line, "<details") {
			break
		}
		b.Line = gate.Visible(strings.ReplaceAll(b.Line, "\ufe0f", "")) // it only makes a sign an emoji
		blocks = append(blocks, b)
	}
	return lo.DropRightWhile(blocks, func(b pull.Block) bool { return b.Line == "" && b.Fenced == nil })
}

// showCard prints a card's first screen without its markup.
func showCard(term *cli.Terminal, card string) {
	for _, b := range firstScreen(card) {
		bold := boldStart.FindStringSubmatch(b.Line)
		place, text, isFinding := cutFinding(b.Line)
		switch {
		case b.Info == "text":
			Quote(term, b.Fenced)
		case b.Fenced != nil:
			showFenced(term, b.Fenced)
		case strings.HasPrefix(b.Line, "### "):
			term.Println(term.Bold(b.Line[len("### "):]))
		case isFinding:
			term.Println("- " + term.Bold(place) + " " + text)
		case bold != nil:
			term.Println(bold[1] + term.Bold(bold[2]) + bold[3])
		default:
			term.Println(b.Line)
		}
	}
}

// showSince prints, after a request for changes, the card's patch of what the author has done since.
// Only the bot knows the earlier version.
func showSince(term *cli.Terminal, card string) {
	if len(pull.AskedOn(card)) == 0 {
		return
	}
	inside := false
	for _, b := range pull.Blocks(card) {
		switch {
		case strings.HasPrefix(b.Line, "<details><summary>The patch since that version"):
			inside = true
			term.Printf("\n%s\n", term.Bold("The patch since that version, as the card has it"))
		case !inside:
		case strings.HasPrefix(b.Line, "</details>"):
			return
		case b.Fenced != nil:
			showFenced(term, b.Fenced)
		case b.Line != "":
			term.Println(gate.Visible(b.Line))
		}
	}
}

// showFenced prints a card's list of files, or its patch.
func showFenced(term *cli.Terminal, lines []string) {
	for _, line := range lines {
		term.Println("  " + bySign(term, gate.VisibleLines(strings.TrimRight(line, " "))))
	}
}

// Quote prints a person's lines behind a bar, so that none can pass for the command's own.
func Quote(term *cli.Terminal, lines []string) {
	for _, line := range lines {
		term.Println(strings.TrimRight("  │ "+gate.VisibleLines(line), " "))
	}
}

// cutFinding reads a finding's line, the only kind of bullet whose bold part is one code span.
func cutFinding(line string) (place, text string, ok bool) {
	start := findingStart.FindStringSubmatch(line)
	if start == nil {
		return "", "", false
	}
	place, text, ok = strings.Cut(line[len(start[0]):], start[1]+"** ")
	return strings.TrimSpace(place), text, ok
}

// bySign colours a line of a file list or a patch.
func bySign(term *cli.Terminal, line string) string {
	switch line[:min(1, len(line))] {
	case "+":
		return term.Green(line)
	case "-":
		return term.Red(line)
	case "!", "@":
		return term.Yellow(line)
	}
	return line
}

// Reasons returns why a card's gate is there, with a denial's reason among them.
func Reasons(card string) []string {
	found := []string{}
	for _, b := range firstScreen(card) {
		if b.Fenced != nil && b.Info != "text" { // the files are below the reasons
			break
		}
		line := b.Line
		if place, text, ok := cutFinding(line); ok {
			found = append(found, place+" "+text)
		} else if note, ok := strings.CutPrefix(line, "  - "); ok {
			found = append(found, note)
		} else if bold := boldStart.FindStringSubmatch(line); bold != nil && bold[1] != "" {
			found = append(found, bold[2]+bold[3])
		}
	}
	return found
}
