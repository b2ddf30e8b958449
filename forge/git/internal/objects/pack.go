package objects

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"sync"
)

// This file reads the entries of a pack. See gitformat-pack(5).
const (
	packExt         = ".pack"
	packSignature   = "PACK\x00\x00\x00\x02"
	packHeaderBytes = 12
)

var (
	errEntry = errors.New("an entry of a pack is damaged")
	errLarge = errors.New("an object is large")
	errDeep  = errors.New("a chain of deltas is long")
)

// header is what precedes an entry's compressed bytes.
type header struct {
	kind       kind
	size       int64 // once inflated; for a delta, that of the delta
	baseOffset int64 // for kindOffsetDelta
	baseID     oid   // for kindIDDelta
}

// readHeader reads the header of the entry that starts at offset.
func (f Format) readHeader(in io.ByteReader, offset int64) (h header, err error) {
	next := func() (b byte) {
		if err == nil {
			b, err = in.ReadByte()
		}
		return b
	}
	b := next()
	h.kind, h.size = kind(b>>4&7), int64(b&15)
	for shift := 4; b >= 0x80; shift += 7 {
		if b = next(); shift > 46 {
			return h, errEntry
		}
		h.size |= int64(b&0x7f) << shift
	}
	switch h.kind {
	case kindCommit, kindTree, kindBlob, kindTag:
	case kindOffsetDelta:
		b = next()
		back := int64(b & 0x7f)
		for b >= 0x80 && back < min(offset, 1<<48) {
			b = next()
			back = (back+1)<<7 | int64(b&0x7f)
		}
		if h.baseOffset = offset - back; b >= 0x80 || back == 0 || h.baseOffset < packHeaderBytes {
			return h, errEntry
		}
	case kindIDDelta:
		for i := range f {
			h.baseID[i] = next()
		}
	default:
		return h, errors.Join(err, errEntry)
	}
	return h, err
}

// inflater has the buffers for reading an entry, which are too large to make for each.
type inflater struct {
	file   section
	buffer *bufio.Reader // reads file, or a pack in memory
	zlib   io.ReadCloser
}

var inflaters = sync.Pool{New: func() any { return &inflater{buffer: bufio.NewReaderSize(nil, 2<<10)} }}

// begin starts on the compressed stream in the buffer. No byte is taken from that past the stream's end.
func (z *inflater) begin() (err error) {
	// With an empty dictionary, package zlib would accept a stream that git refuses.
	const needsDictionary = 0x20
	if start, err := z.buffer.Peek(2); err != nil || start[1]&needsDictionary != 0 {
		return errors.Join(err, errEntry)
	}
	if z.zlib == nil {
		z.zlib, err = zlib.NewReader(z.buffer)
		return err
	}
	return z.zlib.(zlib.Resetter).Reset(z.buffer, nil)
}

