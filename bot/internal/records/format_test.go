package records

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/samber/lo"

	"humangate/bot/internal/store"
	"humangate/gate"
)

// Users rely on this: what a release has stored opens in every later one.
// testdata/format1.json is what running bots wrote, and copies of that with the
// rare fields filled in. Never edit what is in it; a new kind of record or a new
// field gets a further entry, there or in a formatN-TOPIC.json beside it. To rename,
// retype or drop a field, raise format and convert the old one in decode.
type sample struct {
	Record string          `json:"record"`
	List   string          `json:"list"`
	Queue  string          `json:"queue"`
	Key    string          `json:"key"` // of a list's entry, or a job's id
	Value  json.RawMessage `json:"value"`
}

// place is where one kind of value is kept.
type place struct {
	name   string
	reopen func(raw []byte) ([]byte, error)
	holds  reflect.Type
}

func reopen[T any](raw []byte) ([]byte, error) {
	value, _, err := decode[T]("the sample", raw)
	return encode(value), err
}

func record[T any](key Key[T]) place { return place{string(key), reopen[T], reflect.TypeFor[T]()} }
func list[T any](name List[T]) place { return place{string(name), reopen[T], reflect.TypeFor[T]()} }

// places returns every kind of record and list, under the name that it has in format 1.
func places() map[string]place {
	repo := RepoID{"gitea", 7}
	pull, account := repo.Pull(3), Account{Forge: "gitea"}
	account.ID = 5
	alerts, base := Alerts{Channel: "security:chat"}, BaseID{"gitea", "acme", "policy"}
	return map[string]place{
		"repo/gitea/7":                 record(repo.Repo()),
		"sweep/gitea/7":                record(repo.Sweep()),
		"policy/gitea/7":               record(repo.Policy()),
		"groups/gitea/7":               record(repo.Groups()),
		"moved/gitea/7/main":           record(Moved(repo, "main")),
		"decision/gitea/7/3":           record(Key[storedRecord](pull.Decision())),
		"piece/gitea/7/3/abc":          record(pieceOf(pull, "abc")),
		"shelved/gitea/7/3":            record(shelved(pull)),
		"events/abc":                   record(batchOf("abc")),
		"format":                       record(Format),
		"gatesof/gitea/7/3":            list(pull.ownGates()),
		"ended":                        list(endedGates),
		"posting/gitea/7/3":            record(pull.Published()),
		"commit/gitea/7/abc/humangate": record(repo.SharedStatus(StatusID{"abc", "humangate"})),
		"gate/abc":                     record(Key[storedGate](GateByID("abc"))),
		"ledger/gitea/7/5":             record(Ledger(repo, 5)),
		"denial/gitea/7/abc":           record(Denial(repo, "abc")),
		"opinion/gitea/7/abc":          record(Opinion(repo, "abc")),
		"pin/gitea/7/abc":              record(Confirmed(repo, "abc")),
		"logins/gitea/5":               record(Logins("gitea", 5)),
		"seen/gitea/7/comment/9":       record(repo.Seen("comment/9")),
		"heard/gitea/7/3/5/deny":       record(pull.Heard(5, "deny")),
		"told/mail/gitea/7/3":          record(Notice{"mail", pull}.Told()),
		"sending/mail/abc":             record(Mailing{"mail", "abc"}.Sending()),
		"owed/mail/abc":                list(Mailing{"mail", "abc"}.Owed()),
		"answer/abc":                   record(Answer("abc")),
		"nonce/gitea/abc":              record(Nonce("gitea", "abc")),
		"session/abc":                  record(SessionBySum("abc")),
		"read/gitea/7/5":               record(Reader{repo, 5}.markings()),
		"keyring/gitea/5":              record(account.Keyring()),
		"invite/gitea/maintainer":      record(InviteFor("gitea", "Maintainer")),
		"challenge/gitea/5/abc":        record(account.Challenge("abc")),
		"keyholders":                   list(Keyholders),
		"repos":                        list(Repos),
		"open/gitea/7":                 list(repo.Open()),
		"wishes/gitea/7":               list(Wishes(repo)),
		"inbox/gitea/7/3":              list(pull.Inbox()),
		"news/gitea/7":                 list(repo.RepoInbox()),
		"gates":                        list(List[Summary](Gates)), // as in format 1; gatesof/ has the entries of format 2
		"gates/gitea/7":                list(List[Summary](repo.Gates())),
		"live":                         list(LiveGates),
		"audit":                        list(List[Event](Audit)),
		"audit/gitea/7":                list(List[Event](repo.Audit())),
		"history/gitea/7/3":            list(List[Event](pull.History())),
		"alerts/security:chat":         list(alerts.Owed()),
		"alerted/security:chat/0a1b":   record(alerts.Told("0a1b")),
		"rested/security:chat":         record(alerts.Rested()),
		"base/gitea/acme/policy":       record(base.Policy()),
		"baseread/gitea/acme/policy":   record(base.Reading()),
		"basename/gitea/acme":          record(base.Chosen()),
		"landings/gitea/7":             list(Landings(repo)),
		"accounting/gitea/7":           record(AccountingOf(repo)),
		"inforce/gitea/7":              record(InForceOf(repo)),
		"branches/gitea/7":             list(Branches(repo)),
		"pushes/gitea/7":               list(Pushes(repo)),
		"oldsecret/gitea/7":            record(OldSecret(repo)),
		"restores":                     record(Restores),
	}
}

