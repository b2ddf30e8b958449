package main

import (
	"context"
	"fmt"

	"humangate/cmd/humangate/internal/cli"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCmd) Help() string {
	return `Add the line for your shell to its startup file:

  source <(humangate completion bash)
  source <(humangate completion zsh)
  humangate completion fish | source`
}

// Run prints a hook that hands the typed line to humangate in COMP_LINE, so the
// script never falls behind the commands.
func (c completionCmd) Run(_ context.Context, term *cli.Terminal) error {
	const hook = "complete -o default -C humangate humangate"
	_, err := fmt.Fprintln(term.Out, map[string]string{
		"bash": hook,
		"zsh":  "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }\nautoload -Uz bashcompinit && bashcompinit\n" + hook,
		"fish": `complete --command humangate --no-files --arguments '(env COMP_LINE=(commandline --cut-at-cursor --current-process) humangate)'`,
	}[c.Shell])
	return err
}