// inflate reads a compressed stream that must hold exactly size bytes.
func (z *inflater) inflate(size int64, b *budget) ([]byte, error) {
	if size > maxObjectBytes {
		return nil, errLarge
	}
	if err := errors.Join(b.spend(int(size)), z.begin()); err != nil {
		return nil, err
	}
	data := make([]byte, size+1) // the extra byte shows a stream that is too long
	for n := 0; n < len(data); {
		more, err := z.zlib.Read(data[n:])
		if n += more; errors.Is(err, io.EOF) && n == int(size) {
			return data[:n], nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, errEntry
}

// section reads a pack's file from an offset on.
type section struct {
	reader *reader
	pack   pack
	offset int64
}

func (s *section) Read(into []byte) (int, error) {
	if err := s.reader.spend(len(into)); err != nil {
		return 0, err
	}
	n, err := s.reader.store.readAt(s.pack, packExt, into, s.offset)
	s.offset += int64(n)
	return n, err
}

// entry reads the header at offset, and has use read on. The header has the offset of any delta's base.
func (r *reader) entry(p pack, offset int64, use func(header, *inflater) error) (header, error) {
	z := inflaters.Get().(*inflater)
	defer inflaters.Put(z)
	z.file = section{r, p, offset}
	defer func() { z.file = section{} }()
	z.buffer.Reset(&z.file)
	h, err := r.format.readHeader(z.buffer, offset)
	if err == nil && h.kind == kindIDDelta {
		h.baseOffset, err = r.store.findBase(p, h.baseID)
	}
	if err != nil {
		return h, err
	}
	return h, use(h, z)
}

// findBase returns the offset of a delta's base, which git keeps in the delta's own pack.
func (s *Store) findBase(p pack, id oid) (int64, error) {
	x, err := s.index(p)
	if err != nil {
		return 0, err
	}
	offset, err := s.find(p, x, id)
	if err == nil && offset == 0 {
		err = errEntry
	}
	return offset, err
}

// unpack returns the object at offset, on which depth deltas are waiting.
func (r *reader) unpack(p pack, offset int64, depth int) (o object, err error) {
	if depth > maxDeltaDepth {
		return o, errDeep
	}
	if o, ok := bases.get(placeKey{p.serial, offset}); ok {
		return o, nil
	}
	// A large delta is read after its base, so that a chain of them is never held at once.
	const small = 8 << 10
	var data []byte
	inflate := func(h header, z *inflater) (err error) {
		data, err = z.inflate(h.size, r.budget)
		return err
	}
	h, err := r.entry(p, offset, func(h header, z *inflater) error {
		if h.kind.isDelta() && h.size > small {
			return nil
		}
		return inflate(h, z)
	})
	if o = (object{kind: h.kind, data: data}); err == nil && h.kind.isDelta() {
		if o, err = r.unpack(p, h.baseOffset, depth+1); err == nil && data == nil {
			_, err = r.entry(p, offset, inflate)
		}
		if err == nil {
			o.data, err = applyDelta(o.data, data, r.budget)
		}
	}
	if err == nil && depth > 0 {
		bases.add(placeKey{p.serial, offset}, o, entryBytes+cap(o.data))
	}
	return o, err
}

// describe returns the kind and size of the object at offset, however large that is.
func (r *reader) describe(p pack, offset int64) (k kind, size int64, err error) {
	h, err := r.entry(p, offset, func(h header, z *inflater) error {
		if size = h.size; !h.kind.isDelta() {
			return nil
		}
		if err := z.begin(); err != nil {
			return err
		}
		start := make([]byte, min(h.size, 2*binary.MaxVarintLen64))
		if _, err := io.ReadFull(z.zlib, start); err != nil {
			return err
		}
		_, size, _, err = deltaSizes(start)
		return err
	})
	for depth := 0; err == nil && h.kind.isDelta(); depth++ {
		if depth == maxDeltaDepth {
			return 0, 0, errDeep
		}
		h, err = r.entry(p, h.baseOffset, func(header, *inflater) error { return nil })
	}
	return h.kind, size, err
}

// deltaSizes splits a delta into the sizes of its base and its result, and its instructions.
func deltaSizes(delta []byte) (base, result int64, instructions []byte, err error) {
	var sizes [2]int64
	for i := range sizes {
		size, n := binary.Uvarint(delta)
		if n <= 0 || n > 7 {
			return 0, 0, nil, errEntry
		}
		sizes[i], delta = int64(size), delta[n:]
	}
	return sizes[0], sizes[1], delta, nil
}

func applyDelta(base, delta []byte, b *budget) ([]byte, error) {
	const shortest = 4 // git refuses less
	baseSize, size, rest, err := deltaSizes(delta)
	switch {
	case err != nil || len(delta) < shortest || baseSize != int64(len(base)):
		return nil, errEntry
	case size > maxObjectBytes:
		return nil, errLarge
	}
	if err := b.spend(int(size)); err != nil {
		return nil, err
	}
	out := make([]byte, 0, size)
	for len(rest) > 0 {
		var part []byte
		if part, rest = deltaStep(base, rest); len(part) == 0 || len(part) > int(size)-len(out) {
			return nil, errEntry
		}
		out = append(out, part...)
	}
	if len(out) != int(size) {
		return nil, errEntry
	}
	return out, nil
}

// deltaStep returns the bytes that a delta's next instruction adds, or none if it is invalid.
func deltaStep(base, instructions []byte) (part, rest []byte) {
	op, rest := instructions[0], instructions[1:]
	if op < 0x80 { // insert so many bytes
		if int(op) > len(rest) {
			return nil, nil
		}
		return rest[:op], rest[op:]
	}
	// Copy from the base. op says which of four bytes of offset and three of size follow.
	var operands uint64
	for i := range 7 {
		if op&(1<<i) == 0 {
			continue
		}
		if len(rest) == 0 {
			return nil, nil
		}
		operands, rest = operands|uint64(rest[0])<<(8*i), rest[1:]
	}
	offset, size := operands&(1<<32-1), operands>>32
	if size == 0 {
		size = 1 << 16
	}
	if offset+size > uint64(len(base)) {
		return nil, nil
	}
	return base[offset : offset+size], rest
}
