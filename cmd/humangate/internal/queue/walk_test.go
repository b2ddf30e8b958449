package queue

import (
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
)

func TestEachAnswer(t *testing.T) {
	t.Parallel()
	repos := standIns(t, "", "passkey: true\n")
	s := repos[0]
	yes, changes, no := open(s, rig.Files("a", 2)), open(s, rig.Files("b", 2)), open(s, rig.Files("c", 2))
	moved, passkey, skipped := open(s, rig.Files("d", 2)), open(repos[1], rig.Files("e", 2)), open(s, rig.Files("f", 2))
	taken, last := open(s, rig.Files("g", 2)), open(s, rig.Files("h", 2))
	screen := person{t, s.Host, s.Maintainer.Token}.reviewIn("")
	screen.types("d\nBefore any gate was shown\n")

	has(t, screen.upTo("Next: "+yes.name), 1, "Merge "+last.Branch)
	shown := screen.question()
	has(t, shown, 1, "+a/file-01.txt")
	has(t, shown, 0, "Merge "+yes.Branch)
	screen.types("y\ns\n")
	has(t, screen.question(), 1, "Nothing was sent")
	screen.types(" A \na\na") // all but the first is typed ahead

	has(t, screen.question(), 1, yes.name+" approved\n")
	screen.types("c\n.\n")
	has(t, screen.question(), 1, "there was no text")
	screen.types("c\nSplit it:\n\n  - one\n.\n")
	screen.upTo("[y/N]")
	screen.types("n\n")

	screen.question()
	screen.types("d\nNot wanted\n")

	screen.question()
	s.Amend(moved.Pull, map[string]string{"work/notes.md": "outside the hash\n"})
	if moved.WaitState("waiting").Digest != moved.card.Digest {
		t.Fatal("the push was meant to keep the digest")
	}
	screen.types("a\n")

	has(t, screen.question(), 1, "it changed while you were reading", "Approve it with your passkey at "+s.Host.URL())
	screen.types("a\n")

	screen.question()
	taken.Approve(s.Second)
	taken.WaitState("approved")
	screen.types("\n")

	has(t, screen.question(), 1, taken.name+" passed over")
	screen.types("q\n")
	screen.ends("8 gates: 1 approved, 1 sent back for changes, 1 denied, 1 skipped, 1 passed over, 1 waiting for your passkey, 1 refused or failed, 1 left.", 1)

	yes.WaitSignal("success")
	has(t, changes.WaitState("changes_requested").Body, 1, "Split it:\n\n  - one\n")
	has(t, no.WaitState("denied").Body, 1, "Not wanted")
	for story, gates := range map[*rig.Story][]gated{s.Story: {moved, skipped, last}, repos[1].Story: {passkey}} {
		for _, g := range gates {
			if said := story.Repo.Comments(t, g.Number); len(said) != 1 {
				t.Errorf("%s has more than its card: %v", g.name, said[1:])
			}
		}
	}
}

func TestAPushDuringTheReadingStaysNewAfterARequest(t *testing.T) {
	t.Parallel()
	s := standIns(t, "")[0]
	g := open(s, rig.Files("a", 2))
	screen := person{t, s.Host, s.Maintainer.Token}.reviewIn("")

	screen.question()
	s.Amend(g.Pull, rig.Files("unread", 1))
	g.WaitState("waiting")
	screen.types("c\nSplit it\n.\n")
	has(t, screen.upTo("[y/N]"), 1, "a push came while you were reading")
	screen.types("n\n")
	screen.ends("1 gate: 1 sent back for changes.", 0)

	s.Amend(g.Pull, rig.Files("fix", 1))
	has(t, g.WaitState("waiting").Body, 1, "```text\nSplit it\n```", "2 files differ")
}

func TestTheSameChangeIsReadOnce(t *testing.T) {
	t.Parallel()
	repos := standIns(t, "", "protected: [/bump/file-02.txt]\n", "min_review: 1h\n", "approvals: 2\n")
	bump, notes := rig.Files("bump", 2), map[string]string{"work/notes.md": "only in some\n"}
	first, other := open(repos[0], bump), open(repos[0], rig.Files("other", 2))
	protected, early, quorum := open(repos[1], bump, notes), open(repos[2], bump, notes), open(repos[3], bump)
	screen := person{t, repos[0].Host, repos[0].Maintainer.Token}.reviewIn("", "--full")

	has(t, screen.upTo("Next: "), 3, "same as "+first.name)
	shown := screen.question()
	has(t, shown, 1, "+bump/file-01.txt", "+only in some", "4 gates have this change", "Also: 1 file is protected",
		protected.name+" by agent into main (digest "+protected.card.Digest+")")
	has(t, shown, 2, "It differs in 1 file outside the hash")
	has(t, shown, 0, other.name)
	screen.types("a\n")

	has(t, screen.question(), 1, "+other/file-01.txt", early.name+" refused or failed: ", "min_review", quorum.name+" voted for")
	screen.types("s\n")
	has(t, screen.ends("5 gates: 2 approved, 1 voted for, 1 skipped, 1 refused or failed.", 1), 1, early.name+" refused")
	first.WaitSignal("success")
	protected.WaitSignal("success")
	other.NeverGreenOn(other.Head())
}

func TestOtherContentNeverJoins(t *testing.T) {
	t.Parallel()
	s := standIns(t, "")[0]
	held := func(file string) gated {
		p := s.Add(map[string]string{file: "outside the hash\n"})
		p.Accepted(s.Maintainer, "/gate")
		return waiting(s.Story, p)
	}
	honest, forged := open(s, rig.Files("a", 2)), open(s, rig.Files("b", 2))
	scratch, moreScratch := held("work/a.md"), held("work/b.md")
	pair, ofPair := open(s, rig.Files("c", 2)), open(s, rig.Files("c", 2), map[string]string{"work/c.md": "c\n"})
	s.Bot.Kill()
	s.Repo.EditComment(t, s.Writer, forged.card.ID, strings.ReplaceAll(forged.card.Body, forged.card.DiffSHA256, honest.card.DiffSHA256))
	screen := person{t, s.Host, s.Maintainer.Token}.reviewIn(s.Work.Dir) // the other stories use mirrors

	alone := func(g gated) string {
		t.Helper()
		shown := screen.question()
		has(t, shown, 1, "  "+g.name+" by agent")
		has(t, shown, 0, "gates have this change")
		screen.types("s\n")
		return shown
	}
	has(t, alone(honest), 1, forged.name+" comes by itself")
	has(t, alone(scratch), 1, forged.name+" refused or failed: the change that git shows is not")
	alone(moreScratch)
	has(t, screen.question(), 1, "2 gates have this change")
	screen.types("o\n")
	alone(pair)
	alone(ofPair)
	screen.ends("6 gates: 5 skipped, 1 refused or failed.", 1)
}

func TestAGroupSharesItsMarksAndCtrlDQuits(t *testing.T) {
	t.Parallel()
	repos := standIns(t, "", "")
	bump := rig.Files("bump", 2)
	open(repos[0], bump)
	second := open(repos[1], bump)
	screen := person{t, repos[0].Host, repos[0].Maintainer.Token}.reviewIn("")

	screen.question()
	screen.types("m\n")
	screen.question()
	screen.types("o\n")
	screen.upTo("Next: ")
	screen.question()
	screen.types("s\n")
	screen.upTo("Next: " + second.name)
	has(t, screen.question(), 0, "+bump/file-01.txt")
	screen.types("a\x04\x04")
	screen.ends("2 gates: 1 skipped, 1 left.", 0)
}
