// Package bench is `make bench`: it drives the built program, and prints each
// figure beside its target. A missed target is marked in the table; only a
// wrong result fails. docs/benchmarks.md has the method.
package bench

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"text/tabwriter"

	"humangate/cmd/humangate/internal/rig"
)

func TestMain(m *testing.M) {
	rig.Main(m)
	if len(table) == 0 {
		return
	}
	columns := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "\n\tmeasured\ttarget\t")
	for _, line := range table {
		fmt.Fprintln(columns, line)
	}
	columns.Flush()
}

var table []string

func row(what string, got float64, target string, met bool) {
	verdict := map[bool]string{false: "MISSED"}[met]
	digits := 1
	if got == float64(int(got)) {
		digits = 0
	} else if got < 10 {
		digits = 2
	}
	table = append(table, fmt.Sprintf("%s\t%.*f\t%s\t%s", what, digits, got, target, verdict))
}

func atMost(what string, got, target float64) {
	row(what, got, fmt.Sprint("≤ ", target), got <= target)
}
func atLeast(what string, got, target float64) {
	row(what, got, fmt.Sprint("≥ ", target), got >= target)
}
func also(what string, got float64) { row(what, got, "", true) }

// percentile goes by nearest rank.
func percentile(values []float64, percent int) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)*percent+99)/100-1]
}

func median(values []float64) float64 { return percentile(values, 50) }
