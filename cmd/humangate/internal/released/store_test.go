package released

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

// storedPolicy lets nothing expire. A budget's window must end, but a pull
// request that waits for being over its budget is measured in the window in which
// it came, however late it is looked at.
const storedPolicy = `threshold: 3
timeout: 0s
approval_ttl: 0s
rules:
  - {name: network, paths: [/network/], approvals: 2}
agents:
  - {login: writer, budget: {files: 3, per: 24h}}`

// The branches of a recording's pull requests, each named for what became of it.
const (
	waiting      = "waiting"
	halfVoted    = "half-voted"
	approved     = "approved" // with the passkey
	denied       = "denied"
	held         = "held" // a small change, on which a maintainer said /gate
	reported     = "reported"
	withinBudget = "within-budget"
	overBudget   = "over-budget"
)

func TestAStoreOpensWholeAndGoesOnWorking(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		for _, kind := range storeKinds {
			t.Run(kind.name, func(t *testing.T) {
				t.Parallel()
				checkStore(t, release, kind)
			})
		}
		// The embedded file gets there by itself, since its times of expiry are dates.
		t.Run("redis months later", func(t *testing.T) {
			t.Parallel()
			checkStore(t, release, storeKind{"redis", openRedisMonthsLater})
		})
	})
}

// recordStore has the program fill a store, and saves it with the forge and the program's answers.
func recordStore(t *testing.T, release string, kind storeKind) {
	s := newSite(t, rig.PolicyFile(storedPolicy))
	var all []*rig.Pull
	open := func(as forgetest.Account, branch string, files map[string]string) *rig.Pull {
		s.Hub.Import(t, as, forgetest.GitHubCommit{Branch: branch, From: "main", Files: files})
		all = append(all, s.Pull(s.Repo.Open(t, as, branch, "main")))
		return all[len(all)-1]
	}
	// All are opened before the bot starts, because restoreForge needs their ids to come before any comment's.
	pulls := map[string]*rig.Pull{}
	for _, p := range []struct {
		branch, folder string
		files          int
	}{{waiting, "a", 3}, {halfVoted, "network", 1}, {approved, "b", 3}, {denied, "c", 3}, {held, "d", 1}, {reported, "e", 1}} {
		pulls[p.branch] = open(s.Agent, p.branch, rig.Files(p.folder, p.files))
	}
	pulls[withinBudget] = open(s.Writer, withinBudget, rig.Files("f", 2))
	pulls[overBudget] = open(s.Writer, overBudget, rig.Files("g", 1))
	for range 100 { // room, should the stand-in come to use more ids before the first comment
		s.skipID()
	}
	store := kind.open(t, s.Bot)
	s.start(store.settings()...)
	s.WaitSwept()

	for _, branch := range []string{held, reported, withinBudget, overBudget} {
		pulls[branch].WaitSignal(gate.Success)
	}
	s.Amend(pulls[overBudget], rig.Files("g", 2))
	first := pulls[waiting].WaitState("waiting")
	s.Amend(pulls[waiting], rig.Files("a", 4)) // so that one gate has ended
	pulls[waiting].WaitNewGate(first)
	pulls[halfVoted].Accepted(s.Maintainer, "/approve "+pulls[halfVoted].WaitState("waiting").Digest)
	maintainer := s.signIn(s.Maintainer)
	maintainer.enrol(s.Maintainer.Login)
	maintainer.approveWithPasskey(pulls[approved].WaitState("waiting"), 1)
	pulls[denied].WaitState("waiting")
	pulls[denied].Accepted(s.Maintainer, "/deny it drops the backups")
	pulls[held].Accepted(s.Maintainer, "/gate let me read this first")
	s.program().post(fmt.Sprintf("/api/v1/repos/github/%s/pulls/%d/reports", s.Repo.Ref().FullName(), pulls[reported].Number),
		`{"run": "run-1", "session_taint": ["external"], "escalate": true, "reason": "it read an outside page"}`)
	standAsRecorded(t, pulls)
	s.Hub.SettleDeliveries()

	dir := t.TempDir()
	writeJSON(t, s.askEverything(), dir, answersFile)
	s.Bot.Stop()
	store.save(dir)
	s.saveForge(dir, all)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	check(t, archive.AddFS(os.DirFS(dir)))
	check(t, archive.Close())
	write(t, packed.Bytes(), release, kind.name+".zip")
}

// standAsRecorded waits until each pull request's card and status are what its branch's name says.
func standAsRecorded(t *testing.T, pulls map[string]*rig.Pull) {
	t.Helper()
	for _, branch := range []string{waiting, halfVoted, held, reported, overBudget} {
		pulls[branch].WaitState("waiting")
		pulls[branch].WaitSignal(gate.Failure)
	}
	pulls[denied].WaitState("denied")
	pulls[denied].WaitSignal(gate.Failure)
	pulls[approved].WaitState("approved")
	pulls[approved].WaitSignal(gate.Success)
	pulls[withinBudget].WaitSignal(gate.Success)
}

