package config

import (
	"reflect"
	"strings"
	"testing"

	"github.com/samber/lo"
)

const everyList = `branches: [main]
scratch: [/tmp/]
routine: [go-vendor]
light: ["*.md"]
guards: [install-scripts]
approvers: [maintainer]
break_glass: [oncall]
generated: [INDEX.md]
protected: [/ci/]
rules:
  - {name: ci, paths: [/ci/], approvers: [maintainer], notify: [security]}
agents:
  - {login: agent, paths: [/docs/]}
`

// wantNothingShared also fails for an empty list, so that a new one gets a line in everyList.
func wantNothingShared(t *testing.T, name string, a, b reflect.Value) {
	t.Helper()
	switch a.Kind() {
	case reflect.Slice, reflect.Map:
		if a.Len() == 0 || a.Pointer() == b.Pointer() {
			t.Errorf("%s is empty or shared", name)
		} else if a.Kind() == reflect.Slice {
			wantNothingShared(t, name, a.Index(0), b.Index(0))
		}
	case reflect.Struct:
		for i := range a.NumField() {
			wantNothingShared(t, name+"."+a.Type().Field(i).Name, a.Field(i), b.Field(i))
		}
	}
}

func TestATextIsParsedOnceAndEachCallerGetsACopy(t *testing.T) {
	base := "repositories: [api]\n" + strings.Replace(everyList, "name: ci,", "name: ci, repositories: [api],", 1)
	for name, parse := range map[string]func() reflect.Value{
		"policy": func() reflect.Value { return reflect.ValueOf(lo.Must(ParsePolicy([]byte(everyList)))) },
		"base":   func() reflect.Value { return reflect.ValueOf(lo.Must(ParseBase([]byte(base)))) },
	} {
		wantNothingShared(t, name, parse(), parse())
		if n := testing.AllocsPerRun(10, func() { parse() }); n > 30 {
			t.Errorf("the %s takes %.0f allocations the second time", name, n)
		}
	}
}
