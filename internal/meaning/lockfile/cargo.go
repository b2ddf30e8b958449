package lockfile

import "humangate/internal/meaning/walk"

// readCargo reads each package's "source". Cargo also takes a package as a list of its fields, without their keys.
func readCargo(content []byte, found *sources) error {
	return walk.TOML(content, func(v walk.Value) {
		if (v.Key(0) == "package" || v.Key(0) == "root") && (v.Key(1) == "source" || len(v.Path) == 1) {
			found.add(v, 2, locateCrate)
		}
	})
}

// locateCrate knows crates.io by its whole name, since any other source on github.com is not the registry.
func locateCrate(address string) source {
	if address == "registry+https://github.com/rust-lang/crates.io-index" || address == "sparse+https://index.crates.io/" {
		return source{}
	}
	return locate(address)
}