// unzip returns a folder with a release's recording of a store.
func unzip(t *testing.T, release string, kind storeKind) string {
	archive, err := zip.OpenReader(filepath.Join(release, kind.name+".zip"))
	check(t, err)
	defer archive.Close()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, archive))
	return dir
}

// checkStore starts today's program on a recorded store, as an upgrade does.
func checkStore(t *testing.T, release string, kind storeKind) {
	dir, s := unzip(t, release, kind), newSite(t, nil)
	pulls := s.restoreForge(dir)
	cards, statuses := map[string]rig.Card{}, map[string][]forgetest.Status{} // as the release left them
	for branch, pull := range pulls {
		statuses[branch] = s.Repo.Statuses(t, pull.Head())
		for _, card := range pull.Cards() {
			cards[branch] = card
		}
	}
	store := kind.open(t, s.Bot)
	store.restore(dir)
	s.start(store.settings()...)

	t.Log("the sweep compares each pull request with the store, and finds nothing to change")
	for _, pull := range pulls {
		s.WaitCalls(1, func(r forgetest.GitHubRequest) bool {
			return r.Route == rig.ListComments && strings.Contains(r.Path, fmt.Sprintf("/issues/%d/", pull.Number))
		})
	}
	s.waitIdle(pulls)
	s.waitAccount() // which can add to the audit trail
	if s.answersAsBefore(readJSON[[]answer](t, dir, answersFile)); t.Failed() {
		return
	}
	for branch, card := range cards {
		if pulls[branch].Keeps(card); pulls[branch].Cards()[0].ID != card.ID {
			t.Errorf("%s has a new card in place of the release's", branch)
		}
	}
	standAsRecorded(t, pulls)
	for branch, before := range statuses {
		last := before[len(before)-1]
		for _, status := range s.Repo.Statuses(t, pulls[branch].Head())[len(before):] {
			if status.Signal != last.Signal {
				t.Errorf("%s went from %s to %s for a while: %s", branch, last.Signal, status.Signal, status.Description)
			}
		}
	}
	goesOnWorking(t, s, pulls, cards)
	if found := s.ask("/api/v1/audit?type=tampered", ""); len(jsonDifferences(t, []byte(`{"events": []}`), found.Reply)) > 0 {
		t.Errorf("the bot took something of the release's for tampering: %s", found.Reply)
	}
}

// waitIdle waits until the bot has finished with what it has begun on pulls.
func (s *site) waitIdle(pulls map[string]*rig.Pull) {
	s.t.Helper()
	var numbers []int
	for _, pull := range pulls {
		numbers = append(numbers, pull.Number)
	}
	list, err := json.Marshal(numbers)
	check(s.t, err)
	repo := s.Repo.Ref()
	question := fmt.Sprintf(`{"repository": {"id": %d, "owner": %q, "name": %q}, "pulls": %s}`, repo.ID, repo.Owner, repo.Name, list)
	rig.Until(s.t, "the bot to finish its sweep", func() bool {
		var progress struct{ Waiting []int }
		check(s.t, json.Unmarshal(s.ask("/operator/github/progress", question).Reply, &progress))
		return len(progress.Waiting) == 0
	})
}

// goesOnWorking takes each pull request one step further, by what only the store knows.
func goesOnWorking(t *testing.T, s *site, pulls map[string]*rig.Pull, cards map[string]rig.Card) {
	t.Log("the old digest approves")
	pulls[waiting].Accepted(s.Maintainer, "/approve "+cards[waiting].Digest)
	pulls[waiting].WaitSignal(gate.Success)

	t.Log("the second vote completes the quorum")
	pulls[halfVoted].Accepted(s.Second, "/approve "+cards[halfVoted].Digest)
	pulls[halfVoted].WaitSignal(gate.Success)

	t.Log("the approval is for that change alone")
	s.Amend(pulls[approved], rig.Files("b", 4))
	again := pulls[approved].WaitNewGate(cards[approved])
	pulls[approved].NeverGreen()

	t.Log("the passkey signs, and its counter is remembered")
	maintainer := s.signIn(s.Maintainer)
	if status := maintainer.approveWithPasskey(again, 1); status != http.StatusForbidden {
		t.Errorf("a signature with a counter that had been used got %d", status)
	}
	if status := maintainer.approveWithPasskey(again, 2); status >= http.StatusMultipleChoices {
		t.Fatalf("the passkey's signature got %d", status)
	}
	pulls[approved].WaitSignal(gate.Success)

	t.Log("the denial follows its change into another pull request")
	s.Add(rig.Files("c", 3)).WaitWords("waiting", "it drops the backups")

	t.Log("a hold gates the next small change too")
	for _, branch := range []string{held, reported} {
		s.Amend(pulls[branch], map[string]string{"small.txt": "small\n"})
		pulls[branch].WaitNewGate(cards[branch])
		pulls[branch].NeverGreen()
	}

	t.Log("the budget is spent until its holder gives it back")
	pulls[overBudget].Keeps(cards[overBudget])
	s.Repo.Close(t, s.Writer, pulls[withinBudget].Number)
	pulls[overBudget].WaitSignal(gate.Success)
}
