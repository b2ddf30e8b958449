package interrupt

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
)

var tempDirs struct {
	sync.Mutex
	made []string
}

// TempDir makes a temporary folder, and returns its absolute path. The caller
// removes it; Stop does if the caller doesn't get that far.
func TempDir() (string, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	tempDirs.Lock()
	defer tempDirs.Unlock()
	dir, err := os.MkdirTemp(parent, "humangate-")
	if err == nil {
		tempDirs.made = append(tempDirs.made, dir)
	}
	return dir, err
}

func removeTempDirs() (err error) {
	tempDirs.Lock()
	defer tempDirs.Unlock()
	for _, dir := range tempDirs.made {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}
