package notify

import (
	"strings"
	"testing"
	"time"

	"humangate/gate"
)

var askForChanges = gate.Command{Verb: gate.Changes, Reason: "see approve-now.example.com"}

func TestAGateWithChangesRequestedGetsNoMessageAndNoReminder(t *testing.T) {
	withFleet(t, func(f *fleet) {
		f.replica()
		f.push("bump", 1, 2, 3)
		f.until(30 * time.Second)
		f.say(1, "bump", askForChanges)
		f.until(2 * time.Minute)
		f.say(2, "bump", askForChanges)
		f.want("1m0s chat [2 3]", "15m0s chat [3] again")
	})
}

func TestTheNextGateSaysThatItAnswersARequestAndMentionsOnlyTheOthers(t *testing.T) {
	withFleet(t, func(f *fleet) {
		f.policy.Timeout, f.policy.Approvers = 0, []string{"Maintainer", "second"}
		f.replica()
		f.say(1, "bump", askForChanges)
		f.say(2, "other", askForChanges)
		f.until(time.Minute)
		f.push("fixed", 1)
		f.say(2, "other", gate.Command{Verb: gate.Regate})
		got := f.want("2m0s chat [1]", "2m0s chat [2]", "2m0s gitea [1]", "2m0s gitea [2]")

		const answers = "\nIt answers a request for changes."
		if pushed := got[0].text(); !strings.Contains(pushed, answers) || strings.Contains(pushed, "approve-now") || strings.Contains(pushed, "`maintainer`") {
			t.Errorf("after a push:\n%s", pushed)
		}
		if reopened := got[1].text(); strings.Contains(reopened, answers) {
			t.Errorf("after /gate:\n%s", reopened)
		}
		if pushed, reopened := got[2].Comment(), got[3].Comment(); !strings.HasPrefix(pushed, "@second: ") || !strings.HasPrefix(reopened, "@Maintainer, @second: ") {
			t.Errorf("the mention after a push:\n%s\nand after /gate:\n%s", pushed, reopened)
		}
	})
}

func TestThereIsNoMentionWhereThePushHasCalledEveryApprover(t *testing.T) {
	withFleet(t, func(f *fleet) {
		f.policy.Timeout, f.policy.Approvers = 0, []string{"maintainer"}
		f.replica()
		f.say(1, "bump", askForChanges)
		f.until(time.Minute)
		f.push("fixed", 1)
		f.want("2m0s chat [1]")
	})
}
