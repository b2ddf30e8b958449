package objects

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"slices"
	"sort"
)

// This file reads and writes version 2 of a pack's index. See gitformat-pack(5).
const (
	indexExt       = ".idx"
	indexSignature = "\xfftOc\x00\x00\x00\x02"
	idsStart       = len(indexSignature) + 256*4
	largeOffset    = 1 << 31 // marks a position in the table of 64-bit offsets

	maxHeldIndex = 32 << 10 // of a larger index, only the table of first bytes is held
	windowBytes  = 2 << 10  // how much of one is read at a time
)

// index is the start of an index file, or all of a small one.
type index struct {
	held  []byte
	count int
}

// upTo returns how many ids start with a byte of at most first.
func (x *index) upTo(first int) int {
	if first < 0 {
		return 0
	}
	return int(binary.BigEndian.Uint32(x.held[len(indexSignature)+4*first:]))
}

func (s *Store) index(p pack) (*index, error) {
	if x, ok := indexes.get(p.serial); ok {
		return x, nil
	}
	f, err := os.Open(s.path(p, indexExt))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	size := int64(idsStart)
	if info.Size() <= maxHeldIndex {
		size = max(size, info.Size())
	}
	x := &index{held: make([]byte, size)}
	if _, err := io.ReadFull(f, x.held); err != nil {
		return nil, err
	}
	sound := bytes.HasPrefix(x.held, []byte(indexSignature))
	for first := range 256 {
		sound = sound && x.upTo(first-1) <= x.upTo(first)
	}
	x.count = x.upTo(255)
	least := int64(idsStart) + int64(x.count)*int64(s.format+8) + 2*int64(s.format)
	if !sound || info.Size() < least || info.Size() > least+8*int64(x.count) {
		return nil, errors.New("an index is damaged, or of another version")
	}
	x.keep(p)
	return x, nil
}

func (x *index) keep(p pack) { indexes.add(p.serial, x, entryBytes+cap(x.held)) }

// WriteIDs writes the id of each object in the named packs on a line. It declines if an index can't be read.
func (s *Store) WriteIDs(w io.Writer, names []string) error {
	out := bufio.NewWriter(w)
	for _, name := range names {
		if err := s.writeIDs(out, pack{name, nextSerial()}); err != nil {
			return err
		}
	}
	return out.Flush()
}

func (s *Store) writeIDs(out *bufio.Writer, p pack) error {
	defer p.evict()
	x, err := s.index(p)
	if err != nil {
		return declineFor(err)
	}
	var window [windowBytes]byte
	width := int(s.format)
	for n := 0; n < x.count; n += windowBytes / width {
		ids, err := s.indexPart(p, x, idsStart+n*width, window[:min(x.count-n, windowBytes/width)*width])
		if err != nil {
			return declineFor(err)
		}
		for id := range slices.Chunk(ids, width) {
			if _, err := out.Write(append(hex.AppendEncode(out.AvailableBuffer(), id), '\n')); err != nil {
				return err
			}
		}
	}
	return nil
}

// indexPart returns as many bytes from start on as buffer has room for.
func (s *Store) indexPart(p pack, x *index, start int, buffer []byte) ([]byte, error) {
	if start+len(buffer) <= len(x.held) {
		return x.held[start:][:len(buffer)], nil
	}
	_, err := s.readAt(p, indexExt, buffer, int64(start))
	return buffer, err
}

// find returns where an object starts in the pack that has the index x, or 0 if it is not there.
func (s *Store) find(p pack, x *index, id oid) (int64, error) {
	low, high := x.upTo(int(id[0])-1), x.upTo(int(id[0]))
	if low == high {
		return 0, nil
	}
	var window [windowBytes]byte
	part := func(start, size int) ([]byte, error) { return s.indexPart(p, x, start, window[:size]) }
	width := int(s.format)
	want := id[:width]
	for (high-low)*width > windowBytes {
		middle := (low + high) / 2
		if there, err := part(idsStart+middle*width, width); err != nil {
			return 0, err
		} else if bytes.Compare(there, want) <= 0 {
			low = middle
		} else {
			high = middle
		}
	}
	ids, err := part(idsStart+low*width, (high-low)*width)
	if err != nil {
		return 0, err
	}
	n, found := sort.Find(high-low, func(i int) int { return bytes.Compare(want, ids[i*width:][:width]) })
	if !found {
		return 0, nil
	}
	offsets := idsStart + x.count*(width+4)
	raw, err := part(offsets+4*(low+n), 4)
	if err != nil {
		return 0, err
	}
	offset := int64(binary.BigEndian.Uint32(raw))
	if offset >= largeOffset {
		if raw, err = part(offsets+4*x.count+8*int(offset-largeOffset), 8); err != nil {
			return 0, err
		}
		offset = int64(binary.BigEndian.Uint64(raw))
	}
	if offset < packHeaderBytes {
		return 0, errors.New("an index is damaged")
	}
	return offset, nil
}

// newIndex returns the index that git index-pack would write. It sorts entries by id.
func (f Format) newIndex(entries []packed, checksum []byte) (*index, error) {
	slices.SortFunc(entries, func(a, b packed) int { return bytes.Compare(a.id[:], b.id[:]) })
	out := append(make([]byte, 0, idsStart+len(entries)*int(f+8)+2*int(f)), indexSignature...)
	n := 0
	for first := range 256 {
		for n < len(entries) && int(entries[n].id[0]) == first {
			n++
		}
		out = binary.BigEndian.AppendUint32(out, uint32(n))
	}
	for i := range entries {
		if i > 0 && entries[i].id == entries[i-1].id {
			return nil, errors.New("a pack has an object twice")
		}
		out = append(out, entries[i].id[:f]...)
	}
	for _, e := range entries {
		out = binary.BigEndian.AppendUint32(out, e.crc)
	}
	for _, e := range entries {
		out = binary.BigEndian.AppendUint32(out, uint32(e.offset))
	}
	out = append(out, checksum...)
	h := f.newHash()
	h.Write(out)
	return &index{held: h.Sum(out), count: len(entries)}, nil
}
