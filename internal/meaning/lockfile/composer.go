package lockfile

import "humangate/internal/meaning/walk"

var packagist = []string{"packagist.org", "repo.packagist.org"}

// readComposer reads the URL of each package's source, archive and mirrors.
//
// Packagist keeps no archives, but points to GitHub's. So GitHub counts as the registry for a
// package that Composer has marked as Packagist's, and as a host like any other for a fork that composer.json names.
func readComposer(content []byte, found *sources) error {
	type entry struct{ list, place int }
	onGitHub, fromPackagist := map[entry]int{}, map[entry]bool{}
	err := walk.JSON(content, func(v walk.Value) {
		if v.Key(0) != "packages" && v.Key(0) != "packages-dev" || len(v.Path) < 3 {
			return
		}
		switch e, field := (entry{v.Path[0].Index, v.Path[1].Index}), v.Key(2); {
		case field == "notification-url":
			fromPackagist[e] = v.Text == "https://packagist.org/downloads/"
		case field != "source" && field != "dist":
		case v.Key(3) == "mirrors" && v.Key(5) == "url":
			found.add(v, 6, locate)
		case v.Key(3) != "url":
		case locate(v.Text) != source{host: gitHub}:
			found.add(v, 4, locate)
		case onGitHub[e] == 0:
			onGitHub[e] = v.Line
		}
	})
	for e, line := range onGitHub {
		if !fromPackagist[e] {
			found.note(source{host: gitHub}, line)
		}
	}
	return err
}
