package walk

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// maxYAMLMarks bounds the library's tree to some hundred megabytes. A
// pnpm-lock.yaml of 15 MB has fewer, and one as pnpm wrote it needs no tree.
const maxYAMLMarks = 1_000_000

// YAML visits each document of a file, with scalars as strings. A key that is set twice is visited twice.
// It refuses anchors, tags and merge keys, which no package manager writes.
//
// A quick reader takes the layout that pnpm and Yarn write. If that one gives
// up, YAML calls forget, and then visits every value again with a full parser.
func YAML(content []byte, visit func(Value), forget func()) error {
	if quickYAML(string(content), visit) {
		return nil
	}
	forget()
	return fullYAML(content, visit)
}

func fullYAML(content []byte, visit func(Value)) error {
	if err := refuseOddBreaks(content); err != nil {
		return err
	}
	if err := limitMarks(content, ",:-?[{", maxYAMLMarks); err != nil {
		return err
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			line := 0
			_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &line) // the library gives it in no other way, and not always
			return &Error{line, "is not valid YAML"}
		}
		for _, root := range document.Content {
			if root.Kind == yaml.SequenceNode || root.Value != "" {
				return &Error{root.Line, "is no YAML mapping"}
			}
			if err := yamlNode(root, make([]Step, 0, 8), visit); err != nil {
				return err
			}
		}
	}
}

func yamlNode(n *yaml.Node, path []Step, visit func(Value)) error {
	switch {
	case isIndirect(n):
		return &Error{n.Line, "has a YAML anchor or tag"}
	case len(path) > maxDepth:
		return tooDeep(n.Line)
	case n.Value != "":
		visit(Value{path, n.Value, n.Line})
	}
	for i, child := range n.Content {
		step := Step{Index: i}
		if n.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			key := n.Content[i-1]
			if key.Kind != yaml.ScalarNode || isIndirect(key) || inherits(key.Value) {
				return &Error{key.Line, "has a YAML key that is no plain name"}
			}
			step = Step{key.Value, i / 2}
		}
		if err := yamlNode(child, append(path, step), visit); err != nil {
			return err
		}
	}
	return nil
}

func isIndirect(n *yaml.Node) bool {
	return n.Kind == yaml.AliasNode || n.Anchor != "" || n.Style&yaml.TaggedStyle != 0
}

// inherits reports whether a JavaScript parser may give a mapping the keys of the one that it has under key.
func inherits(key string) bool { return key == "<<" || key == "__proto__" }
