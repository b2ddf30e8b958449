package review

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
)

// AnswerTime is how long the bot is given to answer a command.
const AnswerTime = 30 * time.Second

var digestForm = regexp.MustCompile(`^[0-9a-f]{12}$`)

// Approval is the flags of "humangate approve", checked.
type Approval struct {
	digest   string
	only     gate.Patterns
	patience time.Duration
	reading  ReadingOptions
}

// NewApproval returns a usage error for flags that no comment could carry.
func NewApproval(digest string, only []string, timeout time.Duration, o ReadingOptions) (Approval, error) {
	a := Approval{digest: strings.ToLower(strings.TrimSpace(digest)), patience: timeout, reading: o}
	if digest != "" && !digestForm.MatchString(a.digest) {
		return a, cli.Usagef("--digest takes the 12 hex digits on the card, not %q", digest)
	}
	var texts []string
	for _, text := range only {
		pattern, err := gate.ParsePattern(text)
		if err != nil {
			return a, cli.Usagef("--only %q is no pattern: %v", text, err)
		}
		a.only, texts = append(a.only, pattern), append(texts, pattern.String())
	}
	// The bot must read exactly these patterns, or it would approve other files.
	if read, _ := gate.ParseCommand(a.command("0123456789ab")); read.Unclear || !slices.Equal(read.Only, texts) {
		return a, cli.Usagef("these --only patterns can't be written in a comment; give fewer, and put ? or * in place of unusual characters")
	}
	return a, nil
}

// ApproveCommand returns the comment that approves all of the gate with that digest.
func ApproveCommand(digest string) string { return "/approve " + digest }

// command returns the comment that approves the gate with that digest.
func (a Approval) command(digest string) string {
	line := ApproveCommand(digest)
	if len(a.only) > 0 {
		line += " only"
	}
	for _, pattern := range a.only {
		// Backticks keep Markdown from eating a * and a name from becoming a mention.
		quote := "`"
		if strings.Contains(pattern.String(), quote) {
			quote = `"`
		}
		line += " " + quote + pattern.String() + quote
	}
	return line
}

// DenyCommand returns the comment that says no. It has the reason on one line,
// since the bot reads no further.
func DenyCommand(reason string) (string, error) {
	words := strings.Fields(reason)
	if len(words) == 0 {
		return "", cli.Usagef("--reason is empty; say why, so that the author knows what to change")
	}
	return "/deny " + strings.Join(words, " "), nil
}
