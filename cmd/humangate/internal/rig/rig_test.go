package rig

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"humangate/forge/forgetest"
	"humangate/gate"
)

func TestMain(m *testing.M) { Main(m) }

// The test plays the bot here, so that the verbs are checked apart from it.
func TestVerbsSeeWhatTheBotWrites(t *testing.T) {
	t.Parallel()
	OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := &Story{t: t, Cast: host.Cast(), Host: host, Repo: host.NewRepo(t, Files("docs", 1))}
		s.Work = forgetest.Clone(t, s.Repo, s.Agent)
		pull := s.Open(Files("src", 2))
		pushed := pull.Push(Join(Files("lib", 1), map[string]string{"src/file-02.txt": ""}))
		tip := s.Advance("main", Files("news", 1))
		head := pull.Rebase()
		if head == pushed || head != pull.Head() || s.Work.Git(t, "diff", "--name-only", tip, head) != "lib/file-01.txt\nsrc/file-01.txt" {
			t.Fatalf("the rebase of %s onto %s gave %s", pushed, tip, head)
		}

		bot, ctx, repo := host.Adapter(), t.Context(), s.Repo.Ref()
		say := func(body string) {
			must(t, func() (int64, error) { return bot.CreateComment(ctx, repo, pull.Number, body) })
		}
		card := `<!-- humangate:card {"state":"waiting","digest":"abc","head":"` + head + `"} -->`
		pull.Say(s.Writer, card) // not the bot's, so no card
		say(card + "\ntext")
		say("no\n\n<!-- humangate:reply {\"to\":7} -->")
		command := pull.Say(s.Maintainer, "/approve abc")
		if err := bot.ThumbsUp(ctx, repo, command); err != nil {
			t.Fatal(err)
		}
		if err := bot.SetStatus(ctx, repo, head, "humangate", gate.Status{Signal: gate.Failure, Description: "wait"}); err != nil {
			t.Fatal(err)
		}

		if got := pull.WaitState("waiting"); got.Digest != "abc" {
			t.Errorf("the card is %+v", got)
		}
		if got := pull.WaitSignal(gate.Failure); got.Description != "wait" {
			t.Errorf("the status is %+v", got)
		}
		if got := pull.Replies(); len(got) != 1 || got[0] != (Reply{To: 7, Text: "no"}) {
			t.Errorf("the replies are %+v", got)
		}
		if accepted, reply := pull.WaitAnswer(command); !accepted {
			t.Errorf("the 👍 was read as the reply %q", reply)
		}
	})
}

func TestRedisKeepsDataUntilFlushed(t *testing.T) {
	t.Parallel()
	r := StartRedis(t)
	client := redis.NewClient(&redis.Options{Addr: r.address})
	defer client.Close()
	if err := client.Set(t.Context(), "key", "value", 0).Err(); err != nil {
		t.Fatal(err)
	}
	r.Restart()
	if got, err := client.Get(t.Context(), "key").Result(); got != "value" {
		t.Fatalf("after a restart: %q, %v", got, err)
	}
	r.Flush()
	if n, err := client.DBSize(t.Context()).Result(); n != 0 || err != nil {
		t.Fatalf("after a flush: %d keys, %v", n, err)
	}
	r.Stop()
}

func TestAServerThatEndsEarlyIsReported(t *testing.T) {
	t.Parallel()
	process := must(t, func() (*forgetest.Process, error) { return forgetest.StartProcess(exec.Command("false"), "") })
	if err := process.Await(func() bool { return false }); err == nil || !strings.Contains(err.Error(), "exit status 1") {
		t.Fatalf("want the exit status, got %v", err)
	}
}

func TestLogFaults(t *testing.T) {
	t.Parallel()
	env := []string{
		"HUMANGATE_GITEA_URL=http://127.0.0.1:1", "HUMANGATE_GITEA_TOKEN=token-value", "HUMANGATE_REPORTER_TOKENS=harness:reporter-value",
		"HUMANGATE_REDIS_URL=redis://:password-value@127.0.0.1:2", "HUMANGATE_GITHUB_PRIVATE_KEY=-----BEGIN-----\nkey-line-value\n-----END-----\n",
	}
	for log, want := range map[string]int{
		"serving http://127.0.0.1:1 for harness": 0,
		"WARNING: DATA RACE":                     1,
		"token-value and reporter-value":         2,
		`password-value "\nkey-line-value\n"`:    2,
	} {
		if got := logFaults(log, env); len(got) != want {
			t.Errorf("%s: want %d faults, got %q", log, want, got)
		}
	}
}
