package comments

import (
	"context"
	"maps"
	"slices"
	"strings"

	"humangate/forge/git"
	"humangate/gate"
	"humangate/internal/reading"
)

// A card shows little of a large patch, but must see more of it to know which edits repeat.
const (
	plannedBytes = 4 << 20
	plannedLines = 60_000
	nameLines    = 30 // for the files of one fold

	// crowdedFiles are so many that their list leaves a card no room for folds.
	crowdedFiles = gate.MaxCardBytes / len("  modified +1 −1      a\n")
)

// readPatch returns as much of a change's patch as a card is planned from.
func (c *Card) readPatch(ctx context.Context, change gate.Change) (git.Patch, error) {
	if len(c.Record.Change.Files) > crowdedFiles {
		return c.Git.Patch(ctx, change, gate.MaxCardBytes)
	}
	patch, err := c.Git.Patch(ctx, change, plannedBytes)
	if err != nil {
		return git.Patch{}, err
	}
	// Files that no card could hold may have used up the bytes, while smaller ones were left out.
	small := 0
	for _, text := range patch.Files {
		if len(text) < gate.MaxCardBytes {
			small += len(text)
		}
	}
	left := slices.DeleteFunc(slices.Clone(patch.Change.Files), func(f gate.File) bool { return f.Lines == nil || patch.Files[f.Path] != "" })
	if small < gate.MaxCardBytes && len(left) > 0 && len(patch.Files) > 0 {
		more, err := c.Git.Patch(ctx, gate.Change{Files: left}, gate.MaxCardBytes-small)
		if err != nil {
			return git.Patch{}, err
		}
		maps.Copy(patch.Files, more.Files)
	}
	return patch, nil
}

// withinLines returns as many of a change's patches as have plannedLines. Those that a card could hold come first.
func withinLines(patch git.Patch) map[gate.Path]string {
	sections := reading.Order(patch.Change)
	kept, room := map[gate.Path]string{}, plannedLines
	for _, large := range []bool{false, true} {
		for _, section := range sections {
			for _, f := range section.Files {
				text, read := patch.Files[f.Path]
				if n := strings.Count(text, "\n"); read && len(text) >= gate.MaxCardBytes == large && n <= room {
					kept[f.Path], room = text, room-n
				}
			}
		}
	}
	return kept
}

// passages plans the reading of a patch, and writes it for a card.
func passages(patch git.Patch) []gate.Passage {
	blocks := reading.Draw(reading.Make(patch.Change, withinLines(patch), reading.Options{}), nameLines)
	indexOf := map[int]int{} // by the number of a fold
	for i, b := range blocks {
		if b.Fold != nil {
			indexOf[b.Fold.Number] = i
		}
	}
	passages := make([]gate.Passage, len(blocks))
	for i, b := range blocks {
		p := &passages[i]
		for _, f := range b.Files {
			p.Files = append(p.Files, f.Path)
		}
		for _, number := range b.Needs {
			p.Needs = append(p.Needs, indexOf[number])
		}
		lines := b.Lines
		if len(lines) > 0 && (b.Group == reading.Generated || b.Group == reading.Scratch) {
			lines = slices.Insert(lines, 1, reading.Line{Kind: reading.Remark, Text: string(b.Group) + ": in the change but not counted."})
		}
		var text strings.Builder
		for _, line := range lines {
			text.WriteString(line.String() + "\n")
		}
		p.Text = text.String()
	}
	return passages
}
