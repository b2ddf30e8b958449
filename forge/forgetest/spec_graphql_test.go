//go:build spec

package forgetest

import (
	"slices"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"humangate/forge/forgetest/internal/standin"
)

// The stand-in holds every query to its schema, so this holds every query to GitHub's.
func TestSpecOfGraphQL(t *testing.T) {
	parse := func(text string) ast.DefinitionList {
		doc, err := parser.ParseSchema(&ast.Source{Input: text})
		noError(t, err)
		return doc.Definitions
	}
	published := parse(string(readSchema(t, "HUMANGATE_TEST_GRAPHQL_SCHEMA")))
	if invented := inventedIn(parse(standin.Schema), published); len(invented) > 0 {
		t.Errorf("GitHub's schema lacks these, or has them otherwise: %q", invented)
	}
	for old, with := range map[string]string{"title:": "heading:", "author: Actor": "author: Actor!", "number: Int!)": "number: Int)", "MERGED": "LANDED"} {
		if len(inventedIn(parse(strings.Replace(standin.Schema, old, with, 1)), published)) == 0 {
			t.Errorf("%q in place of %q passes", with, old)
		}
	}
}

func inventedIn(part, whole ast.DefinitionList) (invented []string) {
	for _, ours := range part {
		theirs := whole.ForName(ours.Name)
		if theirs == nil || theirs.Kind != ours.Kind {
			invented = append(invented, ours.Name)
			continue
		}
		check := func(name string, same bool) {
			if !same {
				invented = append(invented, ours.Name+"."+name)
			}
		}
		for _, name := range slices.Concat(ours.Interfaces, ours.Types) {
			check(name, slices.Contains(slices.Concat(theirs.Interfaces, theirs.Types), name))
		}
		for _, value := range ours.EnumValues {
			check(value.Name, theirs.EnumValues.ForName(value.Name) != nil)
		}
		for _, field := range ours.Fields {
			check(field.Name, sameField(field, theirs.Fields.ForName(field.Name)))
		}
	}
	return invented
}

// sameField allows ours to lack an argument that nobody need give.
func sameField(ours, theirs *ast.FieldDefinition) bool {
	if theirs == nil || ours.Type.String() != theirs.Type.String() || theirs.Directives.ForName("deprecated") != nil {
		return false
	}
	return !slices.ContainsFunc(ours.Arguments, func(arg *ast.ArgumentDefinition) bool {
		published := theirs.Arguments.ForName(arg.Name)
		return published == nil || published.Type.String() != arg.Type.String()
	}) && !slices.ContainsFunc(theirs.Arguments, func(arg *ast.ArgumentDefinition) bool {
		return arg.Type.NonNull && arg.DefaultValue == nil && ours.Arguments.ForName(arg.Name) == nil
	})
}
