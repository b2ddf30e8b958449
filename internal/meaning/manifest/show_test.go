package manifest

import (
	"fmt"
	"strings"
	"testing"

	"humangate/gate"
	"humangate/internal/meaning/ruletest"
)

func TestNoFindingShowsCredentials(t *testing.T) {
	urls := []string{
		"https://user:SECRET@example.com/a", "git+https://SECRET@github.com/a/b.git", "https://user:SECRET/x@example.com", "https://user:a@SECRET@example.com",
		"https://SECRET#@example.com", "https://example.com/SECRET/a/b.tgz", "https://github.com/a/b?token=SECRET", "user:SECRET@example.com:a/b",
	}
	for path, templates := range map[gate.Path][]string{
		"package.json":     {`{"dependencies": {"a": %q}}`, `{"resolutions": {"a@%s": "b/c"}}`, `{"dependencies": {%q: ""}}`, `{%[1]q: 1, %[1]q: 2}`, `{"a": %s}`},
		"Cargo.toml":       {"dependencies.a.git = %q", "dependencies.a.registry = %q", "patch.%q.a.git = 'b'", "a = %s"},
		"pyproject.toml":   {"project.dependencies = ['a @ %s']", "tool.uv.index-url = %q", "tool.uv.sources.a.url = %q"},
		"requirements.txt": {"%s", "-i %s", "-e %s", "-r %s", "--trusted-host %s", "--what=%s"},
		"go.mod":           {"replace a => %q v1.0.0", "what %s"},
	} {
		for _, template := range templates {
			for _, url := range urls {
				var s ruletest.Store
				content := fmt.Sprintf(template, url)
				findings := s.Check(dependencySources, s.Edit(path, "", content))
				if len(findings) == 0 || strings.Contains(strings.ToUpper(fmt.Sprint(findings)), "SECRET") {
					t.Errorf("%s gives %v", content, findings)
				}
			}
		}
	}
}
