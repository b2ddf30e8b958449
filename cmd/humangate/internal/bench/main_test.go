// Package bench is `make bench`: it drives the built program, and prints each
// figure beside its target. A missed target is marked in the table; only a
// wrong result fails. docs/benchmarks.md has the method.
package bench

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"testing"

	"humangate/cmd/humangate/internal/rig"
)

var figures table

func TestMain(m *testing.M) {
	if path := os.Getenv(baselineVariable); path != "" {
		if err := checkProgram(path); err != nil {
			fmt.Fprintf(os.Stderr, "BASELINE must be the path of a humangate binary: %v\n", err)
			os.Exit(2)
		}
	}
	debug.SetGCPercent(400) // the stand-in runs in this process, and should leave the cores to the bot
	rig.Main(m)
	figures.print(os.Stdout)
}

// percentile goes by nearest rank.
func percentile(values []float64, percent int) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)*percent+99)/100-1]
}

func median(values []float64) float64 { return percentile(values, 50) }
