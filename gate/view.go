package gate

// View is what a card shows besides its record. All of it is optional.
type View struct {
	Lines      map[Path]Lines  // of the files whose blobs could be read
	Patch      map[Path]string // by [File.Path]
	SincePatch map[Path]string // the same, for [Record.SinceChange]
	Oversize   bool            // some blobs were too large to fetch

	Writers  []Member // everyone with write access; nil if that is unknown
	DiffURL  string   // the whole diff on the forge, pinned to commits
	PageURL  string   // the gate's page, if the bot serves pages
	CanMerge bool
	RedTwin  int // the number of a twin that keeps the status red, if there is one
}
