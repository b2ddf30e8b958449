package files

import (
	"humangate/gate"
	"humangate/internal/meaning/rule"
)

var binaries = rule.Guard{Name: gate.GuardBinaries, Watches: hasNewContent, Reads: hasNewContent, Check: eachFile(checkBinary)}

func checkBinary(blobs *rule.Blobs, e rule.Edit) (finding string) {
	switch c, err := contents.Of(blobs, e.After); {
	case err != nil:
		return err.Error()
	case c.inLFS:
		return "is kept in Git LFS, so it can't be checked"
	case c.binary == "":
		return ""
	case e.Before.IsFile():
		return "is a changed " + c.binary
	default:
		return "is a new " + c.binary
	}
}
