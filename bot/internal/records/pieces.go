package records

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/samber/lo"

	"humangate/bot/internal/store"
	"humangate/gate"
)

// A long list of files or rows is cut into pieces, and each is stored under its sum. Where
// a piece ends depends on the paths in it, so two versions of a change share all pieces
// but those in which they differ. Only the records of one pull request share pieces.
const (
	// inlineUpTo is the longest list that stays in its record, where it takes less room and no second read.
	inlineUpTo = 32
	// A piece ends at one path in cutEvery, within these bounds.
	cutEvery, shortestPiece, longestPiece = 32, 16, 128
	// wholeTries is how often a record is read whose pieces go while it is being read.
	wholeTries = 4
)

var (
	errMissing  = errors.New("it is missing")
	errWrongSum = errors.New("its content doesn't have its sum")
)

// storedRecord is a record without its long lists. In format 1 it has them all.
type storedRecord struct {
	gate.Record
	Pieces pieces `json:"pieces,omitzero"`
}

// pieces has the sums of the lists that were taken out of a record.
type pieces struct {
	Files []string `json:"files,omitempty"`
	// Rows is the hashed rows of Files. They are apart, since the next gate has them again as Before.
	Rows   []string `json:"rows,omitempty"`
	Before []string `json:"before,omitempty"`
	Part   []string `json:"part,omitempty"`
}

func (p pieces) sums() []string { return slices.Concat(p.Files, p.Rows, p.Before, p.Part) }

// piece is a part of one list.
type piece struct {
	Files []storedFile `json:"files,omitempty"`
	Rows  []gate.Row   `json:"rows,omitempty"`
}

// storedFile is a file in a piece.
type storedFile struct {
	gate.File
	Shared bool `json:"shared,omitempty"` // its rows are those that [pieces.Rows] has for its paths
}

func pieceOf(p PullID, sum string) Key[piece] { return Key[piece]("piece/" + p.String() + "/" + sum) }

// shelved names a token that changes whenever one of the pull request's pieces is stored.
func shelved(p PullID) Key[string] { return Key[string]("shelved/" + p.String()) }

