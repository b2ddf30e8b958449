package config

import (
	"testing"

	"humangate/gate"
)

func TestWhichPolicyApplies(t *testing.T) {
	// Each source is known by its threshold.
	const today, earlier, servers, defaults = 3, 4, 5, 10
	valid, before := NewPolicyFile([]byte("threshold: 3\n")), NewPolicyFile([]byte("threshold: 4\n"))
	broken, absent := NewPolicyFile([]byte("threshold: 3\nmode: off\n")), PolicyFile{}
	server := &gate.Policy{Threshold: servers}
	for name, c := range map[string]struct {
		sources      PolicySources
		threshold    int
		own, problem bool
	}{
		"a valid file":                      {PolicySources{valid, &before, server}, today, true, false},
		"no file":                           {PolicySources{absent, &before, server}, servers, false, false},
		"no file and no server":             {PolicySources{}, defaults, false, false},
		"a file that broke":                 {PolicySources{broken, &before, server}, earlier, false, true},
		"a broken file where none was":      {PolicySources{broken, &absent, server}, servers, false, true},
		"a broken file with no known past":  {PolicySources{broken, nil, server}, defaults, false, true},
		"a past that only another can read": {PolicySources{broken, &broken, server}, defaults, false, true},
	} {
		got := ResolvePolicy(c.sources)
		if got.Policy.Threshold != c.threshold || got.Own != c.own || (got.Problem != "") != c.problem {
			t.Errorf("%s: got the threshold %d, own %t, the problem %q", name, got.Policy.Threshold, got.Own, got.Problem)
		}
	}
}
