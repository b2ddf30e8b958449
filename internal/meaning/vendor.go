package meaning

import (
	"strings"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning/govendor"
)

// inVendor reports whether the routine kind go-vendor decides about a path. A symlink in place of the folder is one.
func (q Question) inVendor(p gate.Path) bool {
	return strings.HasPrefix(string(p)+"/", govendor.Folder) && q.Policy.Allows(gate.RoutineGoVendor)
}

func (q Question) isVendorList(s *subject) bool { return s.Path == govendor.List && q.inVendor(s.Path) }

// explainVendor makes the vendored files routine that the list of modules
// explains, and gives each other one that is added or edited a finding. It
// goes by no class, so that no exemption can hide a hand edit.
func (j *judgement) explainVendor() {
	explains, why := j.vendorExplanation()
	for _, s := range j.files {
		if !j.inVendor(s.Path) {
			continue
		}
		s.Hashed = true
		after := s.edits[0].After
		// The target may have made the very same edit, by the same update of a module.
		landed := s.lands && s.landing.Before == s.landing.After
		// "go mod vendor" writes no symlink and no submodule.
		plain := !after.Exists() || after.IsFile()
		accounted := plain && explains(s.Path, after.Exists())
		explained := plain && landed || accounted && (s.From == "" || explains(s.From, false))
		switch {
		case explained && !s.lands:
			s.NotRoutine = unmergeable
		case explained && j.mayWeighLess(s):
			s.Routine = gate.RoutineGoVendor
		case explained || !after.Exists() || accounted:
		default:
			s.Findings = append(s.Findings, gate.Finding{Guard: gate.GuardGoVendor, Path: s.Path, Text: "is " + string(s.Op) + ", but " + why})
		}
	}
}

// vendorExplanation returns a test of the paths that the list of modules explains, and a clause for the others.
func (j *judgement) vendorExplanation() (explains govendor.Explanation, why string) {
	name, nothing := gate.Code(string(govendor.List)), func(gate.Path, bool) bool { return false }
	list, changed := lo.Find(j.files, j.isVendorList)
	switch {
	case !changed:
		return nothing, name + " doesn't change"
	case !list.lands:
		return nothing, name + " can't be merged with the target's"
	case list.From != "":
		return nothing, name + " is another file renamed"
	}
	explains, err := govendor.Explain(j.blobs, list.landing)
	if err != nil {
		return nothing, name + " " + err.Error()
	}
	return explains, name + " doesn't explain it"
}
