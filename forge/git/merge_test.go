package git

import (
	"strings"
	"testing"
)

func TestWhatIsAMergeOfAHeadIntoABase(t *testing.T) {
	t.Parallel()
	edit := func(pairs ...string) revision { return plain(strings.NewReplacer(pairs...).Replace(poem)) }
	first, last, both := edit("one", "1"), edit("six", "6"), edit("one", "1", "six", "6")
	script := func(r revision) revision { return revision{"100755", r.content} }
	o := newOrigin(t)
	fork := o.commit("main", revisions{"a": plain(poem), "b": plain(poem), "binary": plain("\x00" + poem)})
	for name, c := range map[string]struct {
		head, base, result revisions
		want               bool
	}{
		"other files":              {revisions{"a": first, "new": last}, revisions{"b": last}, revisions{"a": first, "new": last}, true},
		"the same files":           {revisions{"a": first, "b": last}, revisions{"a": last, "b": first}, revisions{"a": both, "b": both}, true},
		"the same edit":            {revisions{"a": first, "b": {}}, revisions{"a": first}, revisions{"b": {}}, true},
		"a mode and an edit":       {revisions{"a": script(plain(poem))}, revisions{"a": last}, revisions{"a": script(last)}, true},
		"a further line":           {revisions{"a": first}, revisions{"a": last}, revisions{"a": plain(both.content + "seven\n")}, false},
		"a further file":           {revisions{"a": first}, revisions{"a": last}, revisions{"a": both, "b": last}, false},
		"a further mode":           {revisions{"a": first}, revisions{"a": last}, revisions{"a": script(both)}, false},
		"the base's edit undone":   {revisions{"a": first}, revisions{"a": last}, revisions{"a": first}, false},
		"a file left out":          {revisions{"a": first, "b": first}, revisions{"a": last}, revisions{"a": both}, false},
		"a conflict, settled":      {revisions{"a": first}, revisions{"a": edit("one", "I")}, revisions{"a": first}, false},
		"an edit of what is gone":  {revisions{"a": first}, revisions{"a": {}}, revisions{"a": first}, false},
		"a binary edited on both":  {revisions{"binary": plain("\x001")}, revisions{"binary": plain("\x002")}, revisions{"binary": plain("\x001")}, false},
		"another edit in its name": {revisions{"a": first}, revisions{"b": last}, revisions{"a": last}, false},
	} {
		head, base := o.commit("topic", c.head, fork), o.commit("main", c.base, fork)
		commit := o.commit("group", c.result, base)
		m, err := o.mirrors.Fetch(t.Context(), o.want(head, commit))
		noError(t, err)
		if got, err := m.IsMerge(t.Context(), commit, base, head); got != c.want || err != nil {
			t.Errorf("%s: got %t and %v", name, got, err)
		}
		if got, err := m.IsMerge(t.Context(), head, base, head); got || err != nil || m.failed.Load() {
			t.Errorf("%s, not built on the base: got %t and %v; the mirror counts as damaged: %t", name, got, err, m.failed.Load())
		}
		m.Release()
	}
}
