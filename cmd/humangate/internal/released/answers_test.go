package released

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

const answersFile = "answers.json"

// answer is what a release said of its own store. A request with a body is a POST.
type answer struct {
	Path  string
	Body  string `json:",omitempty"`
	Reply json.RawMessage
}

// ask leaves out of the reply the addresses, which differ with each run.
func (s *site) ask(path, body string) answer {
	s.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	reply := strings.NewReplacer(s.url, "BOT", s.github.URL(), "FORGE").Replace(s.program().do(method, path, body))
	return answer{path, body, json.RawMessage(reply)}
}

// askEverything reads the store through every list and record that has a route.
func (s *site) askEverything() []answer {
	s.t.Helper()
	const whole = "?order=asc&limit=200"
	repo := "&repo=" + s.Repo.Ref().FullName()
	around := fmt.Sprintf("?since=%s&until=%s", time.Now().AddDate(0, 0, -1).Format(time.DateOnly), time.Now().AddDate(0, 0, 2).Format(time.DateOnly))
	answers := []answer{
		s.ask("/api/v1/gates"+whole, ""), s.ask("/api/v1/gates"+whole+repo, ""), s.ask("/api/v1/gates"+whole+"&state=waiting", ""),
		s.ask("/api/v1/audit"+whole, ""), s.ask("/api/v1/audit"+whole+repo, ""), s.ask("/api/v1/stats"+around, ""),
		s.ask("/operator/github/passkey-list", "{}"),
	}
	var list struct {
		Gates []struct {
			ID string `json:"gate_id"`
		}
	}
	check(s.t, json.Unmarshal(answers[0].Reply, &list))
	for _, g := range list.Gates {
		answers = append(answers, s.ask("/api/v1/gates/"+g.ID, ""), s.ask("/api/v1/audit"+whole+"&gate_id="+g.ID, ""))
	}
	return answers
}

// answersAsBefore fails the test unless the bot says all that the release said.
func (s *site) answersAsBefore(released []answer) {
	s.t.Helper()
	for _, was := range released {
		for _, difference := range jsonDifferences(s.t, was.Reply, s.ask(was.Path, was.Body).Reply) {
			s.t.Errorf("%s: %s", was.Path, difference)
		}
	}
}

// jsonDifferences allows today's objects to have more fields, and nothing else.
func jsonDifferences(t testing.TB, released, today []byte) []string {
	t.Helper()
	var was, is any
	check(t, json.Unmarshal(released, &was))
	check(t, json.Unmarshal(today, &is))
	return differences("", was, is)
}

func differences(at string, released, today any) (found []string) {
	switch was := released.(type) {
	case map[string]any:
		is, _ := today.(map[string]any)
		if is == nil {
			return []string{at + " is no longer an object"}
		}
		for _, name := range slices.Sorted(maps.Keys(was)) {
			if value, kept := is[name]; kept {
				found = append(found, differences(at+"."+name, was[name], value)...)
			} else {
				found = append(found, at+"."+name+" is gone")
			}
		}
	case []any:
		is, ok := today.([]any)
		if !ok || len(is) != len(was) {
			return []string{fmt.Sprintf("%s was a list of %d, and is %.300s", at, len(was), fmt.Sprint(len(is), ": ", today))}
		}
		for i := range was {
			found = append(found, differences(fmt.Sprintf("%s[%d]", at, i), was[i], is[i])...)
		}
	default:
		if was != today {
			return []string{fmt.Sprintf("%s was %#v, and is %#v", at, was, today)}
		}
	}
	return found
}

func TestOnlyANewFieldMayDifferInAnAnswer(t *testing.T) {
	t.Parallel()
	const released = `{"gates": [{"number": 1, "expires_at": null, "risk": {}, "files": []}]}`
	for _, c := range []struct{ from, to, want string }{
		{`"number": 1`, `"draft": false, "number": 1`, ""},
		{`"number": 1`, `"number": 2`, ".gates[0].number was 1, and is 2"},
		{`"number": 1`, `"number": "1"`, `.gates[0].number was 1, and is "1"`},
		{`"expires_at": null, `, ``, ".gates[0].expires_at is gone"},
		{`"risk": {}`, `"risk": null`, ".gates[0].risk is no longer an object"},
		{`"files": []`, `"files": null`, ".gates[0].files was a list of 0, and is 0: <nil>"},
		{`"files": []`, `"files": [7]`, ".gates[0].files was a list of 0, and is 1: [7]"},
		{released, `{"gates": []}`, ".gates was a list of 1, and is 0: []"},
	} {
		got := jsonDifferences(t, []byte(released), []byte(strings.Replace(released, c.from, c.to, 1)))
		if strings.Join(got, "\n") != c.want {
			t.Errorf("from %s to %s: want %q, got %q", c.from, c.to, c.want, got)
		}
	}
}
