package lockfile

import "humangate/internal/meaning/walk"

var pypi = []string{"pypi.org", "files.pythonhosted.org", "pypi.python.org"}

// readUV reads each package's source, and the files that it is installed from. Early versions of uv wrote "distribution".
func readUV(content []byte, found *sources) error {
	return walk.TOML(content, func(v walk.Value) {
		if v.Key(0) != "package" && v.Key(0) != "distribution" {
			return
		}
		switch v.Key(1) {
		case "source", "sdist", "wheels", "":
			switch v.Key(2) {
			case "url", "registry", "git", "path", "directory", "editable", "":
				found.add(v, 3, locate)
			}
		}
	})
}
