package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/term"

	"humangate/internal/child"
)

// Page shows what write prints: through the user's pager if Out is a terminal,
// and else as it is. It returns once the pager has ended.
func (t *Terminal) Page(write func(*Terminal)) error {
	pager := pagerCommand()
	if pager == "" || !IsTerminal(t.Out) {
		write(t)
		return t.failed
	}
	var text strings.Builder
	buffered := *t // with t's colours
	buffered.Out = &text
	write(&buffered)
	// A signal ends the pager with the command's other processes. The trap keeps
	// the shell until then, since less itself outlives Ctrl-C.
	cmd := exec.Command("sh", "-c", "trap : INT; "+pager)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(text.String()), t.Out, t.Err
	cmd.Env = slices.Concat([]string{"LESS=FRX", "LV=-c"}, os.Environ(), []string{child.Mark}) // the user's own come later, and win
	screen := int(t.Out.(*os.File).Fd())
	modes, err := term.GetState(screen)
	if err != nil {
		return err
	}
	if err := cmd.Run(); err != nil {
		if now, _ := term.GetState(screen); now != nil && *now != *modes {
			_ = term.Restore(screen, modes) // a pager that was killed has left the keys unechoed
		}
		return fmt.Errorf("the pager, %s, failed (%w); set HUMANGATE_PAGER to another, or to cat", pager, err)
	}
	return nil
}

func pagerCommand() string {
	usual := ""
	if _, err := exec.LookPath("less"); err == nil {
		usual = "less -R"
	}
	return cmp.Or(os.Getenv("HUMANGATE_PAGER"), os.Getenv("PAGER"), usual)
}
