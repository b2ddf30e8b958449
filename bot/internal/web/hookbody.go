package web

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"
)

type piece [16 << 10]byte

var sparePieces = sync.Pool{New: func() any { return new(piece) }}

// pieces is a body as it is being read. It takes no more memory than its sender is
// charged for, and leaves no garbage. With io.ReadAll, a flood takes thrice the [budget].
type pieces struct {
	all  []*piece
	size int
}

// fill reads r to its end.
func (p *pieces) fill(r io.Reader) error {
	for {
		at := p.size % len(piece{})
		if p.size == len(p.all)*len(piece{}) {
			p.all = append(p.all, sparePieces.Get().(*piece))
		}
		n, err := r.Read(p.all[len(p.all)-1][at:])
		if p.size += n; errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// join returns a copy of what was read.
func (p *pieces) join() []byte {
	whole := make([]byte, 0, p.size)
	for _, part := range p.all {
		whole = append(whole, part[:min(len(part), p.size-len(whole))]...)
	}
	return whole
}

// free gives the memory to the next body.
func (p *pieces) free() {
	for _, part := range p.all {
		sparePieces.Put(part)
	}
	*p = pieces{}
}

// litter bounds the garbage of bodies that had no right signature: a form leaves four times its size.
// By itself, the collector waits until there is as much as all that is live, a full [budget] included.
type litter struct {
	collect func()
	bytes   atomic.Int64
}

// add counts a body, and collects once for every [maxDelivery] bytes.
func (l *litter) add(size int64) {
	if total := l.bytes.Add(size); total/maxDelivery > (total-size)/maxDelivery {
		l.collect()
	}
}
