package reading_test

import (
	"fmt"
	"strings"
	"testing"

	"humangate/gate"
	"humangate/internal/reading"
)

func drawn(p reading.Plan, nameLines int) string {
	var text strings.Builder
	for _, block := range reading.Draw(p, nameLines) {
		for _, line := range block.Lines {
			text.WriteString(line.String() + "\n")
		}
	}
	return text.String()
}

func workflows() (c change) {
	for i := range 9 {
		hunks := " on: push|-use v1|+use v2"
		if i > 0 {
			hunks += "|@|+check it"
		}
		c.add(fmt.Sprintf("ci/a-workflow-with-a-long-name-%d.yml", i), hunks)
	}
	return c
}

func TestAPlanAsText(t *testing.T) {
	c := workflows()
	c.add("hook.sh", "+curl x", found)
	c.add("a, b}", "+new", added)
	c.add("c\nd", "+new", added)
	c.add("e", "+new", added)
	same(t, drawn(c.plan(), 0), `! hook.sh runs a script
diff --git a/hook.sh b/hook.sh
--- a/hook.sh
+++ b/hook.sh
@@ -1,0 +1,1 @@
+curl x
diff --git a/ci/a-workflow-with-a-long-name-0.yml b/ci/a-workflow-with-a-long-name-0.yml
! This file lacks fold 2, which nearly all files like it have.
#  Has fold 1.
diff --git a/"c\nd" b/"c\nd"
! hidden characters in its name
#  Has fold 3.
## Fold 1: the same edit in 9 files
#  ci/{a-workflow-with-a-long-name-0.yml, a-workflow-with-a-long-name-1.yml,
#  a-workflow-with-a-long-name-2.yml, a-workflow-with-a-long-name-3.yml,
#  a-workflow-with-a-long-name-4.yml, a-workflow-with-a-long-name-5.yml,
#  a-workflow-with-a-long-name-6.yml, a-workflow-with-a-long-name-7.yml,
#  a-workflow-with-a-long-name-8.yml}
@@ -2 +2 @@ as in ci/a-workflow-with-a-long-name-0.yml
 on: push
-use v1
+use v2
## Fold 2: the same edit in 8 files
#  the files of fold 1, without ci/a-workflow-with-a-long-name-0.yml
@@ -101 +101 @@ as in ci/a-workflow-with-a-long-name-1.yml
+check it
## Fold 3: the same edit in 3 files
#  "a, b}", "c\nd", e
@@ -1 +1 @@ as in "c\nd"
+new
## 2 added files with nothing but fold 3
#  "a, b}", e
## 8 modified files with nothing but folds 1-2
#  the files of fold 2
`)
}

func TestABlockNeedsTheFoldsThatItRefersTo(t *testing.T) {
	c := workflows()
	var needs [][]int
	for _, block := range reading.Draw(c.plan(), 0) {
		needs = append(needs, block.Needs)
	}
	same(t, needs, [][]int{{1}, nil, {1}, {1, 2}})
}

func TestAListThatIsCutNumbersTheRest(t *testing.T) {
	c := workflows()
	if text := drawn(c.plan(), 1); !strings.Contains(text, "name-1.yml,\n#  …} and 7 more files\n") || strings.Contains(text, "the files of fold 1") {
		t.Error(text)
	}
}

func TestFilesThatAFoldNamesAreNotNamedAgain(t *testing.T) {
	var c change
	for _, name := range []string{"billing", "cart", "catalog", "checkout", "email", "invoices"} {
		c.add("deploy/"+name+".yml", "-use v1|+use v2")
	}
	c.add("deploy/odd.yml", "-use v1|+use v2|+curl x")
	if text := drawn(c.plan(), 0); !strings.HasSuffix(text, "nothing but fold 1\n#  the files of fold 1, without deploy/odd.yml\n") {
		t.Error(text)
	}
}

func TestEachMergeBaseHasItsOwnHunksAndCounts(t *testing.T) {
	var c change
	c.many(3, "-use v1|+use v2")
	c.add("g", "-use v1|+use v2", func(f *gate.File) { f.Rows = append(f.Rows, f.Rows[0]) })
	c.add("h", "+own")
	c.patches["g"] += c.patches["g"]
	c.patches["h"] += c.patches["h"]
	if text := drawn(c.plan(), 0); !strings.Contains(text, "+own\n#  The same file, against another merge base:\n@@") || strings.Contains(text, "This file") {
		t.Error(text)
	}
}
