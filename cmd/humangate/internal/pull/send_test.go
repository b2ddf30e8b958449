package pull

import (
	"testing"

	"humangate/forge"
	"humangate/gate"
)

func TestACommandIsAcceptedOnceTheVerdictCreditsItsSender(t *testing.T) {
	t.Parallel()
	verdict := func(status gate.Status, onCard gate.State) Verdict {
		return Verdict{Pull: live, Status: status}.judge(bot, []forge.Comment{card(bot, onCard, "new")})
	}
	waiting, approved, denied := verdict(statusOf(gate.Waiting), gate.Waiting), verdict(statusOf(gate.Approved), gate.Approved), verdict(statusOf(gate.Denied), gate.Denied)
	twins := gate.NewStatus(gate.Failure, "#8 shares this commit. "+statusOf(gate.Denied).Description, "")
	for name, c := range map[string]struct {
		by          gate.Person
		denies      bool
		before, now Verdict
		want        bool
	}{
		"an approval":                   {writer, false, waiting, approved, true},
		"one in part":                   {writer, false, waiting, verdict(statusOf(gate.Narrowed), gate.Narrowed), true},
		"one that the card can't show":  {writer, false, waiting, verdict(statusOf(gate.Approved), gate.Waiting), true},
		"a denial":                      {writer, true, approved, denied, true},
		"someone else's approval":       {author, false, waiting, approved, false},
		"an approval from before":       {writer, false, approved, approved, false},
		"an approval, for a denial":     {writer, true, waiting, approved, false},
		"the sender's denial of a twin": {writer, true, waiting, verdict(twins, gate.Waiting), false},
	} {
		s := sent{comment: 9, denies: c.denies, before: c.before, bot: bot}
		if s.see(c.now, []forge.Comment{{ID: 9, Author: c.by}}); s.accepted != c.want {
			t.Errorf("%s: accepted is %t", name, s.accepted)
		}
	}
}
