package tamper_test

import (
	"testing"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/tamper"
	"humangate/forge"
	"humangate/gate"
)

func TestAReviewIsNotTakenForLostOnceItsAuthorIsDeleted(t *testing.T) {
	now := time.Now()
	review := func(id int64, by gate.Person) forge.Comment {
		return forge.Comment{ID: id, Place: forge.InReview, Author: by, Body: "/deny", Created: now.Add(-time.Hour)}
	}
	written := []forge.Comment{review(1, gate.Person{ID: -1, Login: "Ghost"}), review(2, gate.Person{ID: 7, Login: "maintainer"})}
	found := tamper.ReadInbox(nil, records.Published{}, 99, now).OverdueInReviews(written, nil, time.Minute, false)
	if len(found) != 1 || found[0].By.ID != 7 {
		t.Errorf("found %+v, and not only the maintainer's", found)
	}
}
