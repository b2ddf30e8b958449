package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"humangate/gate"
)

// Checkout says where a user's repository keeps its objects.
type Checkout struct {
	Objects string // the object folder, as an absolute path
	Shallow string // the file that lists where a shallow history ends; it need not exist
	Format  string // "sha1" or "sha256"

	// Fetch brings blobs that a partial clone lacks into the scratch object folder.
	Fetch func(ctx context.Context, ids []string) error
}

// Borrow makes the empty folder dir a repository that reads c's objects and
// nothing else of it, so that no setting, graft or attribute of the user's
// makes a verdict differ from the bot's. Objects that the caller writes to
// dir/objects are read too. The caller removes dir.
func (c Checkout) Borrow(dir string) (*Repo, error) {
	if err := initBare(dir, format(c.Format), "objects/info", packFolder); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "objects/info/alternates"), []byte(quote(gate.Path(c.Objects))+"\n"), 0o600); err != nil {
		return nil, err
	}
	_, err := os.Stat(c.Shallow)
	if err == nil {
		err = os.Symlink(c.Shallow, filepath.Join(dir, "shallow"))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return &Repo{store: newStore(dir, dir), getBlobs: c.Fetch}, nil
}
