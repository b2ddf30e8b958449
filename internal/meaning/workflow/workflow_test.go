package workflow

import (
	"flag"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"humangate/gate"
	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/ruletest"
)

// TestMain seeds the property tests. The command line can still say otherwise.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

const (
	ciPath  gate.Path = ".github/workflows/ci.yml"
	routine string    = "" // a verdict's Not
)

func ruleFor(path gate.Path) (rule.Routine, bool) {
	for _, r := range Routines {
		if r.Covers(path) {
			return r, true
		}
	}
	return rule.Routine{}, false
}

func verdictOf(path gate.Path, before, after string) rule.Verdict {
	r, _ := ruleFor(path)
	store := &ruletest.Store{}
	return r.Judge(store.Blobs(), rule.Edit{Before: store.File(path, before), After: store.File(path, after)})
}

// edit is a row of a table: two versions, and why the change is not routine.
type edit struct{ name, before, after, not string }

// checkEdits also saves each pair of versions as Windows editors do, which must change nothing.
func checkEdits(t *testing.T, path gate.Path, edits []edit) {
	t.Helper()
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for _, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			clean := verdictOf(path, e.before, e.after)
			if clean.Not != e.not {
				t.Errorf("got %q, want %q", clean.Not, e.not)
			}
			if strings.Contains(e.before+e.after, "\r") {
				return
			}
			if diff := cmp.Diff(clean, verdictOf(path, e.before, crlf(e.after))); diff != "" {
				t.Errorf("with CRLF: %s", diff)
			}
			if diff := cmp.Diff(clean, verdictOf(path, "\ufeff"+e.before, "\ufeff"+e.after)); diff != "" {
				t.Errorf("with a byte order mark: %s", diff)
			}
		})
	}
}

func TestWhichPathsAreCovered(t *testing.T) {
	for path, want := range map[gate.Path]bool{
		".github/workflows/ci.yml": true, ".gitea/workflows/a/ci.yaml": true, ".forgejo/workflows/ci.yml": true,
		".github/actions/a/action.yml": true, ".github/workflows/prompt.md": false, ".github/workflows/ci.yml/run.sh": false,
		".github/actions/a/index.js": false, "a/.github/workflows/ci.yml": false, ".github/dependabot.yml": false,
		"action.yml": false, ".github/workflows.yml": false, gate.PolicyPath: false, ".gitmodules": false,
		"CODEOWNERS": true, ".github/CODEOWNERS": true, ".gitea/CODEOWNERS": true, ".forgejo/CODEOWNERS": true,
		"docs/CODEOWNERS": true, "a/CODEOWNERS": false, "codeowners": false,
		".gitattributes": true, "a/b/.gitattributes": true, "a.gitattributes": false, ".gitattributes/a": false,
	} {
		if _, got := ruleFor(path); got != want {
			t.Errorf("%s: covered is %v, want %v", path, got, want)
		}
	}
}

func TestTheFoldersAreThoseThatTheDefaultPolicyProtects(t *testing.T) {
	var want []string
	for _, pattern := range gate.DefaultPolicy().Protected {
		if folder := pattern.String(); strings.HasSuffix(folder, "/") {
			want = append(want, folder[1:])
		}
	}
	if diff := cmp.Diff(want, append([]string{workflowFolders[0], actionFolder}, workflowFolders[1:]...)); diff != "" {
		t.Error(diff)
	}
}

func TestAFileThatCannotBeReadIsNotRoutine(t *testing.T) {
	for path, most := range map[gate.Path]int{ciPath: maxYAMLBytes, "CODEOWNERS": maxOwnersBytes, ".gitattributes": maxAttributesBytes} {
		if got := verdictOf(path, "#\n", strings.Repeat("#\n", most/2+1)).Not; got != "it is too large to check" {
			t.Errorf("%s, too large: %q", path, got)
		}
		r, _ := ruleFor(path)
		store := &ruletest.Store{}
		e := store.Edit(path, "# a\n", "# b\n")
		store.Lose(e.Before)
		if got := r.Judge(store.Blobs(), e).Not; got != "it "+rule.ErrMissing.Error() {
			t.Errorf("%s, missing: %q", path, got)
		}
	}
}

func TestAVerdictIsRememberedForItsKindOfFileAlone(t *testing.T) {
	store := &ruletest.Store{}
	blobs := store.Blobs()
	before, after := step("uses: a/b@v1"), step("uses: a/b@v2")
	for range 2 {
		if got := yamlFiles.Judge(blobs, store.Edit(ciPath, before, after)).Not; got != routine || store.Reads != 2 {
			t.Errorf("got %q after %d reads", got, store.Reads)
		}
	}
	if yamlFiles.Judge(blobs, store.Edit(".github/actions/a/action.yml", before, after)).Not == routine {
		t.Error("an action got a workflow's verdict")
	}
}

func TestNoCommentCanHideALine(t *testing.T) {
	for path, content := range map[gate.Path]string{ciPath: "jobs: {}\n", "CODEOWNERS": "* @a\n", ".gitattributes": "* binary\n"} {
		for hider, code := range map[string]string{
			"\r": "000D", "\r\r\n": "000D", "\u0085": "0085", "\u2028": "2028", "\u2029": "2029", "\f": "000C", "\v": "000B",
			"\x00": "0000", "\x1a": "001A", "\x1b": "001B", "\x7f": "007F", "\ufeff": "FEFF",
		} {
			hiding := content + "# a" + hider + "on: push\n"
			want := "line 2 has the invisible character U+" + code + ", which can hide a line"
			if got := verdictOf(path, content, hiding).Not; got != want {
				t.Errorf("%s, adding %q: %q", path, hider, got)
			}
			if got := verdictOf(path, hiding, content).Not; got != "before the change, "+want {
				t.Errorf("%s, removing %q: %q", path, hider, got)
			}
		}
		for after, want := range map[string]string{
			content + "# \x85\n":       "line 2 is not valid UTF-8",
			content + "# \xc0\x8a\n":   "line 2 is not valid UTF-8",
			"\xff\xfe#\x00":            "it is saved as UTF-16, and only UTF-8 is checked",
			"\xfe\xff\x00#":            "it is saved as UTF-16, and only UTF-8 is checked",
			content + "# é \ufffd 🙂\n": routine,
		} {
			if got := verdictOf(path, content, after).Not; got != want {
				t.Errorf("%s, %q: %q", path, after, got)
			}
		}
	}
}
