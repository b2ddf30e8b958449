package stories

import (
	"fmt"
	"testing"

	"humangate/cmd/humangate/internal/rig"
)

func TestTheSameChangeInOtherRepositoriesIsOneMessageAfterARestart(t *testing.T) {
	t.Parallel()
	ntfy := rig.StartNtfy(t)
	s := rig.NewStory(t, rig.GitHub(t), nil, rig.StartRedis(t).Env(), ntfy.Env(), notifyAtOnce,
		"HUMANGATE_PUBLIC_URL=https://gate.example.com", "HUMANGATE_GITHUB_CLIENT_ID=client", "HUMANGATE_GITHUB_CLIENT_SECRET=secret-of-the-client")
	// While the first message fails, the later gates gather behind it. So the story needs no delay.
	ntfy.Kill()
	s.Open(rig.Files("src", 12))
	notifyMetric(t, s.Bot, `notification_channel_failing{channel="ntfy"} 1`)
	var lines []string
	for range 2 {
		other := rig.NewStoryWith(t, s.Host, nil, s.Bot)
		card := other.Open(rig.Files("src", 12)).WaitState("waiting")
		lines = append(lines, fmt.Sprintf("- %s#1 https://gate.example.com/gates/%s\n", other.Repo.Ref().FullName(), card.GateID))
	}

	s.Bot.Stop()
	ntfy.Start()
	s.Bot.Start()
	pushes := messagesArrive(t, 2, ntfy.Pushes)
	says(t, pushes[0].Title, s.Repo.Ref().FullName()+"#1 waits")
	says(t, pushes[1].Title+pushes[1].Message, append(lines, "2 pull requests with the same change wait")...)
	if pushes[1].Click != "https://gate.example.com/" {
		t.Errorf("the push opens %s", pushes[1].Click)
	}
}
