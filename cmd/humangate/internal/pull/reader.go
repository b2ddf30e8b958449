package pull

import (
	"context"
	"crypto/sha256"
	"fmt"

	"humangate/gate"
	"humangate/internal/rest"
)

// Reader names the forge, the user and the repository, by ids that outlast a rename.
// It needs a verdict to have been read. If the token may not ask whose it is,
// as on Gitea without the scope read:user, its hash stands for the user.
func (r *Request) Reader(ctx context.Context) (string, error) {
	user, _, err := rest.Get[gate.Person](ctx, r.client.api, "/user")
	who := fmt.Sprint(user.ID)
	if lasting(err) {
		who = fmt.Sprintf("%x", sha256.Sum256([]byte(r.client.api.Token)))
	} else if err != nil {
		return "", fmt.Errorf("asking the forge whose token this is: %w", err)
	}
	return fmt.Sprint(r.client.server.url(), " ", who, " ", r.repo.ID), nil
}
