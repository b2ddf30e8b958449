package reading_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var filler = strings.Repeat(" and so on", 100) + " "

// gistOf returns what is said of a line that replaces another. Both must still be shown whole.
func gistOf(t rapid.TB, before, after string) string {
	var c change
	c.add("a", "-"+before+"|+"+after)
	above, _, whole := strings.Cut(drawn(c.plan(), 0), "\n-"+before+"\n+"+after+"\n")
	if !whole {
		t.Fatalf("the lines are not in %s", above)
	}
	_, gist, _ := strings.Cut(above, "\n#  Line 1, in short: ")
	return gist
}

func TestALongLineIsSummedUp(t *testing.T) {
	for name, test := range map[string]struct{ before, after, want string }{
		"a version":         {"get/v1.2.3/x#", "get/v1.4.5/x#", `"v1.2.3" → "v1.4.5"`},
		"the same twice":    {"v1#v1#a", "v2#v2#b", `"v1" → "v2" (2 times), "a" → "b"`},
		"a line's end":      {"#", "#\r", `"" → "\r"`},
		"words like ours":   {"#", `#" → "`, `"" → "\" → \""`},
		"not a short line":  {"use v1", "use v2", ""},
		"not one rewritten": {"#", strings.Repeat("other ", 100), ""},
	} {
		t.Run(name, func(t *testing.T) {
			same(t, gistOf(t, strings.ReplaceAll(test.before, "#", filler), strings.ReplaceAll(test.after, "#", filler)), test.want)
		})
	}
}

func TestASummaryLeavesNoDifferenceOut(t *testing.T) {
	const quoted = `("(?:[^"\\]|\\.)*")`
	swap := regexp.MustCompile(quoted + " → " + quoted + `(?: \((\d+) times\))?`)
	words := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b1", ".", "/", " ", `"`, "é", "\xff", strings.Repeat("x", 30)}), 0, 6)
	line := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprint(strings.Join(words.Draw(t, "start"), ""), filler, strings.Join(words.Draw(t, "end"), ""))
	})
	rapid.Check(t, func(t *rapid.T) {
		before, after := line.Draw(t, "before"), line.Draw(t, "after")
		gist := gistOf(t, before, after)
		// What one line has and the other's side of the summary adds must be the same bytes.
		sides := [][]byte{[]byte(after), []byte(before)}
		for _, found := range swap.FindAllStringSubmatch(gist, -1) {
			times, _ := strconv.Atoi(found[3])
			for i := range sides {
				text, _ := strconv.Unquote(found[1+i])
				sides[i] = append(sides[i], strings.Repeat(text, max(1, times))...)
			}
		}
		slices.Sort(sides[0])
		slices.Sort(sides[1])
		if gist != "" && !slices.Equal(sides[0], sides[1]) {
			t.Fatalf("something is missing from %s", gist)
		}
	})
}
