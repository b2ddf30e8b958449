package released

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"humangate/cmd/humangate/internal/rig"
)

const (
	// formatOneRelease is the last that stored in format 1.
	formatOneRelease = "testdata/4512135"
	// padding is how many gates are added to its store, so that a migration lasts long enough to be killed.
	padding  = 4000
	migrated = "the store is migrated to format 2"
)

// item is a record, or with a list an entry.
type item struct{ list, key, value string }

// oldGates returns gates of a repository that the bot no longer knows, in format 1. They end too late for RETENTION.
func oldGates() (items []item) {
	for number := 1; number <= padding; number++ {
		id := fmt.Sprintf("%032x", number)
		value := fmt.Sprintf(`{"v":1,"data":{"forge":"github","repository_id":1,"number":%d,"repository":"acme/old","record":{"state":"waiting",`+
			`"gate":{"gate_id":%q,"opened_at":"2020-01-01T00:00:00Z","ended_at":"2200-01-02T00:00:00Z"}}}}`, number, id)
		key := "20200101T000000.000000000-" + id
		items = append(items, item{"", "gate/" + id, value}, item{"gates", key, value}, item{"gates/github/1", key, value})
	}
	return items
}

func (e embeddedStore) add(items []item) {
	db, err := bbolt.Open(filepath.Join(e.dataDir, embeddedFile), 0o600, nil)
	check(e.t, err)
	slices.SortStableFunc(items, func(a, b item) int { return strings.Compare(a.list, b.list) }) // bbolt is slow out of order
	check(e.t, db.Update(func(file *bbolt.Tx) error {
		for _, i := range items {
			if i.list == "" {
				check(e.t, file.Bucket([]byte("records")).Put([]byte("r"+i.key), append(make([]byte, 8), i.value...)))
			} else {
				check(e.t, file.Bucket([]byte("lists")).Put([]byte(i.list+"\x00"+i.key), []byte(i.value)))
			}
		}
		return nil
	}))
	check(e.t, db.Close())
}

func (r redisStore) add(items []item) {
	ctx, batch := r.t.Context(), r.client.Pipeline()
	for _, i := range items {
		if i.list == "" {
			batch.Set(ctx, "humangate:record:"+i.key, i.value, 0)
		} else {
			batch.Do(ctx, "ZADD", "humangate:order:"+i.list, 0, i.key)
			batch.HSet(ctx, "humangate:list:"+i.list, i.key, i.value)
		}
	}
	_, err := batch.Exec(ctx)
	check(r.t, err)
}

func TestAMigrationThatIsKilledGoesOnAndRetentionCoversItsGates(t *testing.T) {
	t.Parallel()
	for _, kind := range storeKinds {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			dir, s := unzip(t, formatOneRelease, kind), newSite(t, nil)
			pulls := s.restoreForge(dir)
			store := kind.open(t, s.Bot)
			store.restore(dir)
			store.add(oldGates())
			answers := slices.DeleteFunc(readJSON[[]answer](t, dir, answersFile), func(a answer) bool {
				return !strings.Contains(a.Path, "&repo=") && !strings.Contains(a.Path, "gate_id=") && !strings.Contains(a.Path, "/gates/")
			})

			t.Log("the bot answers while it migrates")
			s.start(store.settings()...)
			s.Bot.WaitLog("the migration goes on")
			s.answersAsBefore(answers[len(answers)-2:])
			s.Bot.Kill()
			if strings.Contains(s.Bot.Log(), migrated) {
				t.Fatal("the migration ended before it could be killed")
			}

			t.Log("one of the next replicas does the rest")
			bots := []*rig.Bot{s.Bot}
			if s.Bot.Start(); kind.name == "redis" {
				bots = append(bots, rig.StartBot(t, s.github, store.settings()...))
			}
			var ends [][]string
			rig.Until(t, "the migration to end", func() bool {
				for _, bot := range bots {
					ends = append(ends, regexp.MustCompile(migrated+`.*?gates\W+(\d+).*`).FindAllStringSubmatch(bot.Log(), -1)...)
				}
				return len(ends) > 0
			})
			t.Log(ends[0][0])
			if left, _ := strconv.Atoi(ends[0][1]); left == 0 || left >= padding || len(ends) > 1 {
				t.Errorf("the bots say %q", ends)
			}
			s.answersAsBefore(answers)
			standAsRecorded(t, pulls)
			dropsOldFiles(t, s, pulls[waiting], answers)
		})
	}
}

// dropsOldFiles turns RETENTION on. pull has an ended gate of three files, and a live one of four.
func dropsOldFiles(t *testing.T, s *site, pull *rig.Pull, answers []answer) {
	s.Bot.Restart("HUMANGATE_RETENTION=1s")
	var page struct {
		Gates []struct {
			ID      string `json:"gate_id"`
			Dropped string `json:"files_dropped_at"`
			Omitted int    `json:"files_omitted"`
			Files   []json.RawMessage
			Counts  struct{ Counted int }
		}
	}
	rig.Until(t, "the ended gate to lose its files", func() bool {
		page.Gates = nil
		check(t, json.Unmarshal(s.ask(fmt.Sprintf("/api/v1/gates?order=asc&repo=%s&number=%d", s.Repo.Ref().FullName(), pull.Number), "").Reply, &page))
		return len(page.Gates) == 2 && page.Gates[0].Dropped != ""
	})
	old, live := page.Gates[0], page.Gates[1]
	if len(old.Files) != 0 || old.Omitted != 3 || old.Counts.Counted != 3 || len(live.Files) != 4 || live.Dropped != "" {
		t.Errorf("the gates are %+v", page.Gates)
	}
	s.answersAsBefore(slices.DeleteFunc(answers, func(a answer) bool { return !strings.Contains(a.Path, "/audit") }))
	maintainer := s.signIn(s.Maintainer)
	for path, want := range map[string][]string{
		"/gates/" + old.ID:                       {"list of files was dropped", "3 changed: 3 counted"},
		"/gates/" + live.ID + "?since=" + old.ID: {"so this is the whole change", "4 files"},
	} {
		for _, words := range want {
			if !strings.Contains(maintainer.get(path), words) {
				t.Errorf("%s doesn't say %q", path, words)
			}
		}
	}
}
