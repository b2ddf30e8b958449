package gate_test

import (
	"strings"
	"testing"

	"humangate/gate"
)

func TestMarkersAreReadBack(t *testing.T) {
	p := story(t).mass()
	g := p.Record.Gate
	m, ok := gate.ReadMarker("\r\n" + strings.ReplaceAll(p.Record.Card(gate.View{}), "\n", "\r\n"))
	if !ok || m.ExpiresAt == nil || !m.ExpiresAt.Equal(start.Add(week)) {
		t.Fatalf("the marker is %+v (%t)", m, ok)
	}
	m.ExpiresAt = nil
	same(t, m, gate.Marker{State: gate.Waiting, GateID: g.ID, Digest: g.Digest, Head: p.facts.Pull.Head, Hash: g.Hash, Counted: 12, Weight: 12})

	_, ok = gate.ReadMarker("Look at this:\n" + p.Record.Card(gate.View{}))
	same(t, ok, false)
}

func FuzzMarker(f *testing.F) {
	p := newRepo(f).mass()
	f.Add(p.Record.Card(gate.View{}))
	f.Add(p.approve(reader).Answers[0].Reply())
	f.Add(`<!-- humangate:card {"state":"approved"} -->`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, ok := gate.ReadMarker(text); ok && !gate.LooksLikeCard(text) {
			t.Error("it has a card's marker, but doesn't look like a card")
		}
		gate.ReadReply(text)

		// Whatever a reply quotes, it is that reply and no card.
		answer := gate.Answer{Input: text, Comment: 7, Text: text}
		if _, m, ok := gate.ReadReply(answer.Reply()); !ok || m != answer.Marker() || gate.LooksLikeCard(answer.Reply()) {
			t.Errorf("the reply reads as %+v (%t):\n%s", m, ok, answer.Reply())
		}
		record := gate.Record{State: gate.Clear, Pull: gate.Pull{Head: strings.ToValidUTF8(text, "?")}}
		card := record.Card(gate.View{})
		if m, ok := gate.ReadMarker(card); !ok || m.Head != record.Pull.Head || strings.Count(card, "-->") != 1 {
			t.Errorf("the card reads as %+v (%t):\n%s", m, ok, card)
		}
	})
}
