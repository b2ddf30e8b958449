package main

import (
	_ "embed"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed files.txtar
var archive []byte

// files is the demo's two repositories, and what each pull request changes in them.
type files struct{ main, small, mass, network, egress map[string]string }

func loadFiles() files {
	parsed := txtar.Parse(archive)
	under := func(prefix string) map[string]string {
		found := map[string]string{}
		for _, file := range parsed.Files {
			if path, ok := strings.CutPrefix(file.Name, prefix); ok {
				found[path] = string(file.Data)
			}
		}
		return found
	}
	return files{main: under("main: "), small: under("small: "), mass: under("mass: "),
		network: under("network: "), egress: under("egress: ")}
}
