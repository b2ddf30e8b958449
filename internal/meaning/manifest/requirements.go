package manifest

import (
	"path"
	"strings"

	"github.com/samber/lo"
)

// isRequirements reports whether a folded path has one of the usual names of pip's files.
func isRequirements(folded string) bool {
	folder, name := path.Split(folded)
	stem, isText := strings.CutSuffix(name, ".txt")
	return isText && (strings.HasPrefix(stem, "requirements") || strings.HasSuffix(stem, "requirements") ||
		strings.HasPrefix(stem, "constraints") || path.Base(folder) == "requirements")
}

// pipOptions has the options of a requirements file, each with whether it takes a value.
var pipOptions = map[string]bool{
	"--index-url": true, "--extra-index-url": true, "--find-links": true, "--trusted-host": true,
	"--requirement": true, "--constraint": true, "--editable": true,
	"--hash": true, "--no-binary": true, "--only-binary": true, "--use-feature": true, "--config-settings": true, "--global-option": true,
	"--no-index": false, "--prefer-binary": false, "--require-hashes": false, "--pre": false,
}

var pipShortOptions = map[string]string{
	"-i": "--index-url", "-f": "--find-links", "-r": "--requirement", "-c": "--constraint", "-e": "--editable", "-C": "--config-settings",
}

func readRequirements(content []byte) (m manifest, err error) {
	lines, err := pipLines(content)
	for _, l := range lines {
		// The options begin at the first word that starts with a dash.
		words := strings.Fields(l.text)
		requirement := lo.TakeWhile(words, func(word string) bool { return word[0] != '-' })
		if len(requirement) > 0 {
			m.addRequirement(use{line: l.number}, strings.Join(requirement, " "))
		}
		if !m.addPipOptions(l.number, words[len(requirement):]) {
			m.addSource(newEntry(l.number, "an option whose effect is unclear", l.text, ""))
		}
	}
	return m, err
}

// addPipOptions reports whether it has understood all the words.
func (m *manifest) addPipOptions(line int, words []string) bool {
	for len(words) > 0 {
		option, value, attached := pipOption(words[0])
		words = words[1:]
		takesValue, known := pipOptions[option]
		if takesValue && !attached && len(words) > 0 {
			value, words = words[0], words[1:]
		}
		// pip splits as a shell does, so a quote may have kept what looks like an option from being a value.
		if value = strings.Trim(value, `"'`); !known || takesValue != (value != "") || strings.HasPrefix(value, "-") {
			return false
		}
		m.addPipOption(line, option, value)
	}
	return true
}

// pipOption returns the full name of the option in a word, or "", and the value that is attached to it.
func pipOption(word string) (option, value string, attached bool) {
	if len(word) >= 2 && pipShortOptions[word[:2]] != "" {
		return pipShortOptions[word[:2]], word[2:], len(word) > 2
	}
	option, value, attached = strings.Cut(word, "=")
	if _, exact := pipOptions[option]; exact {
		return option, value, attached
	}
	// pip takes any beginning that only one option has.
	if longer := lo.Filter(lo.Keys(pipOptions), func(full string, _ int) bool { return strings.HasPrefix(full, option) }); len(longer) == 1 {
		return longer[0], value, attached
	}
	return "", "", false
}

func (m *manifest) addPipOption(line int, option, value string) {
	switch option {
	case "--index-url":
		m.addMainIndex(line, value)
	case "--extra-index-url", "--find-links":
		m.addSource(index(line, value, option))
	case "--trusted-host":
		m.addSource(newEntry(line, "a trusted host"+showPlace("https://"+value), option+value, ""))
	case "--editable":
		if !strings.ContainsAny(value, `:/\`) {
			value = "./" + value // a bare name is a folder here
		}
		m.addRequirement(use{line: line}, value)
	case "--requirement", "--constraint":
		e := onDisk(newEntry(line, "an include of a file that is not checked"+showPlace(value), "include "+value, ""), value)
		e.included = true
		m.addSource(e)
	}
}