// kind returns a name up to and including its first slash.
func kind(name string) string { return strings.SplitAfterN(name, "/", 2)[0] }

func samples(t *testing.T) []sample { return samplesIn(t, "format*.json") }

func samplesIn(t *testing.T, pattern string) (all []sample) {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join("testdata", pattern)) // the pattern is valid
	for _, name := range names {
		var some []sample
		text, err := os.ReadFile(name)
		if err == nil {
			err = json.Unmarshal(text, &some)
		}
		if err != nil {
			t.Fatal(name, err)
		}
		all = append(all, some...)
	}
	return all
}

// lost returns the paths at which now doesn't have what was has. New fields are fine.
func lost(path string, was, now any) (paths []string) {
	switch was := was.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for name, value := range was {
			paths = append(paths, lost(path+"."+name, value, now[name])...)
		}
	case []any:
		now, _ := now.([]any)
		if len(now) != len(was) {
			return []string{path}
		}
		for i := range was {
			paths = append(paths, lost(fmt.Sprintf("%s[%d]", path, i), was[i], now[i])...)
		}
	default:
		if !reflect.DeepEqual(was, now) {
			return []string{path}
		}
	}
	return paths
}

func data(t *testing.T, raw []byte) any {
	t.Helper()
	_, text, err := decode[json.RawMessage]("the sample", raw)
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := cmp.Or(err, decoder.Decode(&value)); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestEveryFormatOpensWhole(t *testing.T) {
	byKind, sampled := map[string]place{}, map[string]bool{}
	for name, p := range places() {
		if byKind[kind(name)] = p; p.name != name {
			t.Errorf("%s is now looked for as %s", name, p.name)
		}
	}
	for _, s := range samples(t) {
		if s.Queue != "" {
			continue
		}
		name := s.Record + s.List
		p, ok := byKind[kind(name)]
		if sampled[kind(name)] = true; !ok {
			t.Fatalf("nothing reads %s any more", name)
		}
		again, err := p.reopen(s.Value)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if paths := lost("", data(t, s.Value), data(t, again)); len(paths) > 0 {
			t.Errorf("%s loses %v", name, paths)
		}
	}

	// The package's comment lists what there is, so nothing new goes without a sample.
	doc, err := os.ReadFile("doc.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range regexp.MustCompile(`(?m)^//\t((?:\S+, )*\S+)`).FindAllSubmatch(doc, -1) {
		for name := range strings.SplitSeq(string(line[1]), ", ") {
			if !sampled[kind(name)] {
				t.Errorf("%s has no sample in testdata/format1.json", name)
			}
			delete(byKind, kind(name))
		}
	}
	for name := range byKind {
		t.Errorf("doc.go doesn't list %s", name)
	}
}

// noteFields notes, for each field of our own types that value can reach, whether it has one.
func noteFields(sampled map[string]bool, typ reflect.Type, value any) {
	switch kind := typ.Kind(); {
	case value == nil:
	case kind == reflect.Pointer:
		noteFields(sampled, typ.Elem(), value)
	case kind == reflect.Slice:
		items, _ := value.([]any)
		for _, item := range items {
			noteFields(sampled, typ.Elem(), item)
		}
	case kind == reflect.Struct && strings.HasPrefix(typ.PkgPath(), "humangate/"):
		object, _ := value.(map[string]any)
		for field := range typ.Fields() {
			switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case field.Anonymous && name == "":
				noteFields(sampled, field.Type, value)
			case field.IsExported() && name != "-":
				inner, has := object[cmp.Or(name, field.Name)]
				id := typ.String() + "." + field.Name
				sampled[id] = sampled[id] || has
				noteFields(sampled, field.Type, inner)
			}
		}
	}
}

