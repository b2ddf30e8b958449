package code

import (
	"encoding/hex"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"
)

// luminance is that of WCAG, for a colour such as "fff" or "1b2329".
func luminance(t *testing.T, colour string) (sum float64) {
	t.Helper()
	if len(colour) == 3 {
		colour = string([]byte{colour[0], colour[0], colour[1], colour[1], colour[2], colour[2]})
	}
	rgb, err := hex.DecodeString(colour)
	if err != nil || len(rgb) != 3 {
		t.Fatalf("%q is no colour", colour)
	}
	for i, weight := range []float64{.2126, .7152, .0722} {
		if c := float64(rgb[i]) / 255; c <= .04045 {
			sum += weight * c / 12.92
		} else {
			sum += weight * math.Pow((c+.055)/1.055, 2.4)
		}
	}
	return sum
}

func TestEveryColourIsLegibleOnEveryBackground(t *testing.T) {
	values := map[string][]string{} // light, then dark
	for _, name := range []string{"style.css", "code.css"} {
		sheet, err := os.ReadFile("../static/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(`--([a-z-]+): #(\w+)`).FindAllStringSubmatch(string(sheet), -1) {
			values[m[1]] = append(values[m[1]], m[2])
		}
	}
	for i, scheme := range []string{"light", "dark"} {
		for text := range strings.FieldsSeq("text keyword string value name comment") {
			for ground := range strings.FieldsSeq("card good-soft bad-soft added-word removed-word") {
				a, b := luminance(t, values[text][i])+.05, luminance(t, values[ground][i])+.05
				if contrast := max(a/b, b/a); contrast < 5 {
					t.Errorf("%s: %s on %s has a contrast of %.1f", scheme, text, ground, contrast)
				}
			}
		}
	}
}
