package tamper

import (
	"slices"
	"testing"
	"time"

	"humangate/bot/internal/records"
)

func TestWhatALookAndADeliveryBothBringIsAdmittedOnce(t *testing.T) {
	seen := func(second int64, sum string) records.Trace {
		return records.Trace{Of: "7", At: time.Unix(second, 0), Sum: sum}
	}
	told := func(second int64, sum string) records.Trace {
		trace := seen(second, sum)
		trace.Delivered = true
		return trace
	}
	elsewhere := records.Trace{Of: "8", At: time.Unix(1, 0), Delivered: true}
	for name, c := range map[string]struct {
		traces []records.Trace
		want   []bool
	}{
		"seen, then told":            {[]records.Trace{seen(5, "a"), told(5, "a")}, []bool{true, false}},
		"told, then seen":            {[]records.Trace{told(5, "a"), seen(5, "a")}, []bool{true, false}},
		"seen until it is put right": {[]records.Trace{seen(5, "a"), told(5, "a"), seen(5, "a")}, []bool{true, false, false}},
		"two before one look":        {[]records.Trace{seen(5, "b"), told(4, "a"), told(5, "b")}, []bool{true, false, false}},
		"the same again, later":      {[]records.Trace{seen(5, "a"), told(6, "a"), seen(7, "a")}, []bool{true, true, true}},
		"another in that second":     {[]records.Trace{seen(5, "a"), told(5, "b")}, []bool{true, true}},
		"twice in one second":        {[]records.Trace{seen(5, ""), told(5, ""), told(5, "")}, []bool{true, false, true}},
		"older, but of another":      {[]records.Trace{seen(5, ""), elsewhere}, []bool{true, true}},
		"older, but still there":     {[]records.Trace{seen(5, "a"), seen(4, "a")}, []bool{true, true}},
		"after a clock was ahead":    {[]records.Trace{seen(time.Now().Unix()+3600, ""), told(5, "")}, []bool{true, true}},
		"without a time":             {[]records.Trace{seen(5, ""), {Of: "7"}, {Of: "7"}, told(5, "")}, []bool{true, true, true, false}},
	} {
		var latest records.Trace
		var got []bool
		for _, trace := range c.traces {
			got = append(got, Admit(&latest, trace, time.Now()))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: admitted %v, want %v", name, got, c.want)
		}
	}
}