func TestEveryStoredFieldHasASample(t *testing.T) {
	// An event that has these is about one pull request, and is stored as a Note.
	sampled := map[string]bool{"forge.Event.Pull": true, "forge.Event.Comment": true, "forge.Event.Before": true, "forge.Event.Approves": true, "forge.Event.Pushed": true}
	all := samples(t)
	for name, p := range places() {
		for _, s := range all {
			if s.Queue == "" && kind(s.Record+s.List) == kind(name) {
				noteFields(sampled, p.holds, data(t, s.Value))
			}
		}
	}
	for field, has := range sampled {
		if !has {
			t.Errorf("%s has no sample in testdata/format1.json", field)
		}
	}
}

// A record's pieces and a trail's batches are found by names that are made from other values.
func TestTheSamplesOfFormatTwoFitTogether(t *testing.T) {
	s := newScene(t)
	s.commit(func(tx *store.Tx) {
		for _, sample := range samplesIn(t, "format2.json") {
			if sample.Record != "" {
				tx.Put(sample.Record, sample.Value)
			} else {
				tx.Add(sample.List, sample.Key, sample.Value)
			}
		}
	})
	record, err := here.Decision().Get(t.Context(), s)
	must(t, err)
	same(t, editing(40, map[int]int{0: 1}).Files, record.Change.Files)
	same(t, record, s.gate(record.Gate.ID).Record)
	same(t, []int{40, 40}, []int{len(record.Before.Rows), len(record.Gate.Part)})
	history := s.trail(here.History())
	same(t, []gate.EventType{"opened", "ended", "opened"}, lo.Map(history, func(e Item[Event], _ int) gate.EventType { return e.Value.Type }))
	same(t, false, s.gate(history[0].Value.GateID).DroppedAt.IsZero())
}

func TestJobsOfFormatOneAreUnderstood(t *testing.T) {
	tasks := map[Task]bool{}
	for _, s := range samples(t) {
		switch s.Queue {
		case "":
		case WorkQueue:
			job, err := ParseJob(s.Key)
			if want := strings.TrimSuffix(fmt.Sprintf("%s/%s/%d", job.Repo, job.Task, job.Number), "/0"); err != nil || want != s.Key {
				t.Errorf("%s is read as %+v: %v", s.Key, job, err)
			}
			tasks[job.Task] = true
		case NotifyQueue:
			if mailing, ok := ParseMailing(s.Key); ok && mailing.String() == s.Key {
				continue
			}
			if notice, err := ParseNotice(s.Key); err != nil || notice.String() != s.Key {
				t.Errorf("%s is read as %+v: %v", s.Key, notice, err)
			}
		default:
			t.Errorf("nothing works on the queue %s any more", s.Queue)
		}
	}
	if !tasks[TaskPull] || !tasks[TaskRepo] || !tasks[TaskSweep] {
		t.Errorf("the stored tasks are %v", tasks)
	}
}

func TestALaterFormatOrDamageIsRefused(t *testing.T) {
	later := fmt.Sprintf(`{"v":%d,"data":`, format+1)
	for raw, want := range map[string]string{
		later + `null}`:             "run a later release",
		later + `[[["reshaped"]]]}`: "run a later release",
		`{"v":1,"data":`:            "damaged",
		`{"v":2,"z":"AAAA"}`:        "damaged",
		`{"data":null}`:             "damaged",
	} {
		for name, p := range places() {
			if _, err := p.reopen([]byte(raw)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s as %s: %v, and not %q", raw, name, err, want)
			}
		}
	}
}
