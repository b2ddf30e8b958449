package reading

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"

	"humangate/gate"
)

// Block is a plan's item as plain text: a file, a fold, or several files that the same folds cover whole.
type Block struct {
	Group Group
	Files []*File // none for a fold
	Fold  *Fold
	Lines []Line // to be printed with [Line.String]; none for a file that is Missing
	Needs []int  // the numbers of the folds that it refers to
}

// signs start the lines of each kind. Those of the author's lines differ from all others, so none can pass for ours.
var signs = map[Kind]string{Same: " ", Added: "+", Removed: "-", Note: `\`, Title: "## ", Remark: "#  ", Warning: "! "}

// String returns the line as a diff has it, with its sign. It may hold any bytes but "\n".
func (l Line) String() string {
	if l.Kind == Folded && l.Text == "" {
		return "#  " + foldNames([]int{l.Fold}) + " here"
	}
	return signs[l.Kind] + l.Text
}

// Draw writes a plan as text. A list of files that would take more than nameLines lines
// ends by numbering the rest; with 0, every file is named.
func Draw(p Plan, nameLines int) []Block {
	var blocks []Block
	type alike struct {
		group Group
		op    gate.Op
		folds string
	}
	repeats := map[alike]int{}
	for _, item := range p.Items {
		b := Block{Group: item.Group, Fold: item.Fold}
		if f := item.File; f != nil {
			if f.Repeats {
				key := alike{item.Group, f.Op, foldNames(f.Folds)}
				if i, ok := repeats[key]; ok {
					blocks[i].Files = append(blocks[i].Files, f)
					continue
				}
				repeats[key] = len(blocks)
			}
			b.Files, b.Needs = []*File{f}, slices.Clone(f.Folds)
		}
		blocks = append(blocks, b)
	}
	names := lister{most: nameLines, same: map[string]int{}}
	for i := range blocks {
		switch b := &blocks[i]; {
		case b.Fold != nil:
			b.drawFold(&names)
		case b.Files[0].Repeats:
			b.drawRepeats(&names)
		case !b.Files[0].Missing:
			b.drawFile(b.Files[0])
		}
	}
	return blocks
}

func (b *Block) add(kind Kind, text string) { b.Lines = append(b.Lines, Line{Kind: kind, Text: text}) }

func (b *Block) drawFile(f *File) {
	for _, finding := range f.Findings {
		b.add(Warning, finding.Place().String()+" "+finding.Text)
	}
	for _, line := range f.Header {
		// The two lines that name the file again go where there is little else to see of it.
		if len(f.Folds) == 0 || !strings.HasPrefix(line, "--- ") && !strings.HasPrefix(line, "+++ ") {
			b.add(Header, line)
		}
	}
	if f.Differs != "" {
		b.add(Warning, "This file "+f.Differs+".")
	}
	if len(f.Folds) > 0 {
		if cautions := f.cautions(); len(cautions) > 0 {
			b.add(Warning, strings.Join(cautions, ", "))
		}
		b.add(Remark, lo.Ternary(len(f.Shown) > 0, "Also has ", "Has ")+foldNames(f.Folds)+".")
	}
	b.addDiff(f.Shown)
}

// addDiff adds lines of a diff, with remarks where they are hard to follow.
func (b *Block) addDiff(lines []Line) {
	gists, base := gistsOf(lines), 0
	for i, line := range lines {
		if line.Kind == Hunk && line.Base != base {
			base = line.Base
			b.add(Remark, "The same file, against another merge base:")
		}
		for _, gist := range gists[i] {
			b.add(Remark, gist)
		}
		b.Lines = append(b.Lines, line)
	}
}

func (b *Block) drawFold(names *lister) {
	paths := slices.Compact(lo.Map(b.Fold.Places, func(p Place, _ int) gate.Path { return p.Path }))
	title := "Fold " + strconv.Itoa(b.Fold.Number) + ": the same edit in " + count(len(paths), "file")
	if len(b.Fold.Places) > len(paths) {
		title += ", " + count(len(b.Fold.Places), "time")
	}
	b.add(Title, title)
	b.addNames(names, paths)
	first := b.Fold.Places[0]
	b.add(Hunk, fmt.Sprintf("@@ -%d +%d @@ as in %s", first.Old, first.New, first.Path))
	b.addDiff(b.Fold.Lines)
}

func (b *Block) drawRepeats(names *lister) {
	f := b.Files[0]
	b.add(Title, count(len(b.Files), string(f.Op)+" file")+" with nothing but "+foldNames(f.Folds))
	b.addNames(names, lo.Map(b.Files, func(f *File, _ int) gate.Path { return f.Path }))
}

func (b *Block) addNames(names *lister, paths []gate.Path) {
	number := 0
	if b.Fold != nil {
		number = b.Fold.Number
	}
	lines, base := names.list(paths, number)
	for _, line := range lines {
		b.add(Remark, line)
	}
	if base > 0 && !slices.Contains(b.Needs, base) {
		b.Needs = append(b.Needs, base)
	}
}

func count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

// foldNames writes "fold 3", or "folds 1-4, 7".
func foldNames(numbers []int) string {
	numbers = slices.Sorted(slices.Values(numbers))
	var ranges []string
	for from, to := 0, 0; from < len(numbers); from = to + 1 {
		for to = from; to+1 < len(numbers) && numbers[to+1] == numbers[to]+1; {
			to++
		}
		text := strconv.Itoa(numbers[from])
		if to > from {
			text += "-" + strconv.Itoa(numbers[to])
		}
		ranges = append(ranges, text)
	}
	return english.PluralWord(len(numbers), "fold", "") + " " + strings.Join(ranges, ", ")
}
