package reading

import (
	"encoding/binary"
	"slices"

	"humangate/gate"
)

// offer returns the ways to cut a run: not at all; around the lines that no other file has;
// and wherever the files that have its lines change. The first is always the whole run.
func (f *folder) offer(file int, d *draft, r run) [][]part {
	ways := [][]part{{f.partOf(file, d, r)}}
	shared := false
	for i := range r.all {
		shared = shared || d.usages[i].files > 1 && d.usages[i].telling
	}
	if !shared || r.size() == 1 {
		return ways
	}
	steps := r.steps(d.Lines)
	for _, byCompany := range []bool{false, true} {
		if stretches := d.stretches(r, steps, byCompany); len(stretches) > 0 && stretches[0].size() < r.size() {
			parts := make([]part, len(stretches))
			for i, stretch := range stretches {
				parts[i] = f.partOf(file, d, stretch)
			}
			ways = append(ways, parts)
		}
	}
	return ways
}

// stretches returns the stretches of r whose lines other files have too. With byCompany,
// all telling lines of a stretch are in the same files.
func (d *draft) stretches(r run, steps []step, byCompany bool) (found []run) {
	var start step
	var company uint64
	end := func(at, next step) {
		if at != start {
			found = append(found, r.between(start, at))
		}
		start, company = next, 0
	}
	for s := 1; s < len(steps); s++ {
		var rarest *usage
		own := false
		for i := range r.between(steps[s-1], steps[s]).all {
			u := d.usages[i]
			if own = own || u.files < 2; u.telling && (rarest == nil || u.files < rarest.files) {
				rarest = u
			}
		}
		switch {
		case own:
			end(steps[s-1], steps[s])
		case byCompany && rarest != nil:
			if company != 0 && company != rarest.company {
				end(steps[s-1], steps[s-1])
			}
			company = rarest.company
		}
	}
	end(steps[len(steps)-1], step{})
	return found
}

func (f *folder) partOf(file int, d *draft, r run) part {
	f.key = f.key[:0]
	telling := false
	for i := range r.all {
		f.key = binary.LittleEndian.AppendUint32(f.key, d.usages[i].id)
		telling = telling || d.usages[i].telling
	}
	e := f.edits[string(f.key)]
	if e == nil {
		e = &edit{size: r.size(), telling: telling}
		f.edits[string(f.key)] = e
	}
	e.offered.count(file)
	return part{r, e}
}

// cheapest returns the parts to fold by that way to cut a run which leaves the least to read,
// if each fold's lines are shared out among its files.
func (d *draft) cheapest(ways [][]part) (best []part) {
	whole := ways[0][0].run
	const scale = 1 << 20 // shares are whole numbers, so that no rounding depends on the processor
	wholeFile := d.Op == gate.Added || d.Op == gate.Deleted
	unfit := func(p part) bool {
		return p.offered.files < 2 || p.idle || !p.telling && (!wholeFile || p.edit.size < whole.size())
	}
	var least int64
	for _, parts := range ways {
		parts = d.withoutCrumbs(slices.DeleteFunc(slices.Clone(parts), unfit), whole)
		var cost int64
		for _, p := range parts {
			cost += int64(p.edit.size+foldFrame) * scale / int64(p.offered.files)
		}
		if own := whole.size() - sizeOf(parts); own > 0 {
			cost += int64(own+hunkFrame) * scale
		}
		if len(parts) > 0 && (best == nil || cost <= least) {
			best, least = parts, cost
		}
	}
	return best
}

func sizeOf(parts []part) (size int) {
	for _, p := range parts {
		size += p.edit.size
	}
	return size
}

// What may be cut out of a run, in lines.
const (
	longPart = 20 // a part of so many may always
	edgePart = 8  // so may one of so many at the run's start or end, or where most of the run folds
	fewOwn   = 4  // a shorter one may where no more than so many don't fold
)

// withoutCrumbs drops the parts without which the rest of a run would be hard to follow.
func (d *draft) withoutCrumbs(parts []part, whole run) []part {
	folded := sizeOf(parts)
	own, pieces := whole.size()-folded, len(parts)
	return slices.DeleteFunc(parts, func(p part) bool {
		switch {
		case p.edit.size >= longPart:
			return false
		case len(p.removed) > 0 && len(p.added) > 0:
			return own > fewOwn*folded && p.edit.size < edgePart
		case p.edit.size >= edgePart:
			return own > folded && p.first() != whole.first() && p.last() != whole.last()
		case pieces > 2 && p.offered.files < fewestFellows:
			return true
		case d.Op == gate.Added || d.Op == gate.Deleted:
			return own > min(fewOwn, p.edit.size/2)
		}
		return own > fewOwn
	})
}
