package tamper

import (
	"testing"
	"time"

	"humangate/bot/internal/records"
	"humangate/forge"
	"humangate/gate"
)

// atRest returns a waiting pull request as the store and the list have it when they agree.
func atRest(now time.Time) (Known, forge.ListedPull) {
	status, head := gate.NewStatus(gate.Pending, "Waiting", ""), records.StatusID{Commit: "c1", Context: "humangate"}
	pull := gate.Pull{Number: 7, Author: gate.Person{ID: 2, Login: "agent"}, Head: "c1", From: "topic", Target: "main"}
	return Known{
			Bot: 1, Record: gate.Record{Pull: pull, State: gate.Waiting, Gate: &gate.Gate{}}, Target: "main", Head: head, Status: status, Shows: "shows",
			Published: records.Published{Title: "A title", Statuses: []records.ClaimedStatus{{StatusID: head}},
				Card: records.Card{ID: 10, Shows: "shows", Sums: []string{BodySum("older"), BodySum("the card")}}},
			Shared: records.SharedStatus{Posted: status, Claims: []records.Claim{{Claim: gate.Claim{Number: 7, State: gate.Waiting, Status: status}}}},
		}, forge.ListedPull{Number: 7, Author: pull.Author, Head: "c1", From: "topic", Target: "main", Title: "A title",
			Statuses: map[string]forge.Status{"humangate": {Status: status, By: gate.Person{ID: 1}, Created: now}}}
}

func TestEveryDifferenceFromTheListIsFound(t *testing.T) {
	now := time.Unix(1e9, 0)
	type spoil func(*Known, *forge.ListedPull)
	post := func(context string, age time.Duration) spoil {
		return func(k *Known, l *forge.ListedPull) {
			l.Statuses[context] = forge.Status{Status: k.Status, By: gate.Person{ID: 2}, Created: now.Add(-age)}
		}
	}
	for differs, cases := range map[bool]map[string]spoil{true: {
		"a doubt":                        func(_ *Known, l *forge.ListedPull) { l.Doubtful = true },
		"a push":                         func(_ *Known, l *forge.ListedPull) { l.Head = "c2" },
		"a retarget":                     func(_ *Known, l *forge.ListedPull) { l.Target = "release" },
		"a draft":                        func(_ *Known, l *forge.ListedPull) { l.Draft = true },
		"a title":                        func(_ *Known, l *forge.ListedPull) { l.Title = "Another" },
		"a renamed branch":               func(_ *Known, l *forge.ListedPull) { l.From = "other" },
		"a renamed author":               func(_ *Known, l *forge.ListedPull) { l.Author.Login = "other" },
		"no status":                      func(_ *Known, l *forge.ListedPull) { l.Statuses = nil },
		"a forgery with the same text":   post("humangate", 0),
		"a forgery in another spelling":  post("HumanGate", 0),
		"a pull request that is new":     func(k *Known, _ *forge.ListedPull) { *k = Known{} },
		"a reopening":                    func(k *Known, _ *forge.ListedPull) { k.Record.Pull.Closed = true },
		"a note":                         func(k *Known, _ *forge.ListedPull) { k.Noted = true },
		"a failure":                      func(k *Known, _ *forge.ListedPull) { k.Published.Failing.Since = now },
		"an answer that is owed":         func(k *Known, _ *forge.ListedPull) { k.Published.Outbox = []gate.Answer{{}} },
		"a suspension":                   func(k *Known, _ *forge.ListedPull) { k.Published.Suspended = true },
		"a wish":                         func(k *Known, _ *forge.ListedPull) { k.Record.Merge = &gate.MergeWish{} },
		"a merge group":                  func(k *Known, _ *forge.ListedPull) { k.Queued = true },
		"a timer that has run out":       func(k *Known, _ *forge.ListedPull) { k.Record.Gate.ExpiresAt = now },
		"pushers that nobody has listed": func(k *Known, _ *forge.ListedPull) { k.Record.Gate.Terms.BarPushers = true },
		"a twin":                         func(k *Known, _ *forge.ListedPull) { k.Shared.Claims = append(k.Shared.Claims, records.Claim{}) },
		"a post that may not have gone":  func(k *Known, _ *forge.ListedPull) { k.Shared.Unsure = true },
		"a claim from a backup":          func(k *Known, _ *forge.ListedPull) { k.Shared.Claims[0].FromBackup = true },
		"a claim without a verdict":      func(k *Known, _ *forge.ListedPull) { k.Record.State = "" },
		"a card that is out of date":     func(k *Known, _ *forge.ListedPull) { k.Shows = "other" },
	}, false: {
		"nothing":                       func(*Known, *forge.ListedPull) {},
		"another check":                 post("build", 0),
		"a forgery that is put right":   post("HumanGate", time.Second),
		"an author that is gone":        func(_ *Known, l *forge.ListedPull) { l.Author = gate.Person{} },
		"a bot under another spelling":  func(_ *Known, l *forge.ListedPull) { l.Author.Login, l.Author.Bot = "other[bot]", true },
		"a timer that is still running": func(k *Known, _ *forge.ListedPull) { k.Record.Gate.ExpiresAt = now.Add(time.Second) },
	}} {
		for name, spoil := range cases {
			known, listed := atRest(now)
			if spoil(&known, &listed); (known.Difference(listed, now) != "") != differs {
				t.Errorf("%s gives %q", name, known.Difference(listed, now))
			}
		}
	}
}

func TestOnlyTheLatestCardOfTheBotsOwnAgrees(t *testing.T) {
	known, _ := atRest(time.Time{})
	by := func(author int64, body string) []forge.Comment {
		return []forge.Comment{{ID: 10, Author: gate.Person{ID: author}, Body: body}}
	}
	if known.CardDiffers(by(1, "the card\r\n")) {
		t.Error("the card differs from itself")
	}
	for name, comments := range map[string][]forge.Comment{"deleted": nil, "edited": by(1, "edited"), "set back": by(1, "older"), "another's": by(2, "the card")} {
		if !known.CardDiffers(comments) {
			t.Errorf("a card that is %s agrees", name)
		}
	}
}
