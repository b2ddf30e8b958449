package manifest

import (
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// installScripts finds the scripts in a package.json that run on install.
var installScripts = rule.Guard{
	Name:    gate.GuardInstallScripts,
	Watches: leavesPackageJSON,
	Reads:   leavesPackageJSON,
	Merges:  true,
	Check:   findNew(func(m manifest, _ rule.Version) []entry { return m.scripts }),
}

func leavesPackageJSON(e rule.Edit) bool { return formatOf(e.After.Path) == npmFormat }

// installFiles finds the files that an install runs or obeys. Any edit trips it, so it needs no content and no merge.
var installFiles = rule.Guard{
	Name:    gate.GuardInstallScripts,
	Watches: func(e rule.Edit) bool { return effectOnInstall(e.After) != "" },
	Check: func(_ *rule.Blobs, edits []rule.Edit) []gate.Finding {
		return lo.Map(edits, func(e rule.Edit, _ int) gate.Finding {
			return gate.Finding{Path: e.Path(), Text: happened(e) + ", and " + effectOnInstall(e.After)}
		})
	},
}

// effectOnInstall says what a file does when its project is installed, or "" if nothing.
func effectOnInstall(v rule.Version) string {
	const runs, configures = "can run on an install or a build", "can change what an install runs or fetches"
	folder, name := path.Split(fold(v.Path))
	switch {
	case slices.Contains([]string{"setup.py", "build.rs", "binding.gyp", ".pnpmfile.cjs", ".pnpmfile.mjs"}, name):
		return runs
	case slices.Contains([]string{".npmrc", "pip.conf", "pip.ini"}, name), strings.HasPrefix(name, ".yarnrc"):
		return configures
	// A symlink or a submodule can stand for the whole folder.
	case path.Base(folder) == ".cargo" && (name == "config.toml" || name == "config"), name == ".cargo" && !v.IsFile():
		return configures
	case strings.Contains("/"+folder, "/.husky/"), name == ".husky" && !v.IsFile():
		return "can run as a git hook"
	}
	return ""
}

func happened(e rule.Edit) string {
	switch {
	case !e.Before.Exists():
		return "is added"
	case e.IsMove():
		return "is moved here"
	case e.Before.ID == e.After.ID:
		return "changes its mode"
	}
	return "is edited"
}
