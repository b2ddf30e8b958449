package lockfile

import (
	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/walk"
)

// maxBytes is the size of the largest lock file that is read. The largest in use have about 30 MB.
const maxBytes = 64 << 20

func watches(e rule.Edit) bool {
	_, was := formatOf(e.Before.Name())
	_, is := formatOf(e.After.Name())
	return was || is
}

func reads(e rule.Edit) bool {
	f, _ := formatOf(e.After.Name())
	return f.read != nil && e.After.IsFile()
}

func check(blobs *rule.Blobs, edits []rule.Edit) []gate.Finding {
	return lo.FlatMap(edits, func(e rule.Edit, _ int) []gate.Finding { return newSources(blobs, e) })
}

// newSources reads the old version only if the new one has a source besides the registry.
func newSources(blobs *rule.Blobs, e rule.Edit) (findings []gate.Finding) {
	f, ok := formatOf(e.After.Name())
	if !ok || f.read == nil && e.After.IsFile() {
		return nil
	}
	reader := rule.Reader[[]use]{Name: "sources of " + f.name, Most: maxBytes, Read: f.uses}
	uses, err := reader.Of(blobs, e.After)
	if err != nil {
		return []gate.Finding{walk.Finding(e.Path(), err)}
	}
	// A file from elsewhere, such as a test's fixture, vouches for nothing here.
	var old []use
	if len(uses) > 0 && e.Before.Path == e.After.Path {
		old, err = reader.Of(blobs, e.Before)
	}
	known := map[source]bool{}
	for _, u := range old {
		known[u.source], known[u.encrypted()] = true, true
	}
	for _, u := range uses {
		if !known[u.source] {
			text := u.describe() + lo.Ternary(err != nil, " (its old version can't be read)", "")
			findings = append(findings, gate.Finding{Path: e.Path(), Line: u.line, Text: text})
		}
	}
	return findings
}
