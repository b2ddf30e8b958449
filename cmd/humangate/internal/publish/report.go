package publish

import (
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/check"
	"humangate/cmd/humangate/internal/checkout"
	"humangate/gate"
)

type state string

const (
	stateNothing   state = "nothing"
	stateWaiting   state = "waiting"
	stateReady     state = "ready" // in a dry run
	statePublished state = "published"
)

// result is the JSON of "humangate publish".
type result struct {
	State        state                `json:"state"`
	Target       checkout.Destination `json:"target"`
	Commit       string               `json:"commit,omitempty"`
	NewFiles     []gate.Path          `json:"new_files"`
	Ungated      bool                 `json:"ungated,omitempty"`
	Confirmed    bool                 `json:"confirmed,omitempty"`
	TokenRefused bool                 `json:"token_refused,omitempty"`
	Token        string               `json:"token,omitempty"`
	Command      string               `json:"command,omitempty"`
	Instruction  string               `json:"instruction,omitempty"`
	check.Verdict
}

const instruction = "Agents: show all of this to a person, and stop. Do not confirm it yourself, split the change or push it another way."

func (p *publication) report(r result) error {
	if p.JSON {
		return p.term.JSON(r)
	}
	term, to := p.term, gate.Visible(r.Target.String())
	switch r.State {
	case stateNothing:
		term.Printf("Nothing to publish: %s has all that is here.\n", to)
	case stateWaiting:
		p.explain(r)
	case stateReady, statePublished:
		why := "No rule trips."
		if r.Confirmed {
			why = "The token fits this change."
		} else if r.Ungated {
			why = "The policy does not gate this branch."
		}
		if r.State == stateReady {
			term.Printf("%s to %s. %s\n", term.Green("Would publish"), to, why)
		} else {
			term.Printf("%s %.7s to %s. %s\n", term.Green("Published"), r.Commit, to, why)
		}
		term.Arithmetic(r.Change)
		p.list("New files", r.NewFiles)
		p.list("Submodules that point elsewhere", movedSubmodules(r.Change))
	}
	return nil
}

func movedSubmodules(change gate.Change) []gate.Path {
	return lo.FilterMap(change.Files, func(f gate.File, _ int) (gate.Path, bool) {
		return f.Path, f.Op == gate.Modified && f.Rows[0].NewMode == checkout.SubmoduleMode
	})
}

func (p *publication) list(title string, paths []gate.Path) {
	p.term.Section(title+":", nil, lo.Map(paths, func(path gate.Path, _ int) []string { return []string{"  " + path.String()} }))
}

// explain prints why the change is gated, and how a person confirms it. It names no way around the gate.
func (p *publication) explain(r result) {
	term := p.term
	term.Println(term.Red("A person must look at this change."), "Nothing was staged, committed or pushed.")
	if r.TokenRefused {
		term.Println("  - The token does not fit: it is mistyped, or was made for other content, another remote or another branch")
	}
	term.Reasons(r.Reasons, r.Change)
	term.Println()
	term.Arithmetic(r.Change)
	fresh := ""
	if p.tip() == "" {
		fresh = ", a new branch"
	}
	term.Println(gate.Visible(fmt.Sprintf("Target: %s%s, at %s", r.Target, fresh, r.Target.URL)))
	term.Files(r.Change)
	counted := lo.FilterMap(r.Change.Files, func(f gate.File, _ int) (gate.Path, bool) { return f.Path, f.Counted() })
	p.list("New files that are not counted", lo.Without(r.NewFiles, counted...))
	term.Printf("\n%s\n", term.Bold(r.Instruction))
	term.Printf("Once a person has read it and agrees, this publishes exactly this change:\n\n  %s\n", r.Command)
}

func confirmLine(message, token string) string {
	line := "humangate publish "
	switch {
	case strings.HasPrefix(message, "-"):
		line += "--message=" + quote(message) + " "
	case message != "":
		line += "-m " + quote(message) + " "
	}
	return line + "--confirm " + token
}

func (p *publication) pullLine() string {
	branch := p.to.Branch
	if p.live.Tagged { // git would pull the tag
		branch = "refs/heads/" + branch
	}
	return "git pull --rebase --autostash " + quote(p.to.Remote) + " " + quote(branch)
}

// quote returns one shell word for text, on one line and all of it visible.
func quote(text string) string {
	if gate.Visible(text) == text {
		return shellescape.Quote(text)
	}
	// Not every sh knows $'...', but every printf knows these escapes.
	var escaped strings.Builder
	for _, b := range []byte(text) {
		switch {
		case b == '\n':
			escaped.WriteString(`\n`)
		case b < ' ' || b > '~' || strings.IndexByte(`\'"!`, b) >= 0:
			fmt.Fprintf(&escaped, `\0%03o`, b)
		default:
			escaped.WriteByte(b)
		}
	}
	return `"$(printf %b '` + escaped.String() + `')"`
}
