package released

import (
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/config"
)

const (
	commandsFile = "commands.txt"
	policyFile   = "policy.yml"
)

func TestTheCommandsFlagsAndSettingsAreKept(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) { checkCommands(t, release, thisTree) })
}

// The parser refuses a key or a value that it doesn't know.
func TestThePolicyKeysAreKept(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		text := read(t, release, policyFile)
		if _, err := config.ParsePolicy(text); err != nil {
			t.Errorf("%s is no longer a valid policy: %v", policyFile, err)
		}
		if _, err := config.ParsePolicy(append(text, "dropped_key: true\n"...)); err == nil {
			t.Error("an unknown key is accepted, so this test would miss one that is dropped")
		}
	})
}

func recordCommands(t *testing.T, release, tree string) {
	write(t, []byte(strings.Join(commandLine(t, tree), "\n")+"\n"), release, commandsFile)
}

func checkCommands(t *testing.T, release, tree string) {
	for _, line := range missing(entries(t, release, commandsFile), commandLine(t, tree)) {
		t.Error("no longer true:", line)
	}
}

// entries returns the lines of a list, without blank ones and comments.
func entries(t testing.TB, path ...string) []string {
	t.Helper()
	lines := slices.DeleteFunc(strings.Split(string(read(t, path...)), "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "#")
	})
	if len(lines) == 0 {
		t.Fatalf("%s is empty", path)
	}
	return lines
}

// missing returns the statements that no longer hold. A flag that was required may have become optional.
func missing(released, today []string) []string {
	return slices.DeleteFunc(slices.Clone(released), func(line string) bool {
		unconditional, _, _ := strings.Cut(line, " if given ")
		return slices.Contains(today, line) || slices.Contains(today, unconditional)
	})
}

// commandLine returns what a script can rely on, one statement a line. They are
// so worded that an addition makes none of them untrue.
func commandLine(t testing.TB, tree string) (statements []string) {
	t.Helper()
	help := func(command string) string {
		cmd := exec.Command(rig.Binary(t), append(strings.Fields(command)[1:], "--help")...)
		cmd.Env = append(rig.Environ(), "COLUMNS=100")
		out, err := cmd.Output()
		check(t, err)
		return string(out)
	}
	overview := help("humangate")
	statements = flagsIn("humangate", overview)
	for _, listed := range commandInHelp.FindAllStringSubmatch(overview, -1) {
		command := "humangate " + listed[1]
		statements = append(statements, describe(command, help(command))...)
	}
	return append(statements, variablesIn(t, tree)...)
}

var (
	commandInHelp  = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*(?: [a-z][a-z-]*)*)  +\S`)
	flagInHelp     = regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?(--[a-z0-9-]+)(=\S+)?(.*(?:\n {8,}.*)*)`)
	variableInHelp = regexp.MustCompile(`\$(HUMANGATE_\w+)`)
	variableInCode = regexp.MustCompile(`"(HUMANGATE_[A-Z_]*[A-Z])"`)
)

// describe reads one command's help.
func describe(command, help string) (statements []string) {
	usage, _, _ := strings.Cut(help, "\n")
	var required []string
	least, most := 0, 0
	for word := range strings.FieldsSeq(usage) {
		switch name, _, _ := strings.Cut(word, "="); {
		case strings.HasPrefix(word, "--"):
			required = append(required, name)
		case strings.HasPrefix(word, "<"):
			least, most = least+1, most+1
		case strings.HasPrefix(word, "[<"):
			most++
		}
	}
	condition := ""
	if len(required) > 0 {
		condition = " if given " + strings.Join(required, " ")
	}
	for n := least; n <= most; n++ {
		statements = append(statements, fmt.Sprintf("%s runs with %d argument(s)%s", command, n, condition))
	}
	return append(statements, flagsIn(command, help)...)
}

func flagsIn(command, help string) (statements []string) {
	for _, match := range flagInHelp.FindAllStringSubmatch(help, -1) {
		short, flag, value, text := match[1], command+" "+match[2], match[3], match[4]
		if value == "" {
			statements = append(statements, flag+" takes no value")
		} else {
			statements = append(statements, flag+" takes a value")
		}
		if strings.HasSuffix(value, ",...") {
			statements = append(statements, flag+" takes a list")
		}
		if short != "" {
			statements = append(statements, flag+" is also "+short)
		}
		for _, variable := range variableInHelp.FindAllStringSubmatch(text, -1) {
			statements = append(statements, flag+" is also $"+variable[1])
		}
	}
	return statements
}

// variablesIn finds the variables that the program's source names, since some have no flag.
func variablesIn(t testing.TB, tree string) []string {
	t.Helper()
	const ownFiles = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{println .}}{{end}}{{end}}`
	found := map[string]bool{}
	for _, file := range goList(t, tree, "-deps", "-f", ownFiles, "./cmd/humangate") {
		for _, match := range variableInCode.FindAllSubmatch(read(t, file), -1) {
			found["the source names $"+string(match[1])] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func TestOnlyABreakingChangeToACommandIsCaught(t *testing.T) {
	t.Parallel()
	const help = `Usage: humangate list [<repo>] [flags]

Flags:
  -L, --limit=N    At most so many
                   ($HUMANGATE_LIMIT).
      --json       Print JSON.
`
	for _, c := range []struct{ from, to, want string }{
		{"--json ", "--all    All.\n  -j, --json ", ""},
		{"[<repo>]", "[<repo> [<number>]]", ""},
		{"--json ", "--as-json ", "--json takes no value"},
		{"--json ", "--json=FIELDS ", "--json takes no value"},
		{"--limit=N", "--limit", "--limit takes a value"},
		{"-L, ", "    ", "--limit is also -L"},
		{"_LIMIT", "_MOST", "--limit is also $HUMANGATE_LIMIT"},
		{"[<repo>]", "<repo>", "runs with 0 argument(s)"},
		{"[<repo>]", "", "runs with 1 argument(s)"},
		{"[<repo>]", "--limit=N [<repo>]", "runs with 0 argument(s), runs with 1 argument(s)"},
	} {
		gone := missing(describe("list", help), describe("list", strings.Replace(help, c.from, c.to, 1)))
		if got := strings.ReplaceAll(strings.Join(gone, ", "), "list ", ""); got != c.want {
			t.Errorf("from %q to %q: want %q, got %q", c.from, c.to, c.want, got)
		}
	}
}
