package gitea

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"humangate/forge"
)

// Only Gitea's own pages can draft a review, or reply in a thread.
func TestADraftCountsFromItsReviewAndAReplyFromItself(t *testing.T) {
	t.Parallel()
	at := func(second int) time.Time { return time.Date(2030, 1, 1, 9, 0, second, 0, time.UTC) }
	entry := func(id, created, updated int, more string) string {
		return fmt.Sprintf(`{"id": %d, "created_at": %q, "updated_at": %q, %s}`, id, at(created).Format(time.RFC3339), at(updated).Format(time.RFC3339), more)
	}
	f := behind(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Total-Count", "2")
		fmt.Fprintf(w, "[%s]", map[string]string{
			"/repos/acme/kb/pulls/7/reviews":   `{"id": 1, "state": "COMMENT", "comments_count": 3}, {"id": 2, "state": "PENDING", "comments_count": 1}`,
			"/repos/acme/kb/issues/7/timeline": entry(3, 20, 20, `"type": "review", "review_id": 1`),
			"/repos/acme/kb/pulls/7/reviews/1/comments": entry(1, 10, 15, `"body": "redrafted"`) + "," +
				entry(2, 10, 25, `"body": "edited"`) + "," + entry(4, 30, 30, `"body": "a reply"`),
			"/repos/acme/kb/pulls/7/reviews/2/comments": entry(5, 40, 40, `"body": "not submitted"`),
		}[r.URL.Path])
	})
	got, err := f.Reviews(t.Context(), kb, 7)
	if diff := cmp.Diff([]forge.Comment{
		{ID: 1, Body: "redrafted", Created: at(20), Updated: at(15), Unsent: true},
		{ID: 2, Body: "edited", Created: at(20), Updated: at(25), Unsent: true, Edited: true},
		{ID: 4, Body: "a reply", Created: at(30), Updated: at(30)},
	}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
