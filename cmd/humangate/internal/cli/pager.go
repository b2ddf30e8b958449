package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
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
	// No context ends the pager: it takes Ctrl-C itself, and must put the terminal back.
	// So even a second Ctrl-C must not end this process under it.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	cmd := exec.Command("sh", "-c", "trap : INT; "+pager)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(text.String()), t.Out, t.Err
	cmd.Env = append([]string{"LESS=FRX", "LV=-c"}, os.Environ()...) // the user's own come later, and win
	if err := cmd.Run(); err != nil {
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
