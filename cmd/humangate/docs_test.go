package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

var (
	docsHeading = regexp.MustCompile(`(?m)^#+ `)
	docsFlag    = regexp.MustCompile(`--([a-z][a-z-]*)`)
)

// A command's own flags are in its section of cli.md. One that is also a variable
// is a setting, which several commands share, and may be in settings.md instead.
func TestTheDocsHaveEveryCommandAndFlag(t *testing.T) {
	t.Parallel()
	reference, settings := readDoc(t, "cli.md"), readDoc(t, "settings.md")
	sections := map[string]string{}
	for _, section := range docsHeading.Split(reference, -1) {
		title, text, _ := strings.Cut(section, "\n")
		sections[title] = text
	}
	known := map[string]bool{"help": true, "version": true}
	for _, command := range kong.Must(&commands{}, kong.Name("humangate")).Model.Leaves(true) {
		name := strings.TrimPrefix(command.FullPath(), "humangate ")
		section := sections[strings.Fields(name)[0]]
		if !strings.Contains(section, "humangate "+name) {
			t.Errorf("cli.md has no section that shows humangate %s", name)
		}
		for _, flag := range command.Flags {
			known[flag.Name] = true
			if len(flag.Envs) == 0 && !slices.Contains(flagsIn(section), flag.Name) {
				t.Errorf("cli.md's section on %s lacks --%s", name, flag.Name)
			}
			for _, variable := range flag.Envs {
				if !strings.Contains(reference+settings, strings.TrimSuffix(strings.TrimPrefix(variable, "HUMANGATE_"), "_FILE")) {
					t.Errorf("neither cli.md nor settings.md has %s, which %s takes", variable, name)
				}
			}
		}
	}
	for _, name := range flagsIn(reference) {
		if !known[name] {
			t.Errorf("cli.md has --%s, which no command takes", name)
		}
	}
}

func flagsIn(text string) (names []string) {
	for _, match := range docsFlag.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

func readDoc(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
