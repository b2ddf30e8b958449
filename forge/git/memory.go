package git

import (
	"crypto/sha256"

	lru "github.com/hashicorp/golang-lru/v2"

	"humangate/internal/meaning/rule"
)

// memory is what a store remembers of its objects, beyond the objects themselves.
// All of it goes by object ids, so none of it can be stale.
type memory struct {
	policies      memo[PolicyFile]  // by commit
	attributes    memo[*attributes] // by commit
	attributeSets memo[*attributes] // by the files' paths and ids

	listings *lru.Cache[string, listing] // the latest of each search
	found    memo[[]entry]               // by commit and search

	renames     *lru.Cache[string, []move] // by the files that were compared
	meanings    *rule.Memory               // what routine rules and guards have made of blobs
	mergedIDs   *lru.Cache[string, string] // by sidesKey; empty for a conflict
	mergedRules memo[BaseFile]             // by sidesKey
}

// openPulls is how many pull requests can be judged again from memory, as they are after a push to their target.
const openPulls = 4096

func newMemory() *memory {
	return &memory{
		policies:      newMemo[PolicyFile](8),
		attributes:    newMemo[*attributes](4),
		attributeSets: newMemo[*attributes](4),
		listings:      newCache[listing](8),
		found:         newMemo[[]entry](8),
		renames:       newCache[[]move](openPulls),
		meanings:      rule.NewMemory(openPulls),
		mergedIDs:     newCache[string](openPulls),
		mergedRules:   newMemo[BaseFile](64),
	}
}

// keyOf returns a short key for a list of entries.
func keyOf(entries ...entry) string {
	text := make([]byte, 0, 256)
	for _, e := range entries {
		for _, part := range []string{e.mode, e.id, string(e.path)} {
			text = append(append(text, part...), 0)
		}
	}
	sum := sha256.Sum256(text)
	return string(sum[:])
}
