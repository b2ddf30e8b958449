package gate

import (
	"slices"
	"strings"
)

// Report is what one source has said of a pull request. It only ever grows.
type Report struct {
	Source    string   `json:"source"`
	Runs      []string `json:"runs,omitempty"`
	Taint     []string `json:"session_taint,omitempty"`
	Sources   []string `json:"sources,omitempty"`
	Reasons   []string `json:"reasons,omitempty"`
	Escalate  bool     `json:"escalate,omitempty"`
	Overflown bool     `json:"overflown,omitempty"` // it said more than is kept; the audit has the rest
}

const (
	maxReportItems   = 100 // in each list of one source
	classifierSource = "classifier"
)

func (r *Report) add(more Report) {
	grow := func(list, items []string) []string {
		list = slices.Clone(list)
		for _, item := range items {
			switch item = clip(item, maxQuote); {
			case item == "" || slices.Contains(list, item):
			case len(list) < maxReportItems:
				list = append(list, item)
			default:
				r.Overflown = true
			}
		}
		return list
	}
	r.Runs, r.Taint = grow(r.Runs, more.Runs), grow(r.Taint, more.Taint)
	r.Sources, r.Reasons = grow(r.Sources, more.Sources), grow(r.Reasons, more.Reasons)
	r.Escalate = r.Escalate || more.Escalate
}

// summary lists up to most items of each kind.
func (r Report) summary(most int) string {
	var parts []string
	if r.Escalate {
		parts = append(parts, "calls for a person")
	}
	for _, list := range []struct {
		name  string
		items []string
	}{{"taint", r.Taint}, {"read", r.Sources}, {"says", r.Reasons}, {"run", r.Runs}} {
		if len(list.items) > 0 {
			parts = append(parts, list.name+" "+some(list.items, most, func(s string) string { return Code(clip(Visible(s), maxQuote)) }))
		}
	}
	if len(parts) == 0 {
		return "nothing to report"
	}
	return strings.Join(parts, "; ")
}

func (d *decision) report(more Report) {
	i := slices.IndexFunc(d.Reports, func(r Report) bool { return r.Source == more.Source })
	if i < 0 {
		i, d.Reports = len(d.Reports), append(d.Reports, Report{Source: more.Source})
	}
	d.Reports[i].add(more)
	d.note(EventReported, more.summary(maxReportItems))
	if more.Escalate {
		d.escalate(more.Source, strings.Join(more.Reasons, "; "), hexSum("%s %q %q %q %q", d.Change.Hash, more.Runs, more.Taint, more.Sources, more.Reasons))
		d.judge()
	}
}

// escalate takes a key for the change and all that was said of it. So a report
// that is sent twice doesn't undo the approval given in between, and any other does.
func (d *decision) escalate(source, reason, key string) {
	d.tighten(Hold{Kind: HoldEscalated, By: source, Note: clip(reason, maxQuote), Key: key})
}

// consultClassifier returns what stands between a change that trips no rule and Clear.
func (d *decision) consultClassifier() []Reason {
	switch opinion := d.facts.Opinion; {
	case opinion.Unasked || opinion.Failure != "":
		d.out.NeedsOpinion = true
		reason := Reason{Cause: CauseClassifier, Text: "The classifier has given no answer, and will be asked again"}
		if opinion.Failure != "" {
			reason.Detail = Code(clip(opinion.Failure, maxQuote))
		}
		return []Reason{reason}
	case !opinion.Escalate:
		return nil
	case d.facts.observing():
		return []Reason{{Cause: CauseClassifier, Text: "The classifier calls for a person"}}
	default:
		d.escalate(classifierSource, opinion.Reason, d.Change.Hash)
		return d.holdReasons()
	}
}
