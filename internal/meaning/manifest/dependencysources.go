package manifest

import (
	"path"
	"strings"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// dependencySources finds what a manifest newly takes from neither its ecosystem's registry nor the repository.
var dependencySources = rule.Guard{
	Name:    gate.GuardDependencySources,
	Watches: leavesManifest,
	Reads:   leavesManifest,
	Merges:  true,
	Check:   findNew(foreignSources),
}

func foreignSources(m manifest, v rule.Version) []entry {
	return lo.Reject(m.sources, func(source entry, _ int) bool {
		target, inside := resolve(folderOf(v), source.path)
		return inside && (!source.included || isRequirements(fold(gate.Path(target))))
	})
}

// resolve follows a relative path from a folder, and reports whether it surely ends in the repository.
func resolve(folder, relative string) (target string, inside bool) {
	relative = strings.ReplaceAll(relative, `\`, "/")
	// These begin a drive, a scheme, a variable, an escape or a quote.
	if relative == "" || relative[0] == '/' || relative[0] == '~' || strings.ContainsAny(relative, `:$%{"'`) {
		return "", false
	}
	target = path.Join(folder, relative)
	return target, !strings.HasPrefix(target+"/", "../")
}
