package walk

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

type walker func([]byte, func(Value)) error

// visits returns each value as "line path=text", and then any error.
func visits(walk walker, text string) (all []string) {
	content, err := Clean([]byte(text))
	if err == nil {
		err = walk(content, func(v Value) {
			path := ""
			for _, s := range v.Path {
				path += fmt.Sprintf("/%s:%d", s.Key, s.Index)
			}
			all = append(all, fmt.Sprintf("%d %s=%s", v.Line, path, v.Text))
		})
	}
	if syntax, ok := errors.AsType[*Error](err); ok {
		return []string{fmt.Sprint(syntax.Line, " ", syntax.Cause)}
	} else if err != nil {
		return []string{err.Error()}
	}
	return all
}

func TestValuesComeWithTheirPathsAndLines(t *testing.T) {
	const deep = "is nested more than 200 levels deep"
	nested := func(open, end string) string { return strings.Repeat(open, 300) + strings.Repeat(end, 300) }
	for _, c := range []struct {
		walk       walker
		text, want string
	}{
		{JSON, "{\"a\": [\"\", 1,\n{\"\\u0062\": \"\\/\"}], \"c\": true}", "1 /a:0/:1=1; 2 /a:0/:2/b:0=/; 2 /c:1=true"},
		{JSON, "{}\n{}", "2 is not valid JSON"},
		{JSON, "{\"a\":\n[1,]}", "2 is not valid JSON"},
		{JSON, `{"a": [`, "1 is not valid JSON"},
		{JSON, "[]", "0 is no JSON object"},
		{JSON, "{\"a\": 1,\n\"\\u0061\": 2}", "2 has a key twice"},
		{JSON, `{"a": ` + nested("[", "]") + "}", "1 " + deep},
		{JSON, `{"a": "` + strings.Repeat(":", maxJSONKeys) + `"}`, errTooMany.Error()},
		{JSON, "\xff\xfe{\x00}\x00", "0 is not saved as UTF-8"},
		{JSONC, "/* a\n */{\"a\": [\"//,]\", // b\n],}", "2 /a:0/:0=//,]"},
		{JSONC, "{// a\r\"b\": 1\n}", "1 has a carriage return that ends no line"},
		{JSONC, `{"a": ` + strings.Repeat("[", 10<<20), "1 " + deep},

		{TOML, "a = 'x'\n[[b.c]]\nd.e = [\n{f = \"\\u0079\"}, 1]\ng = 'z'", "1 /a:0=x; 4 /b:0/c:0/d:0/e:0/f:0=y; 5 /b:0/c:0/g:0=z"},
		{TOML, "a = 1\nb = = 2", "2 is not valid TOML"},
		{TOML, "a = " + nested("[", "]"), "0 " + deep},
		{TOML, "[" + strings.Repeat("a.", 300) + "a]", "1 " + deep},
		{TOML, "a = [" + strings.Repeat("1,", maxTOMLMarks) + "]", errTooMany.Error()},

		{fullYAML, "a:\n- 1\n- {b: c}\n---\nd: e", "2 /a:0/:0=1; 3 /a:0/:1/b:0=c; 5 /d:0=e"},
		{fullYAML, "a: 1\nb: c: d", "2 is not valid YAML"},
		{fullYAML, "words", "1 is no YAML mapping"},
		{fullYAML, "a: !!binary YQ==", "1 has a YAML anchor or tag"},
		{fullYAML, "a: &a [1]\nb: [*a, *a]", "1 has a YAML anchor or tag"},
		{fullYAML, "<<: {a: 1}", "1 has a YAML key that is no plain name"},
		{fullYAML, "__proto__: {a: 1}", "1 has a YAML key that is no plain name"},
		{fullYAML, "[a]: 1", "1 has a YAML key that is no plain name"},
		{fullYAML, "# \u2028a: |\n  b: 1", "1 has a Unicode line separator"},
		{fullYAML, "a: " + nested("[", "]"), "1 " + deep},
		{fullYAML, "a: [" + strings.Repeat("1,", maxYAMLMarks) + "]", errTooMany.Error()},

		{Yarn1, "# a\n\"b\", c:  \n  d \"\\u0065\"\n  f:\n    g true\n  h 1\n", "3 /b:0/d:0=e; 5 /b:0/f:0/g:0=true; 6 /b:0/h:0=1"},
		{Yarn1, "a:\n   b c", "2 is not in Yarn's format"},
		{Yarn1, "a:\n    b c", "2 is not in Yarn's format"},
		{Yarn1, "a:\n  b, c:", "2 is not in Yarn's format"},
		{Yarn1, "a:\n  b 1c", "2 is not in Yarn's format"},
		{Yarn1, "a:\n  b truec", "2 is not in Yarn's format"},
		{Yarn1, "a:\n  b \"c", "2 is not in Yarn's format"},
		{Yarn1, "a:\n" + `  b "\\\" c \\\""`, "2 is not in Yarn's format"},
		{Yarn1, "\"__metadata\":", "1 is not in Yarn's format"},
	} {
		if got := strings.Join(visits(c.walk, c.text), "; "); got != c.want {
			t.Errorf("%.60q: got %q, want %q", c.text, got, c.want)
		}
	}
}
