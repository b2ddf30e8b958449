// Package released holds today's program to what earlier releases promised:
// that a program written against one keeps working, and that what it stored
// opens whole. Each release is a folder in testdata, which is never changed once
// it is committed. docs/testing.md says how to add one.
package released

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"humangate/cmd/humangate/internal/rig"
)

// thisTree is the root of the module under test.
const thisTree = "../../../.."

var (
	recordAs = flag.String("record", "", "have TestRecord keep its recording in testdata, under this release's `name`")
	source   = flag.String("source", thisTree, "the `folder` that has the source of the release to record")
)

func TestMain(m *testing.M) { rig.Main(m) }

// eachRelease runs test on every release's folder, side by side.
func eachRelease(t *testing.T, test func(t *testing.T, release string)) {
	t.Parallel()
	folders, err := os.ReadDir("testdata")
	check(t, err)
	if len(folders) == 0 {
		t.Fatal("testdata has no release")
	}
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			t.Parallel()
			test(t, filepath.Join("testdata", folder.Name()))
		})
	}
}

// TestRecord records a release, and holds it to its own recording. Without
// -record it does so for today's program in a temporary folder, so that
// recording still works on the day of the next release.
func TestRecord(t *testing.T) {
	t.Parallel()
	release := t.TempDir()
	if *recordAs != "" {
		release = filepath.Join("testdata", *recordAs)
		check(t, os.Mkdir(release, 0o755)) // and so never over an earlier recording
	}
	if *source != thisTree && os.Getenv("HUMANGATE_TEST_BINARY") == "" {
		t.Fatal("-source needs HUMANGATE_TEST_BINARY to name the program that was built from it")
	}
	t.Run("api", func(t *testing.T) {
		t.Parallel()
		recordAPI(t, release, *source)
		checkAPI(t, release, *source)
	})
	t.Run("commands", func(t *testing.T) {
		t.Parallel()
		recordCommands(t, release, *source)
		checkCommands(t, release, *source)
	})
	for _, kind := range storeKinds {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			recordStore(t, release, kind)
			checkStore(t, release, kind)
		})
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return content
}

func write(t testing.TB, content []byte, path ...string) {
	t.Helper()
	name := filepath.Join(path...)
	check(t, os.MkdirAll(filepath.Dir(name), 0o755))
	check(t, os.WriteFile(name, content, 0o644))
}

func readJSON[T any](t testing.TB, path ...string) (value T) {
	t.Helper()
	check(t, json.Unmarshal(read(t, path...), &value))
	return value
}

func writeJSON[T any](t testing.TB, value T, path ...string) {
	t.Helper()
	text, err := json.MarshalIndent(value, "", "\t")
	check(t, err)
	write(t, text, path...)
}
