package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"humangate/gate"
	"humangate/internal/meaning/rule"
)

// yamlFiles takes an edit of a workflow or an action that raises versions, or changes only comments, layout and step names.
var yamlFiles = rule.Routine{
	Kind: gate.RoutineWorkflows,
	Covers: func(p gate.Path) bool {
		ext := path.Ext(string(p))
		return (ext == ".yml" || ext == ".yaml") && (inWorkflowFolder(p) || strings.HasPrefix(string(p), actionFolder))
	},
	Judge: func(blobs *rule.Blobs, e rule.Edit) rule.Verdict {
		folder, name := path.Split(string(e.Path()))
		switch {
		case (name == "action.yml" || name == "action.yaml") && !slices.Contains(workflowFolders, folder):
			return judgeAction(blobs, e)
		case inWorkflowFolder(e.Path()):
			return judgeWorkflow(blobs, e)
		}
		return rule.Verdict{Not: errOtherYAML.Error()}
	},
}

const actionFolder = ".github/actions/"

var workflowFolders = []string{".github/workflows/", ".gitea/workflows/", ".forgejo/workflows/"}

func inWorkflowFolder(p gate.Path) bool {
	return slices.ContainsFunc(workflowFolders, func(folder string) bool { return strings.HasPrefix(string(p), folder) })
}

// Nothing is known of what reads another file, and a template's comments can act.
var errOtherYAML = errors.New("it is neither a workflow nor an action")

var (
	judgeWorkflow = judge("workflow", maxYAMLBytes, compareAs(workflowSchema, "jobs"))
	judgeAction   = judge("action", maxYAMLBytes, compareAs(actionSchema, "runs"))
)

// maxGrowth keeps padding from making a file too large for a runner, which would switch it off.
const maxGrowth = 64 << 10

// compareAs compares files of a schema, which are known by a key at their top.
func compareAs(schema *place, required string) comparer {
	return func(before, after text) ([]rule.Pin, error) {
		was, now, err := readBoth(before, after, parse)
		if err != nil {
			return nil, err
		}
		if was.kind != 0 && !slices.ContainsFunc(was.fields, func(f field) bool { return f.key.value == required }) {
			return nil, errOtherYAML
		}
		c := newComparison(after)
		if err := c.compare(pair{was: was, now: now, place: schema}); err != nil {
			return nil, err
		}
		if len(after.content) > len(before.content)+maxGrowth {
			return nil, fmt.Errorf("its comments, names or spaces grow by more than %d KiB", maxGrowth>>10)
		}
		return c.pins, cmp.Or(checkSpelling(before, after), checkSilencers(before, after))
	}
}
