// Package workflow has the rules of the routine kind "workflows": for workflows
// and actions, for CODEOWNERS, and for .gitattributes.
//
// Each of them lifts a protection, and the file is then acted on by a program
// with a parser of its own. So a rule names the differences that are routine,
// and refuses all others, and any way of writing that parsers read differently.
package workflow

import (
	"fmt"

	"humangate/internal/meaning/rule"
)

// Routines are this package's rules.
var Routines = []rule.Routine{yamlFiles, codeOwners, gitAttributes}

// comparer returns the pins that an edit depends on, or an error that says why
// it is not routine. All errors in this package are worded to follow "is not routine, as ".
type comparer func(before, after text) ([]rule.Pin, error)

// judge makes a [rule.Routine.Judge] that reads files of at most so many bytes, and remembers its verdicts under name.
func judge(name string, most int64, compare comparer) func(*rule.Blobs, rule.Edit) rule.Verdict {
	verdictOf := func(before, after []byte) rule.Verdict {
		var pins []rule.Pin
		was, now, err := readBoth(before, after, decode)
		if err == nil {
			pins, err = compare(was, now)
		}
		if err != nil {
			return rule.Verdict{Not: err.Error()}
		}
		return rule.Verdict{Pins: pins}
	}
	remembered := rule.Comparer[rule.Verdict]{Name: name, Most: most, Compare: func(before, after []byte) (rule.Verdict, error) {
		return verdictOf(before, after), nil
	}}
	return func(blobs *rule.Blobs, e rule.Edit) rule.Verdict {
		if e.Before == e.After { // the target has made the same edit
			return rule.Verdict{}
		}
		verdict, err := remembered.Of(blobs, e)
		if err != nil {
			return rule.Verdict{Not: "it " + err.Error()}
		}
		return verdict
	}
}

// readBoth reads the two versions of a file. A fault that only the old one has is marked as such.
func readBoth[In, Out any](before, after In, read func(In) (Out, error)) (was, now Out, err error) {
	if now, err = read(after); err != nil {
		return was, now, err
	}
	if was, err = read(before); err != nil {
		err = fmt.Errorf("before the change, %w", err)
	}
	return was, now, err
}
