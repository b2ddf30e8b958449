package stories

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestTheClassifierIsAskedOncePerHashAndCanOnlyTighten(t *testing.T) {
	t.Parallel()
	rig.OnStandIn(t, func(t *testing.T, host forgetest.Host) {
		classifier := rig.StartClassifier(t)
		s := rig.NewStory(t, host, nil, classifier.Env())
		asked := func(want int) []rig.Question {
			t.Helper()
			questions := classifier.Questions()
			if len(questions) != want {
				t.Fatalf("the classifier was asked %d times, want %d: %+v", len(questions), want, questions)
			}
			return questions
		}

		pull := s.Open(rig.Files("src", 1))
		pull.WaitSignal(gate.Success)
		q := asked(1)[0]
		if q.Repository != s.Repo.Ref().FullName() || q.Number != pull.Number || !slices.Equal(q.Files, []string{"src/file-01.txt"}) {
			t.Errorf("the question is %+v", q)
		}
		says(t, q.Patch, "+src/file-01.txt\n")

		// The same hash on another commit, and a change that is gated anyway.
		pull.Push(rig.Files("work", 1))
		pull.WaitSignal(gate.Success)
		pull.Push(map[string]string{"CODEOWNERS": "* @nobody\n"})
		pull.WaitState("waiting")
		asked(1)

		classifier.Answer(rig.Respond(http.StatusOK, `{"escalate": true, "reason": "sends keys to @admin"}`))
		pull.Push(map[string]string{"CODEOWNERS": "", "src/upload.sh": "upload\n"})
		card := pull.WaitWords("waiting", "`classifier` called for a person", "`sends keys to @admin`")
		pull.NeverGreen()
		if hash := asked(2)[1].DiffSHA256; hash != card.DiffSHA256 {
			t.Errorf("it was asked about %s, and the card is about %s", hash, card.DiffSHA256)
		}
		pull.Keeps(pull.Approve(s.Maintainer))

		// The hold stays, though this is the content that it had passed.
		pull.Push(map[string]string{"src/upload.sh": ""})
		pull.WaitWords("waiting", "`classifier` called for a person")
		asked(2)
	})
}

func TestAnEscalationOfScratchFilesHoldsNoOtherPullRequest(t *testing.T) {
	t.Parallel()
	classifier := rig.StartClassifier(t)
	classifier.Answer(rig.Respond(http.StatusOK, `{"escalate": true}`), rig.Respond(http.StatusOK, `{"escalate": false}`))
	s := rig.NewStory(t, rig.GitHub(t), nil, classifier.Env())
	first := s.Open(rig.Files("work/a", 1))
	card := first.WaitWords("waiting", "called for a person")
	s.Open(rig.Files("work/b", 1)).WaitSignal(gate.Success)
	first.Keeps(card)
}

func TestNoBadAnswerOfTheClassifierIsGreenOrSetsAHold(t *testing.T) {
	t.Parallel()
	const fine = `{"escalate": false}`
	answers := []http.HandlerFunc{
		rig.Respond(http.StatusInternalServerError, fine),
		rig.Respond(http.StatusNoContent, ""),
		func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		},
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	}
	for _, body := range []string{
		"", "null", "false", "{}", "<html>", "[" + fine + "]", fine + fine, `{"escalate": false`,
		`{"approve": true}`, `{"escalate": null}`, `{"escalate": "false"}`, `{"escalate": 0}`,
		`{"escalate": true, "escalate": false}`, `{"escalate": false, "reason": 1}`,
		`{"escalate": false, "reason": "` + strings.Repeat("x", 1<<20) + `"}`,
	} {
		answers = append(answers, rig.Respond(http.StatusOK, body))
	}
	classifier := rig.StartClassifier(t)
	classifier.Answer(append(answers, rig.Respond(http.StatusBadGateway, ""))...)
	s := rig.NewStory(t, rig.GitHub(t), nil, classifier.Env())
	pull := s.Open(rig.Files("src", 1))
	pull.WaitWords("waiting", "The classifier has given no answer")

	// Each command is a reason to look, and saves the wait for the next try.
	for asked := 0; asked <= len(answers); asked = len(classifier.Questions()) {
		pull.Say(s.Reader, "/deny")
		rig.Eventually(t, func() error {
			pull.NeverGreen()
			if len(classifier.Questions()) == asked {
				return errors.New("the classifier was not asked again")
			}
			return nil
		})
	}
	pull.WaitWords("waiting", "HTTP 502")
	pull.NeverGreen()

	// It is asked again with no webhook, and its first real answer ends the gate.
	s.Repo.Hook(t, "", false)
	classifier.Answer(rig.Respond(http.StatusOK, fine))
	pull.WaitSignal(gate.Success)
	pull.WaitState("clear")
}
