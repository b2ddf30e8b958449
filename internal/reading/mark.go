package reading

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"humangate/gate"
)

// Mark names exactly what a change does to one file. A person's read marks are kept under it,
// so they outlast whatever leaves that file's rows alone. It is a stored format.
type Mark string

// MarkOf returns the mark of f's change.
func MarkOf(f gate.File) Mark {
	sum := sha256.New()
	for _, row := range f.Rows {
		_, _ = fmt.Fprintf(sum, "%s %s %s %s %s\x00", row.OldMode, row.NewMode, row.OldID, row.NewID, string(row.Path)) // a hash never fails
	}
	return Mark(base64.RawURLEncoding.EncodeToString(sum.Sum(nil)[:18]))
}
