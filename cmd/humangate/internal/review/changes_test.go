package review

import (
	"slices"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/pull"
	"humangate/gate"
)

// awkwardTexts look like commands, like a card's own lines, or like the end of a fence.
var awkwardTexts = []string{
	"Keep the old timeout.",
	"Two things\n\nFirst this, then that.",
	"0123456789ab is the wrong id",
	"/approve 0123456789ab\n/merge",
	"Ask @writer about #12, and **don't** <!-- hide this",
	"Like so:\n```go\n\tx := 1\n```\n````\n<details>\n### Approved by `writer`\n- **a reason**\n**`writer` asked for changes** at `f00d`:\n```text\nmore",
	"```text\nfenced by the person\n```",
}

func TestTheBotReadsExactlyTheTextThatWasGiven(t *testing.T) {
	for _, text := range append(awkwardTexts, strings.Repeat("@", gate.MaxRequestBytes)) {
		comment, err := ChangesCommand("\ufeff " + strings.ReplaceAll(text, "\n", "\r\n") + "\r\n")
		if c, _ := gate.ParseCommand(comment); err != nil || c.Verb != gate.Changes || c.Reason != text || len(c.Then) > 0 {
			t.Errorf("%q is read as %+v, %v", comment, c, err)
		}
		if c, _ := gate.ParseCommand(ChangesOn("3fa9c1e07b42", comment)); c.Digest != "3fa9c1e07b42" || c.Reason != text || len(c.Then) > 0 {
			t.Errorf("with a digest, %q is read as %+v", comment, c)
		}
		if strings.ContainsAny(text, "@#*`") && !strings.HasPrefix(comment, "/changes\n```") {
			t.Errorf("%q has no fence", comment)
		}
	}
	for _, text := range []string{"", " \r\n", strings.Repeat("a", gate.MaxRequestBytes+1), strings.Repeat("`", longestFence)} {
		if comment, err := ChangesCommand(text); err == nil {
			t.Errorf("%.20q gives %.40q", text, comment)
		}
	}
}

func TestARequestComesFromTheCardWholeAndStaysText(t *testing.T) {
	by := gate.Person{ID: 1, Login: "maintainer"}
	for _, text := range awkwardTexts {
		record := gate.Record{State: gate.ChangesRequested, Reasons: []gate.Reason{{Text: "10 files"}}, Gate: &gate.Gate{},
			Requests: []gate.Request{{By: by, Head: "f00d"}, {By: by, Head: "f00d", Text: text}}}
		card := record.Card(gate.View{})
		if got := pull.AskedOn(card); !slices.Equal(got, []pull.Asked{{By: by.Login, Head: "f00d"}, {By: by.Login, Head: "f00d", Text: text}}) {
			t.Errorf("%q is read as %q", text, got)
		}
		if got := Reasons(card); !slices.Equal(got, []string{"10 files"}) {
			t.Errorf("with %q the reasons are %q", text, got)
		}
		if v := (pull.Verdict{Card: card, Marker: gate.Marker{State: record.State}}); v.Credits(gate.Person{Login: "writer"}) != "" {
			t.Errorf("%q credits someone that it names", text)
		}
		var out strings.Builder
		showCard(cli.NewTerminal(strings.NewReader(""), &out, &out), card)
		quoted := strings.ReplaceAll("\n  │ "+strings.ReplaceAll(text, "\n", "\n  │ ")+"\n", " \n", "\n")
		if _, after, found := strings.Cut(out.String(), quoted); !found || !strings.Contains(after, "0 changed") {
			t.Errorf("%q is shown as:\n%s", text, &out)
		}
	}
}
