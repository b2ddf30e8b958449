package web

import (
	"bytes"
	"crypto/rand"
	"testing"
	"testing/iotest"
)

func TestABodyComesOutOfItsPiecesAsItWentIn(t *testing.T) {
	for _, size := range []int{3*len(piece{}) + 1, len(piece{}), len(piece{}) - 1, 1, 0} {
		sent := make([]byte, size)
		rand.Read(sent)
		var read pieces
		if err := read.fill(iotest.HalfReader(bytes.NewReader(sent))); err != nil || !bytes.Equal(read.join(), sent) {
			t.Errorf("%d bytes came out as %d others: %v", size, read.size, err)
		}
		read.free()
	}
}

func TestRefusedBodiesAreCollectedByTheirSizeNotTheirNumber(t *testing.T) {
	for _, flood := range []struct{ bodies, size, want int }{{1000, 10 << 10, 0}, {60, 1 << 20, 2}, {3, maxDelivery - 1, 2}, {3, maxDelivery, 3}} {
		collected := 0
		refused := litter{collect: func() { collected++ }}
		for range flood.bodies {
			refused.add(int64(flood.size))
		}
		if collected != flood.want {
			t.Errorf("%d bodies of %d bytes were collected %d times, want %d", flood.bodies, flood.size, collected, flood.want)
		}
	}
}
