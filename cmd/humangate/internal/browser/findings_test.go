package browser

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/gate"
)

func TestAFindingInAnUncountedFileComesFirstAndCanBeLeftOut(t *testing.T) {
	t.Parallel()
	const workflow = "on: push\njobs:\n  test:\n    steps:\n      - uses: acme/checkout@v4\n"
	files := policy("routine: [workflows]\nlight: [test/]\nguards: [install-scripts]\n")
	files[".github/workflows/ci.yml"] = workflow
	s := onApp(t, files)
	change := map[string]string{
		".github/workflows/ci.yml": strings.Replace(workflow, "v4", "v5", 1),
		"work/package.json":        "{\n  \"scripts\": {\n    \"postinstall\": \"node setup.js\"\n  }\n}\n",
	}
	maps.Copy(change, rig.Files("test", 2))
	pull := s.Open(change)
	card, b := pull.WaitState("waiting"), s.tabOf(s.client(s.Maintainer))

	const finding = "work/package.json:3 adds a `postinstall` script"
	api := []string{"--public-url", s.Bot.URL}
	listed, _, _ := s.command(append([]string{"list"}, api...)...)
	says(t, listed, "3 (weight 2)", finding)

	b.visit(s.url)
	b.shows("work/package.json:3")
	b.visit(s.page(card))
	b.shows(strings.ReplaceAll(finding, "`", ""), "3 counted files weigh 2", "1 finding", "routine", "light")
	lacks(t, eval[string](b, `document.querySelector("#files").innerText`), "protected")
	lacks(t, b.text(), "1 protected file")
	first := eval[[]string](b, `[...document.querySelectorAll("#f0 [open] :is(.finding strong, .found td:last-child)")].map((e) => e.innerText.trim())`)
	if want := []string{"work/package.json:3", `"postinstall": "node setup.js"`}; !slices.Equal(first, want) {
		t.Errorf("the first file shows %q", first)
	}

	t.Log("every counted file is a part of this change")
	for _, name := range []string{".github/workflows/ci.yml", "test/file-01.txt", "test/file-02.txt"} {
		b.tick(name)
	}
	b.press("Approve 3 ticked files")
	b.shows("Approved in part", "1 file must go")
	pull.Push(map[string]string{"work/package.json": ""})
	pull.WaitState("approved")

	t.Log("without the finding it needs nobody, and the audit trail says by which rules")
	delete(change, "work/package.json")
	s.Open(change).WaitSignal(gate.Success)
	audit, _, _ := s.command(append([]string{"audit"}, api...)...)
	says(t, audit, "cleared (light, workflows)")
	says(t, strings.Join(s.audited("cleared")[0].Rules, " "), "light workflows")
}
