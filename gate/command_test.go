package gate_test

import (
	"encoding/json"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"humangate/gate"
)

type spelling struct {
	Why, Body string
	Want      struct {
		Command            gate.Verb
		Digest, Reason, To string
		Only               []string
		Hint               bool
	}
}

func spellings(t testing.TB) []spelling {
	t.Helper()
	text, err := os.ReadFile("testdata/commands.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Cases []spelling }
	if err := json.Unmarshal(text, &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("%d cases: %v", len(file.Cases), err)
	}
	return file.Cases
}

func TestEverySpellingOfACommand(t *testing.T) {
	t.Parallel()
	for _, s := range spellings(t) {
		t.Run(s.Why, func(t *testing.T) {
			got, ok := gate.ParseCommand(s.Body)
			if s.Want.Hint {
				p := newRepo(t).mass()
				p.look(p.comment(maintainer, strings.ReplaceAll(s.Body, "3fa9c1e07b42", "DIGEST"))).replies("Write `/" + string(got.Verb)).is(gate.Waiting).audits()
				return
			}
			want := gate.Command{Verb: s.Want.Command, Digest: s.Want.Digest, Only: s.Want.Only, Reason: s.Want.Reason, To: s.Want.To}
			if ok != (want.Verb != "") || !reflect.DeepEqual(got, want) {
				t.Errorf("%q is %+v (%t), want %+v", s.Body, got, ok, want)
			}
		})
	}
}

func TestNothingThatTheBotWritesIsACommand(t *testing.T) {
	p := story(t).mass()
	for _, body := range []string{p.Record.Card(gate.View{}), p.say(maintainer, "/approve").Answers[0].Reply()} {
		if c, ok := gate.ParseCommand(body); ok {
			t.Errorf("%+v is read from:\n%s", c, body)
		}
	}
}

func FuzzParseCommand(f *testing.F) {
	for _, s := range spellings(f) {
		f.Add(s.Body)
	}
	digest := regexp.MustCompile(`^[0-9a-f]{12}$`)
	f.Fuzz(func(t *testing.T, body string) {
		c, ok := gate.ParseCommand(body)
		if crlf, _ := gate.ParseCommand("\ufeff\r\n" + strings.ReplaceAll(body, "\n", "\r\n")); !reflect.DeepEqual(crlf, c) {
			t.Errorf("it is %+v, but %+v with a BOM and CRLF", c, crlf)
		}
		if quoted, found := gate.ParseCommand("> " + strings.NewReplacer("\n", "\n> ", "\r", "\r> ").Replace(body)); found {
			t.Errorf("quoted, it is still %+v", quoted)
		}
		if below, _ := gate.ParseCommand("Hello.\n" + body); below.Verb != "" && !below.Unclear {
			t.Errorf("below the first line, it is still %+v", below)
		}
		if !ok {
			return
		}
		if !slices.Contains([]gate.Verb{gate.Approve, gate.Deny, gate.Regate, gate.Delegate, gate.Merge, gate.Changes, gate.Help}, c.Verb) {
			t.Errorf("the verb is %q", c.Verb)
		}
		if digest.MatchString(c.Digest) != (c.Verb == gate.Approve && !c.Unclear) {
			t.Errorf("%+v has the wrong digest for its kind", c)
		}
		var stored gate.Command
		if err := json.Unmarshal(toJSON(c), &stored); err != nil || !reflect.DeepEqual(stored, c) {
			t.Errorf("%+v comes back from the store as %+v: %v", c, stored, err)
		}
	})
}
