package rule_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/ruletest"
)

var length = rule.Reader[int]{Name: "length", Most: 1 << 20, Read: func(content []byte) (int, error) { return len(content), nil }}

func TestAResultIsRememberedByBlobAndALackOfOneIsNot(t *testing.T) {
	t.Parallel()
	var s ruletest.Store
	blobs, v := s.Blobs(), s.File("a", "text")
	s.Lose(v)
	if _, err := length.Of(blobs, v); !errors.Is(err, rule.ErrMissing) {
		t.Errorf("a lost blob gives %v", err)
	}
	for _, v := range []rule.Version{s.File("a", "text"), s.File("b", "text")} {
		if n, err := length.Of(blobs, v); n != 4 || err != nil || s.Reads != 2 {
			t.Errorf("got %d, %v, after %d reads", n, err, s.Reads)
		}
	}
	v.Mode = "120000"
	if _, err := length.Of(blobs, v); !errors.Is(err, rule.ErrNoFile) {
		t.Errorf("a symlink gives %v", err)
	}
}

func TestFewResultsOfLargeBlobsAreKept(t *testing.T) {
	t.Parallel()
	for size, want := range map[int]int{10: 10, 100_000: 20} {
		var s ruletest.Store
		blobs := s.Blobs()
		for n := range 20 {
			if _, err := length.Of(blobs, s.File("a", fmt.Sprint(n%10, strings.Repeat(".", size)))); err != nil {
				t.Fatal(err)
			}
		}
		if s.Reads != want {
			t.Errorf("blobs of %d bytes were read %d times, want %d", size, s.Reads, want)
		}
	}
}
