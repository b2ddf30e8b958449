package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

func BenchmarkStored(b *testing.B) {
	inTurn(b, func(b *trial) {
		s := newScene(b)
		measure := func(what string, n, files int, most, mostAgain float64) {
			pulls := s.push(n, files)
			b.atMost("stored for a gated pull request of "+what+" (KB)", s.growth(pulls, s.fill), most)
			b.atMost("  for a push that changes one", s.growth(pulls, s.amend), mostAgain)
			b.atMost("  for the next such push", s.growth(pulls, s.amend), mostAgain)
		}
		measure("12 files", 50, mass, 8, 4)
		measure("1,000 files", 3, 1000, 150, 30)
		b.also("stored for a small pull request (KB)", s.growth(s.push(50, small), s.fill))
	})
}

// growth returns the KB by which an act grows the store, for each of the pull requests.
func (s *scene) growth(pulls []*pull, act func([]*pull) []*pull) float64 {
	before := s.stored()
	s.settle(act(pulls))
	return (s.stored() - before) / float64(len(pulls))
}

// BenchmarkGatesOfAPull asks for the one gate of a repository's first pull request, which 10,000 others have followed.
func BenchmarkGatesOfAPull(b *testing.B) {
	inTurn(b, func(b *trial) {
		const later = 10_000
		s := newStage(b)
		s.storeEndedGates(1 + later)
		began := time.Now()
		s.start()
		rested := s.idle()
		if log := s.bot.Log(); strings.Contains(log, "is being migrated") && !strings.Contains(log, "is migrated") {
			s.bot.WaitLog("is migrated")
			rested = time.Now()
		}

		var times []float64
		pages := 0
		for range 11 {
			var found []string
			began := time.Now()
			pages = 0
			for cursor := ""; pages == 0 || cursor != ""; pages++ {
				var ids []string
				ids, cursor = s.gatesOfPull(1, cursor)
				found = append(found, ids...)
			}
			if times = append(times, ms(time.Since(began))); len(found) != 1 || found[0] != gateID(1) {
				b.Fatalf("the gates of #1 are %q", found)
			}
		}
		b.atMost("gates?repo&number among 10,000 gates (ms)", median(times), 20)
		b.atMost("  pages", float64(pages), 1)
		b.also("  that store, of format 1, opened and migrated in (s)", rested.Sub(began).Seconds())
	})
}

func (s *scene) gatesOfPull(number int, cursor string) (ids []string, next string) {
	address := fmt.Sprintf("%s/api/v1/gates?repo=%s&number=%d", s.bot.URL, s.repo.Ref().FullName(), number)
	if cursor != "" {
		address += "&cursor=" + cursor
	}
	req, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		s.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+readToken)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		s.Fatal(err)
	}
	defer resp.Body.Close()
	var page struct {
		Gates []struct {
			ID string `json:"gate_id"`
		} `json:"gates"`
		Next string `json:"next_cursor"`
	}
	if err := json.NewDecoder(resp.Body).Decode(&page); err != nil || resp.StatusCode != http.StatusOK {
		s.Fatalf("%s answered %s: %v", address, resp.Status, err)
	}
	for _, g := range page.Gates {
		ids = append(ids, g.ID)
	}
	return ids, page.Next
}

func gateID(number int) string { return fmt.Sprintf("%032x", number) }

// A gate of a closed pull request, as format 1 has it: in its own record with its files, and in lists with their counts.
const (
	endedGate = `{"v":1,"data":{"forge":"github","repository_id":%[1]d,"number":%[3]d,"repository":%[2]q,"record":{
"pull":{"number":%[3]d,"author":{"id":7,"login":"agent"},"head":"%040[3]x","from":"change-%[3]d","target":"main"},"state":"waiting",
"change":{%[6]s"diff_sha256":"%064[3]x","bases":["ee0c5efbc423b4c7dd8606f354a009d56a9ba2f9"]},
"reasons":[{"cause":"threshold","text":"1 file needs a maintainer's approval (threshold 1)"}],
"gate":{"gate_id":%[4]q,"digest":"%012[3]x","diff_sha256":"%064[3]x","terms":{"quorums":[{"approvers":["role:maintain"],"approvals":1}]},
"opened_at":%[5]q,"ready_at":%[5]q,"ended_at":%[5]q,"ended_why":"the pull request was closed"}}%[7]s}}`
	endedFiles = `"files":[{"path":"src/new.go","op":"added","class":"ordinary","hashed":true,"rows":[{"old_mode":"000000","new_mode":"100644",
"old_id":"0000000000000000000000000000000000000000","new_id":"%040x","path":"src/new.go"}]}],`
	endedCounts = `,"counts":{"changed":1,"counted":1,"scratch":0,"generated":0}`
)

// storeEndedGates writes the gates of so many pull requests into Redis, before the bot first
// starts. It takes a second, where events would take minutes, and every release opens format 1.
func (s *scene) storeEndedGates(n int) {
	client, ctx, repo := s.redis.Client(), s.Context(), s.repo.Ref()
	defer client.Close()
	_, err := client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for number := 1; number <= n; number++ {
			id, opened := gateID(number), time.Now().UTC().Add(time.Duration(number-n)*time.Minute)
			text := func(files, counts string) string {
				return strings.ReplaceAll(fmt.Sprintf(endedGate, repo.ID, repo.FullName(), number, id, opened.Format(time.RFC3339Nano), files, counts), "\n", "")
			}
			pipe.Set(ctx, "humangate:record:gate/"+id, text(fmt.Sprintf(endedFiles, number), ""), 0)
			key := opened.Format("20060102T150405.000000000") + "-" + id
			for _, list := range []string{"gates", fmt.Sprint("gates/github/", repo.ID)} {
				pipe.ZAdd(ctx, "humangate:order:"+list, redis.Z{Member: key})
				pipe.HSet(ctx, "humangate:list:"+list, key, text("", endedCounts))
			}
		}
		return nil
	})
	if err != nil {
		s.Fatal(err)
	}
}
