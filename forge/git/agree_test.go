package git

import (
	"cmp"
	"encoding/hex"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"humangate/forge/git/internal/objects"
	"humangate/gate"
)

var histories = flag.Int("histories", 4, "how many random histories of each object format are compared with git")

// history writes random commits into an origin, byte by byte, so that they can hold what git's commands refuse to make.
type history struct {
	*origin
	*rand.Rand
	format format
	unruly bool // its trees may be unsorted, have a name twice, or have names and modes that git only tolerates

	ids   []string
	trees []folder // of each of ids
}

// folder is a tree by name. A node has either an id or children.
type folder map[string]node

type node struct {
	mode, id string
	children folder
}

var (
	// Those around "a" sort differently as files and as folders.
	treeNames = []string{"a", "a.", "a-", "a0", "a b", "A", "b", "work", "é", "\xff", "new\nline", "tab\t", `"q\`, "-x", ".git", "..", "*"}
	fileModes = []string{"100644", "100644", "100755", "100664", "100600", "100775", "0100644", "120000", "160000"}
)

func oneOf[T any](h *history, choices []T) T { return choices[h.IntN(len(choices))] }

func (h *history) put(kind string, content []byte) string {
	id, err := (&sandbox{h.dir, h.format}).put(kind, content)
	noError(h.t, err)
	return id
}

// edit returns f with one name changed, at some depth.
func (h *history) edit(f folder, depth int) folder {
	edited, name := folder{}, oneOf(h, treeNames[:2+h.IntN(len(treeNames)-1)])
	maps.Copy(edited, f)
	switch old, dice := f[name], h.IntN(10); {
	case dice < 2:
		delete(edited, name)
	case dice < 6 && depth < 3:
		edited[name] = node{mode: oneOf(h, []string{"40000", "40000", "040000", "40755"}), children: h.edit(old.children, depth+1)}
	case dice == 6 && old.id != "":
		edited[name] = node{mode: oneOf(h, fileModes), id: old.id}
	default:
		edited[name] = node{mode: oneOf(h, fileModes), id: h.put(kindBlob, fmt.Appendln(nil, poem, h.IntN(20)))}
	}
	return edited
}

func (h *history) putFolder(f folder) string {
	key := func(name string) string {
		if f[name].children != nil {
			return name + "/"
		}
		return name
	}
	var entries []string
	add := func(mode, name, id string) {
		raw, err := hex.DecodeString(id)
		noError(h.t, err)
		entries = append(entries, mode+" "+name+"\x00"+string(raw))
	}
	for _, name := range slices.SortedFunc(maps.Keys(f), func(a, b string) int { return cmp.Compare(key(a), key(b)) }) {
		n := f[name]
		if n.children != nil {
			n.id = h.putFolder(n.children)
		}
		add(n.mode, name, n.id)
	}
	if h.unruly && h.IntN(12) == 0 {
		switch blob := h.put(kindBlob, []byte("odd\n")); h.IntN(4) {
		case 0:
			slices.Reverse(entries)
		case 1:
			add(modeFile, oneOf(h, treeNames), blob)
		case 2:
			add(modeFile, "\xff\xff/a", blob)
		case 3:
			add("644", "\xff\xff", blob)
		}
	}
	return h.put("tree", []byte(strings.Join(entries, "")))
}

// grow adds a commit on up to three recent ones, and makes it a branch.
func (h *history) grow(date func() int) {
	tree, parents := folder{}, ""
	if len(h.ids) > 0 && h.IntN(25) > 0 {
		for range oneOf(h, []int{1, 1, 2, 2, 2, 3}) {
			n := len(h.ids) - 1 - h.IntN(min(len(h.ids), 6))
			parents += "parent " + h.ids[n] + "\n"
			maps.Copy(tree, h.trees[n])
		}
	}
	for range h.IntN(6) {
		tree = h.edit(tree, 0)
	}
	who := fmt.Sprintf("agent <agent@example.com> %d +0000", date())
	id := h.put(kindCommit, fmt.Appendf(nil, "tree %s\n%sauthor %s\ncommitter %[3]s\n\n%d\n", h.putFolder(tree), parents, who, len(h.ids)))
	h.ids, h.trees = append(h.ids, id), append(h.trees, tree)
}

// answers is all that is asked of two commits.
type answers struct {
	Change   gate.Change // with the rows, the merge bases and the hash
	Moved    string
	Contains bool
	Files    []string
	Errors   string
}

func (h *history) ask(r *Repo, head, target string, path gate.Path) (a answers) {
	ctx, q := h.t.Context(), Query{Head: head, Target: target, Rules: emptyTrees[h.format], Policy: gate.DefaultPolicy()}
	var errs [5]error
	var d difference
	a.Change, errs[0] = r.Change(ctx, q)
	d, errs[1] = r.difference(ctx, q, true)
	a.Contains, errs[2] = r.Contains(ctx, target, head)
	list := func(e entry) error {
		a.Files = append(a.Files, fmt.Sprintf("%s %s %q", e.mode, e.id, e.path))
		return nil
	}
	errs[3] = r.eachFile(ctx, head, list)
	var at entry
	at, errs[4] = r.entryAt(ctx, head, path)
	noError(h.t, list(at))
	a.Moved, a.Errors = fmt.Sprintf("%#v", d), fmt.Sprint(errs)
	return a
}

func TestAnswersInProcessAreGits(t *testing.T) {
	t.Parallel()
	for seed := range 2 * *histories {
		f := []format{formatSHA1, formatSHA256}[seed%2]
		t.Run(fmt.Sprint(f, "/", seed), func(t *testing.T) {
			t.Parallel()
			h := &history{origin: newOriginOf(t, f), Rand: rand.New(rand.NewPCG(uint64(seed), 0)), format: f, unruly: seed/2%2 == 1}
			date := []func() int{
				func() int { return 1e9 + h.IntN(1000) },           // at random
				func() int { return 1e9 + len(h.ids) + h.IntN(4) }, // skewed
				func() int { return 1e9 },                          // equal
				func() int { return 1e9 - len(h.ids) },             // backwards
				func() int { return 1e9 + len(h.ids) },             // right
			}[seed%5]
			// git indexes the first pack, and the others are taken in process.
			var m *Mirror
			for range 3 {
				for range 14 {
					h.grow(date)
				}
				var err error
				m, err = h.mirrors.Fetch(t.Context(), Want{Key: "gitea/42", Remote: h.remote, Commits: h.ids})
				noError(t, err)
				defer m.Release()
			}
			if seed%4 < 3 {
				m.objects.Forget() // so that the packs are read from disk
			}
			// git reads the origin, which owes nothing to the code under test.
			byGit := &Repo{store: newStore(h.dir, t.TempDir())}
			for range 8 {
				head, target := oneOf(h, h.ids), oneOf(h, h.ids)
				path := gate.Path(oneOf(h, []string{"a", "a.", "a/a", "a./a", "a/a./a"}))
				wantSame(t, h.ask(m.Repo, head, target, path), h.ask(byGit, head, target, path))
				if !h.unruly {
					noError(t, m.objects.Diff(t.Context(), target, head, nil, func(string, objects.Version, objects.Version) error { return nil }))
				}
			}
			// Near commits are those with several merge bases.
			for i := 10; i < len(h.ids); i++ {
				head, target := h.ids[i], h.ids[i-1-h.IntN(3)]
				got, err := m.objects.MergeBases(t.Context(), head, target)
				noError(t, err)
				want, _ := byGit.mergeBases(t.Context(), head, target)
				wantSame(t, strings.Join(distinct(got), " "), strings.Join(want, " "))
			}
		})
	}
}