func sumOf(text []byte) string {
	sum := sha256.Sum256(text)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// shelf stores a pull request's pieces in one transaction, each once.
type shelf struct {
	pull    PullID
	tx      *store.Tx
	has     map[string]struct{}
	changed bool
}

// newShelf takes the sums of pieces that are known to be stored.
func newShelf(pull PullID, tx *store.Tx, stored ...string) *shelf {
	return &shelf{pull: pull, tx: tx, has: lo.Keyify(stored)}
}

// put stores the record's long lists, and returns the rest.
func (sh *shelf) put(r gate.Record) storedRecord {
	var p pieces
	if len(r.Change.Files) > inlineUpTo {
		files, rows := splitRows(r.Change.Files)
		for _, some := range cut(files, func(f storedFile) gate.Path { return f.Path }) {
			p.Files = append(p.Files, sh.putPiece(piece{Files: some}))
		}
		p.Rows, r.Change.Files = sh.putRows(rows), nil
	}
	if r.Before != nil && len(r.Before.Rows) > inlineUpTo {
		r.Before = new(*r.Before)
		p.Before, r.Before.Rows = sh.putRows(r.Before.Rows), nil
	}
	if r.Gate != nil && len(r.Gate.Part) > inlineUpTo {
		r.Gate = new(*r.Gate)
		p.Part, r.Gate.Part = sh.putRows(r.Gate.Part), nil
	}
	return storedRecord{r, p}
}

func (sh *shelf) putRows(rows []gate.Row) (sums []string) {
	for _, some := range cut(rows, pathOf) {
		sums = append(sums, sh.putPiece(piece{Rows: some}))
	}
	return sums
}

func (sh *shelf) putPiece(p piece) string {
	text := marshal(p)
	sum := sumOf(text)
	if lo.HasKey(sh.has, sum) {
		return sum
	}
	sh.has[sum] = struct{}{}
	sh.tx.Put(string(pieceOf(sh.pull, sum)), pack(text))
	if !sh.changed {
		sh.changed = true
		shelved(sh.pull).Put(sh.tx, rand.Text())
	}
	return sum
}

// release deletes those of the pieces that none of the pull request's gates needs, apart from the gates
// that the transaction replaces. It makes the transaction fail if another stores a piece meanwhile.
func (sh *shelf) release(ctx context.Context, s store.Store, sums, replaced []string) error {
	if len(sums) == 0 {
		return nil
	}
	token, err := shelved(sh.pull).Load(ctx, s)
	if err != nil {
		return err
	}
	token.Expect(sh.tx)
	listed, err := sh.pull.ownGates().Range(ctx, s, store.Span{Reverse: true})
	if err != nil {
		return err
	}
	others := lo.FilterMap(listed, func(item Item[Listing], _ int) (Key[storedGate], bool) {
		id := gateIn(item.Key)
		return Key[storedGate](GateByID(id)), !slices.Contains(replaced, id)
	})
	for some := range slices.Chunk(others, 20) {
		heads, err := loadAll(ctx, s, some)
		if err != nil {
			return err
		}
		for _, head := range heads {
			if left := lo.Without(sums, head.Value.Record.Pieces.sums()...); len(left) < len(sums) {
				head.Expect(sh.tx) // or each of two could leave a piece to the other
				sums = left
			}
		}
		if len(sums) == 0 {
			break
		}
	}
	for _, sum := range lo.Uniq(sums) {
		pieceOf(sh.pull, sum).Delete(sh.tx)
	}
	return nil
}

func pathOf(r gate.Row) gate.Path { return r.Path }

func cut[T any](items []T, path func(T) gate.Path) (parts [][]T) {
	from := 0
	for i, item := range items {
		length := i + 1 - from
		if i+1 == len(items) || length == longestPiece || length >= shortestPiece && crc32.ChecksumIEEE([]byte(path(item)))%cutEvery == 0 {
			parts, from = append(parts, items[from:i+1]), i+1
		}
	}
	return parts
}

// splitRows returns the hashed rows in the order of a [gate.Version], and the files without those that [rowsOf] finds again.
func splitRows(files []gate.File) (stored []storedFile, rows []gate.Row) {
	rows = lo.FlatMap(files, func(f gate.File, _ int) []gate.Row { return lo.Ternary(f.Hashed, f.Rows, nil) })
	slices.SortStableFunc(rows, func(a, b gate.Row) int { return cmp.Compare(a.Path, b.Path) })
	byPath := lo.GroupBy(rows, pathOf)
	return lo.Map(files, func(f gate.File, _ int) storedFile {
		shared := len(f.Rows) > 0 && slices.Equal(f.Rows, rowsOf(f, byPath))
		if shared {
			f.Rows = nil
		}
		return storedFile{f, shared}
	}), rows
}

func rowsOf(f gate.File, byPath map[gate.Path][]gate.Row) []gate.Row {
	return slices.Concat(byPath[f.Path], byPath[f.From])
}

// loadWhole reads a record with its pieces. A writer may delete some between the two reads; it then starts again.
func loadWhole[T any](ctx context.Context, s store.Store, key Key[T], of func(T) (PullID, storedRecord)) (Loaded[T], gate.Record, error) {
	for try := 1; ; try++ {
		head, err := key.Load(ctx, s)
		if err != nil {
			return head, gate.Record{}, err
		}
		pull, stored := of(head.Value)
		whole, err := stored.join(ctx, s, pull)
		if !errors.Is(err, errMissing) || try == wholeTries {
			return head, whole, err
		}
	}
}

// join puts the long lists back into the record.
func (stored storedRecord) join(ctx context.Context, s store.Store, pull PullID) (gate.Record, error) {
	r, p := stored.Record, stored.Pieces
	found, err := loadAll(ctx, s, lo.Map(p.sums(), func(sum string, _ int) Key[piece] { return pieceOf(pull, sum) }))
	if err != nil {
		return gate.Record{}, err
	}
	for key, loaded := range found {
		if !loaded.Found() {
			return gate.Record{}, damaged(string(key), errMissing)
		} else if key != pieceOf(pull, sumOf(loaded.text)) {
			return gate.Record{}, damaged(string(key), errWrongSum)
		}
	}
	rows := func(sums []string) []gate.Row {
		return lo.FlatMap(sums, func(sum string, _ int) []gate.Row { return found[pieceOf(pull, sum)].Value.Rows })
	}
	byPath := lo.GroupBy(rows(p.Rows), pathOf)
	for _, sum := range p.Files {
		for _, f := range found[pieceOf(pull, sum)].Value.Files {
			if f.Shared {
				f.Rows = rowsOf(f.File, byPath)
			}
			r.Change.Files = append(r.Change.Files, f.File)
		}
	}
	if r.Before != nil && p.Before != nil {
		r.Before = new(*r.Before)
		r.Before.Rows = rows(p.Before)
	}
	if r.Gate != nil && p.Part != nil {
		r.Gate = new(*r.Gate)
		r.Gate.Part = rows(p.Part)
	}
	return r, nil
}
