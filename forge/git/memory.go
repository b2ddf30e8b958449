package git

import (
	"crypto/sha256"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"humangate/forge/git/internal/attr"
)

// memory is what a store remembers of its objects, beyond the objects themselves.
// All of it goes by object ids, so none of it can be stale.
type memory struct {
	listings       listings
	found          memo[[]entry]              // by commit and search
	attributeSets  memo[*attributes]          // by the files' paths and ids
	attributeFiles memo[*attr.File]           // by blob
	mergedRules    memo[BaseFile]             // by sidesKey
	renames        *lru.Cache[string, []move] // by the files that were compared
}

// openPulls is how many pull requests of one repository can be judged again from memory, as they are after a push to their target.
const openPulls = 4096

func newMemory() *memory {
	return &memory{
		found:          newMemo[[]entry](8),
		attributeSets:  newMemo[*attributes](4),
		attributeFiles: newMemo[*attr.File](64),
		mergedRules:    newMemo[BaseFile](64),
		renames:        newCache[[]move](openPulls),
	}
}

// keyOf returns a short key for a list of entries.
func keyOf(entries ...entry) string {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(e.mode + e.id + " " + string(e.path) + "\x00")
	}
	sum := sha256.Sum256([]byte(text.String()))
	return string(sum[:])
}
