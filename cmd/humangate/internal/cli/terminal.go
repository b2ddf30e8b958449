package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/fatih/color"
	"github.com/samber/lo"
	"golang.org/x/term"

	"humangate/gate"
)

// Terminal is a command's input and output. Printf and Println write what they
// are given, so pass outside text through gate.Visible; all other methods do
// that themselves. If a write to Out fails, the command does not exit 0.
type Terminal struct {
	In  io.Reader
	Out io.Writer // results
	Err io.Writer // progress, warnings and questions

	colour  bool
	answers *bufio.Reader
	ended   bool // the last answer met the end of input
	failed  error
}

// NewTerminal returns a Terminal that uses colour only if out is a terminal and
// NO_COLOR is not set.
func NewTerminal(in io.Reader, out, errOut io.Writer) *Terminal {
	return &Terminal{In: in, Out: out, Err: errOut, answers: bufio.NewReader(in),
		colour: IsTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// IsTerminal reports whether a stream, such as In or Out, is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Interactive reports whether a person can see a question and answer it.
func (t *Terminal) Interactive() bool { return IsTerminal(t.In) && IsTerminal(t.Out) }

// Printf writes to Out.
func (t *Terminal) Printf(format string, args ...any) {
	_, err := fmt.Fprintf(t.Out, format, args...)
	t.failed = cmp.Or(t.failed, err)
}

// Println writes a line to Out.
func (t *Terminal) Println(args ...any) { t.Printf("%s", fmt.Sprintln(args...)) }

// Notef writes one line of progress or warning to Err.
func (t *Terminal) Notef(format string, args ...any) {
	fmt.Fprintln(t.Err, gate.MarkOrder(oneLine(fmt.Sprintf(format, args...))))
}

// JSON writes v, indented, with every control or hidden character escaped.
func (t *Terminal) JSON(v any) error {
	var text, safe strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(v); err != nil {
		return err
	}
	// The encoder has escaped what is below a space. The rest can occur only
	// inside strings, where an escape means the same.
	for _, r := range text.String() {
		if r < utf8.RuneSelf-1 || gate.Visible(string(r)) == string(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	t.Printf("%s", safe.String())
	return t.failed
}

// Table writes rows in aligned columns, under a header unless that is nil.
func (t *Terminal) Table(header []string, rows [][]string) {
	if header != nil {
		rows = append([][]string{header}, rows...)
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := lo.Map(row, func(cell string, _ int) string { return gate.Visible(cell) })
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	t.failed = cmp.Or(t.failed, columns.Flush())
	for line := range strings.Lines(text.String()) {
		if line = strings.TrimRight(line, " \n"); header != nil {
			line, header = t.Bold(line), nil
		}
		t.Println(gate.MarkOrder(line))
	}
}

// Section writes a Table after a blank line and its title, which may be empty.
// Without rows it writes nothing.
func (t *Terminal) Section(title string, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	t.Println()
	if title != "" {
		t.Println(gate.Visible(title))
	}
	t.Table(header, rows)
}

// Ask puts a question on Err and returns the next line of In, trimmed. The end
// of input is an empty answer.
func (t *Terminal) Ask(ctx context.Context, question string) (string, error) {
	fmt.Fprint(t.Err, gate.Visible(question), " ")
	line, err := t.readLine(ctx)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.TrimSpace(line), err
}

// Ended reports whether the last answer met the end of input, as after Ctrl-D.
func (t *Terminal) Ended() bool { return t.ended }

// Confirm asks a question to which anything but "y" or "yes" means no. Check
// Interactive first where the answer must be a person's.
func (t *Terminal) Confirm(ctx context.Context, question string) (bool, error) {
	answer, err := t.Ask(ctx, question+" [y/N]")
	return err == nil && IsYes(answer), err
}

// IsYes reports whether an answer is "y" or "yes".
func IsYes(answer string) bool {
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// Bold returns s in bold, where colour is on.
func (t *Terminal) Bold(s string) string { return t.paint(s, color.Bold) }

// Dim returns s fainter, where colour is on.
func (t *Terminal) Dim(s string) string { return t.paint(s, color.Faint) }

// Green returns s in green, where colour is on.
func (t *Terminal) Green(s string) string { return t.paint(s, color.FgGreen) }

// Yellow returns s in yellow, where colour is on.
func (t *Terminal) Yellow(s string) string { return t.paint(s, color.FgYellow) }

// Red returns s in red, where colour is on.
func (t *Terminal) Red(s string) string { return t.paint(s, color.FgRed) }

// Cyan returns s in cyan, where colour is on.
func (t *Terminal) Cyan(s string) string { return t.paint(s, color.FgCyan) }

// Reverse returns s with its colour behind it, where colour is on. It can be part of a coloured text.
func (t *Terminal) Reverse(s string) string { return t.paint(s, color.ReverseVideo) }

// HasColour reports whether colour is on.
func (t *Terminal) HasColour() bool { return t.colour }

func (t *Terminal) paint(s string, attribute color.Attribute) string {
	if !t.colour {
		return s
	}
	c := color.New(attribute)
	c.EnableColor()
	return c.Sprint(s)
}
