package manifest

import (
	"errors"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"humangate/internal/meaning/walk"
)

func readGoMod(content []byte) (m manifest, err error) {
	mod, err := modfile.Parse("go.mod", walk.WithoutBOM(content), nil)
	if err != nil {
		f := &walk.Error{Cause: "is no valid go.mod"}
		if all, ok := errors.AsType[modfile.ErrorList](err); ok && len(all) > 0 {
			f.Line = all[0].Pos.Line
		}
		return m, f
	}
	if mod.Module != nil {
		m.name = moduleName(mod.Module.Mod.Path)
	}
	local := map[module.Version]bool{}
	for _, r := range mod.Replace {
		what := "a `replace` of " + show(r.Old.Path) + " with " + show(r.New.String())
		m.addSource(newEntry(r.Syntax.Start.Line, what, r.Old.Path, r.Old.Version+" "+r.New.String()))
		local[r.Old] = r.New.Version == ""
	}
	for _, r := range mod.Require {
		if !local[r.Mod] && !local[module.Version{Path: r.Mod.Path}] {
			m.addDependency(r.Syntax.Start.Line, moduleName(r.Mod.Path), r.Indirect)
		}
	}
	return m, nil
}

// moduleName leaves out the major version, so that an upgrade is no new dependency.
func moduleName(path string) string {
	name, _, _ := module.SplitPathVersion(path)
	return name
}
