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
