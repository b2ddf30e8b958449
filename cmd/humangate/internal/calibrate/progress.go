package calibrate

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

const (
	quietFor = time.Second
	redraw   = 100 * time.Millisecond
)

// showProgress draws a bar once a second has passed, so that a quick run shows
// none. stop returns when the screen is clear again.
func showProgress(screen io.Writer, total int, done func() int) (stop func()) {
	stopped := make(chan struct{})
	goesOn := func(after time.Duration) bool {
		select {
		case <-stopped:
			return false
		case <-time.After(after):
			return true
		}
	}
	var drawing sync.WaitGroup
	drawing.Go(func() {
		if !goesOn(quietFor) {
			return
		}
		bar := progressbar.NewOptions(total, progressbar.OptionSetWriter(screen), progressbar.OptionShowCount(),
			progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish(), progressbar.OptionSetPredictTime(false))
		// A screen that fails takes nothing from the result.
		for more := true; more; more = goesOn(redraw) {
			_ = bar.Set(done())
		}
		_ = bar.Finish()
	})
	return func() {
		close(stopped)
		drawing.Wait()
	}
}
