package review

import (
	"regexp"
	"strings"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
)

var (
	boldStart    = regexp.MustCompile(`^(- )?\*\*(.+?)\*\*(.*)$`)
	findingStart = regexp.MustCompile("^- [*][*](`+)")
)

// firstScreen returns the lines of a card above its folded sections, each safe
// to print. What is folded is for a browser; approve shows git's own diff.
func firstScreen(card string) []string {
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(card, "\ufe0f", "")) { // it only makes a sign an emoji
		if strings.HasPrefix(line, "<details") {
			break
		}
		lines = append(lines, gate.Visible(strings.TrimRight(line, " \r\n")))
	}
	return lo.DropRightWhile(lines, lo.IsEmpty)
}

// showCard prints a card's first screen without its markup.
func showCard(term *cli.Terminal, card string) {
	fenced := false
	for _, line := range firstScreen(card) {
		bold := boldStart.FindStringSubmatch(line)
		place, text, isFinding := cutFinding(line)
		switch {
		case strings.HasPrefix(line, "```"):
			fenced = !fenced
		case fenced:
			term.Println("  " + bySign(term, line))
		case strings.HasPrefix(line, "### "):
			term.Println(term.Bold(line[len("### "):]))
		case isFinding:
			term.Println("- " + term.Bold(place) + " " + text)
		case bold != nil:
			term.Println(bold[1] + term.Bold(bold[2]) + bold[3])
		default:
			term.Println(line)
		}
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

// reasons returns why a card's gate is there, with a denial's reason among them.
func reasons(card string) []string {
	found := []string{}
	for _, line := range firstScreen(card) {
		if strings.HasPrefix(line, "```") { // the files are below the reasons
			break
		}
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
