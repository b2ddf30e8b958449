package reading

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"
)

const (
	fewestFellows = 3  // fewer files make no pattern
	widestFolds   = 64 // so many of a file's folds are compared with those of its fellows
)

// departure is how a file differs from its fellows, the files that have its most widespread fold.
type departure struct {
	pattern *edit   // that fold
	extra   int     // how many more lines it changes than most of them
	lacks   []*edit // folds that nearly all of them have
	varies  []*edit // folds of which it has a version of its own
	counts  []*edit // folds that it has more or less often than most files with them
}

func (d departure) departs() bool { return d.extra > 0 || len(d.lacks)+len(d.varies)+len(d.counts) > 0 }

// describe needs the folds to have their numbers.
func (d *draft) describe() string {
	name := func(edits []*edit) string {
		return foldNames(lo.Map(edits, func(e *edit, _ int) int { return e.fold.Number }))
	}
	var ways []string
	if len(d.varies) > 0 {
		ways = append(ways, "has its own version of "+name(d.varies))
	}
	if lacks := lo.Without(d.lacks, d.varies...); len(lacks) > 0 {
		ways = append(ways, "lacks "+name(lacks)+", which nearly all files like it have")
	}
	if len(d.counts) == 1 {
		e := d.counts[0]
		ways = append(ways, "has "+name(d.counts)+" in "+count(d.times[e], "place")+", and most others in "+count(e.usualTimes, "place"))
	} else if len(d.counts) > 1 {
		ways = append(ways, "has "+name(d.counts)+" in more or fewer places than most others")
	}
	if d.extra > 0 {
		ways = append(ways, "changes "+english.Plural(d.extra, "line", "")+" more than most files with "+name([]*edit{d.pattern}))
	}
	return strings.Join(ways, "; ")
}

// findDepartures compares each draft with its fellows.
func findDepartures(drafts []*draft) {
	holders := map[*edit][]*draft{}
	for _, d := range drafts {
		d.tally()
		for _, e := range d.edits {
			holders[e] = append(holders[e], d)
		}
	}
	for e, files := range holders {
		times := lo.Map(files, func(d *draft, _ int) int { return d.times[e] })
		// Where many files are exceptions, as when a name changes wherever it is used, none stands out.
		if usual, ok := majority(times); ok && len(times)-lo.Count(times, usual) <= max(1, len(times)/4) {
			e.usualTimes = usual
		}
	}
	patterns := map[*edit]pattern{}
	for _, d := range drafts {
		d.varies = d.variants()
		d.counts = lo.Filter(d.edits, func(e *edit, _ int) bool { return e.usualTimes > 0 && d.times[e] != e.usualTimes })
		if len(d.edits) == 0 || d.edits[0].taken.files < fewestFellows {
			continue
		}
		d.pattern = d.edits[0]
		p, known := patterns[d.pattern]
		if !known {
			p = patternOf(holders[d.pattern])
			patterns[d.pattern] = p
		}
		d.lacks = d.lacking(p.expected)
		if p.settled {
			d.extra = p.beyond(d) - p.usual
		}
	}
}

// tally adds up the draft's parts.
func (d *draft) tally() {
	d.own = lo.CountBy(d.Lines, Line.changed) - sizeOf(d.parts)
	if len(d.parts) == 0 {
		return
	}
	type inBase struct {
		*edit
		base int
	}
	places := map[inBase]int{}
	d.times = map[*edit]int{}
	for _, p := range d.parts {
		if d.times[p.edit] == 0 {
			d.edits = append(d.edits, p.edit)
		}
		at := inBase{p.edit, d.Lines[p.first()].Base}
		places[at]++
		d.times[p.edit] = max(d.times[p.edit], places[at])
		if p.lines == nil {
			p.lines = lo.Uniq(lo.Map(slices.Collect(p.all), func(i, _ int) *usage { return d.usages[i] }))
		}
		for i := range p.all {
			if u := d.usages[i]; u.fold == nil || widerFirst(p.edit, u.fold) < 0 {
				u.fold = p.edit
			}
		}
	}
	slices.SortStableFunc(d.edits, widerFirst)
}

func (d *draft) widest() []*edit { return d.edits[:min(widestFolds, len(d.edits))] }

// variants returns the folds that the file doesn't have, though half or more of one of its runs is half or more of theirs.
func (d *draft) variants() (edits []*edit) {
	for r := range runs(d.Lines) {
		var like *edit
		shared := 0
		for i := range r.all {
			if u := d.usages[i]; u.fold != nil && u.telling && like == nil && d.times[u.fold] == 0 {
				like = u.fold
			}
		}
		if like == nil || like.taken.files < fewestFellows {
			continue
		}
		for i := range r.all {
			if d.usages[i].fold == like {
				shared++
			}
		}
		if 2*shared >= max(r.size(), like.size) && (shared < r.size() || shared < like.size) {
			edits = append(edits, like)
		}
	}
	return lo.Uniq(edits)
}

// lacking returns those of edits that the file doesn't make, be it by itself or as a part of a larger one.
func (d *draft) lacking(edits []*edit) []*edit {
	edits = slices.DeleteFunc(slices.Clone(edits), func(e *edit) bool { return d.times[e] > 0 })
	if len(edits) == 0 {
		return nil
	}
	has := lo.Keyify(d.usages)
	return slices.DeleteFunc(edits, func(e *edit) bool {
		return lo.EveryBy(e.lines, func(u *usage) bool { return lo.HasKey(has, u) })
	})
}

// pattern is what some fellows have in common.
type pattern struct {
	fellows  int
	have     map[*edit]int // how many of them have each fold
	expected []*edit       // the folds that three in four have
	usual    int           // how many lines most change beyond the folds that most have
	settled  bool          // there is such a number
}

func patternOf(fellows []*draft) pattern {
	p := pattern{fellows: len(fellows), have: map[*edit]int{}}
	needed := max(fewestFellows, (3*len(fellows)+3)/4)
	for _, d := range fellows {
		for _, e := range d.widest() {
			if p.have[e]++; p.have[e] == needed {
				p.expected = append(p.expected, e)
			}
		}
	}
	p.usual, p.settled = majority(lo.Map(fellows, func(d *draft, _ int) int { return p.beyond(d) }))
	return p
}

// majority returns the number that over half of numbers are, if there is one. It sorts them.
func majority(numbers []int) (int, bool) {
	slices.Sort(numbers)
	if middle := numbers[len(numbers)/2]; 2*lo.Count(numbers, middle) > len(numbers) {
		return middle, true
	}
	return 0, false
}

// beyond counts the lines that d changes outside the folds that most fellows have.
func (p pattern) beyond(d *draft) int {
	lines := d.own
	for _, e := range d.widest() {
		if 2*p.have[e] <= p.fellows {
			lines += d.times[e] * e.size
		}
	}
	return lines
}
