package queue

import (
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/pull"
	"humangate/cmd/humangate/internal/review"
)

// titleWidth is how many characters of a title a table has room for. JSON has all of it.
const titleWidth = 60

// warn says why the list may have too few gates, or too many.
func (f findings) warn(term *cli.Terminal) {
	for _, err := range f.unread {
		term.Notef("Left out %v", err)
	}
	if f.user.ID == 0 && len(f.gates) > 0 {
		term.Notef("The token can't tell whose it is, so gates that wait for others may be listed. On Gitea, give it the scope read:user.")
	}
}

func (f findings) list(term *cli.Terminal) {
	switch {
	case len(f.gates) == 0 && len(f.unread) > 0:
		term.Println("No gate waits for you among those that could be read.")
		return
	case len(f.gates) == 0:
		term.Println("No gate waits for you.")
		return
	}
	first := map[string]*entry{} // by hash
	rows := lo.Map(f.gates, func(e *entry, _ int) []string {
		v, notes := e.seen, e.notes()
		if same := first[v.Marker.Hash]; same != nil {
			notes = append(notes, "same as "+same.String())
		} else if pull.HashesContent(v.Marker.Hash) {
			first[v.Marker.Hash] = e
		}
		if e.unsure != "" {
			notes = append(notes, "perhaps not yours")
		}
		return []string{e.String(), v.Pull.Author.Login, v.Pull.Target, strconv.Itoa(v.Marker.Counted), humanize.Time(v.Record.Gate.OpenedAt),
			v.Marker.Digest, lo.CoalesceOrEmpty(strings.Join(notes, ", "), "-"), "“" + lo.Ellipsis(e.title, titleWidth) + "”"}
	})
	term.Table([]string{"PULL REQUEST", "AUTHOR", "INTO", "FILES", "OPENED", "DIGEST", "NOTE", "AUTHOR'S TITLE"}, rows)
}

func (e *entry) notes() (notes []string) {
	if e.seen.Pull.Draft {
		notes = append(notes, "draft")
	}
	if e.passkey {
		notes = append(notes, "needs a passkey")
	}
	return notes
}

// entryJSON is one gate in the JSON of "humangate review".
type entryJSON struct {
	Repository string     `json:"repository"`
	Number     int        `json:"number"`
	URL        string     `json:"url"`
	Title      string     `json:"title"`
	Author     string     `json:"author"`
	Head       string     `json:"head"`
	Target     string     `json:"target"`
	Draft      bool       `json:"draft,omitempty"`
	GateID     string     `json:"gate_id"`
	Digest     string     `json:"digest"`
	Hash       string     `json:"diff_sha256"`
	Counted    int        `json:"counted"`
	Weight     int        `json:"weight"`
	OpenedAt   time.Time  `json:"opened_at"`
	ExpiresAt  *time.Time `json:"expires_at,omitempty"`
	Reasons    []string   `json:"reasons"`
	PasskeyURL string     `json:"passkey_url,omitempty"`
	Unsure     string     `json:"unsure,omitempty"`
}

func asJSON(gates []*entry) []entryJSON {
	return lo.Map(gates, func(e *entry, _ int) entryJSON {
		p, m := e.seen.Pull, e.seen.Marker
		return entryJSON{
			Repository: e.in.FullName(), Number: p.Number, URL: e.URL(), Title: e.title, Author: p.Author.Login, Head: p.Head, Target: p.Target, Draft: p.Draft,
			GateID: m.GateID, Digest: m.Digest, Hash: m.Hash, Counted: m.Counted, Weight: m.Weight,
			OpenedAt: e.seen.Record.Gate.OpenedAt, ExpiresAt: m.ExpiresAt, Reasons: review.Reasons(e.seen.Card),
			PasskeyURL: lo.Ternary(e.passkey, e.page(), ""), Unsure: e.unsure,
		}
	})
}

// page returns where the gate can be approved with a passkey. The status links to that,
// unless it is a twin's; then the pull request's own card does.
func (e *entry) page() string {
	if e.seen.Twin != 0 || e.seen.Status.URL == "" {
		return e.URL()
	}
	return e.seen.Status.URL
}
