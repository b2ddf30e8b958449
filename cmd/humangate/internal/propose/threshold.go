package propose

import "humangate/cmd/humangate/internal/calibrate"

const (
	aimPercent = 10
	// fewCommits are too few to say how large a usual change is.
	fewCommits = 20
	// A higher threshold lets more through for good, so it must spare this many
	// points of the commits, and at least this many commits.
	worthwhile = 3
)

var thresholds = []int{10, 12, 15, 20, 25}

// thresholdFor raises the threshold while the aim is missed, by each step that is worthwhile.
func thresholdFor(h calibrate.History) int {
	chosen := thresholds[0]
	if len(h.Commits) < fewCommits {
		return chosen
	}
	for _, higher := range thresholds[1:] {
		now := h.At(chosen)
		if spared := now.Gated - h.At(higher).Gated; now.Percent > aimPercent && spared >= worthwhile && 100*spared >= worthwhile*len(h.Commits) {
			chosen = higher
		}
	}
	return chosen
}
