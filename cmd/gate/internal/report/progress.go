package report

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// progressDelay keeps a quick check from flickering.
	progressDelay    = 300 * time.Millisecond
	progressInterval = 100 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// Progress shows on a terminal how far a long check has come, and nothing elsewhere.
type Progress struct {
	done, total atomic.Int64
	stop        chan struct{}
	drawing     sync.WaitGroup
}

// StartProgress begins to show progress on w. Call Stop before writing anything else there.
func StartProgress(w io.Writer) *Progress {
	p := &Progress{stop: make(chan struct{})}
	if obeysEscapes(w) {
		p.drawing.Go(func() { p.draw(w) })
	}
	return p
}

// Expect adds n files to the total.
func (p *Progress) Expect(n int) { p.total.Add(int64(n)) }

// Advance counts one file as done. It is safe for concurrent use.
func (p *Progress) Advance() { p.done.Add(1) }

// Stop erases what was shown.
func (p *Progress) Stop() {
	close(p.stop)
	p.drawing.Wait()
}

func (p *Progress) draw(w io.Writer) {
	for wait := progressDelay; ; wait = progressInterval {
		select {
		case <-p.stop:
			if wait != progressDelay {
				fmt.Fprint(w, eraseLine)
			}
			return
		case <-time.After(wait):
		}
		if total := p.total.Load(); total == 0 {
			fmt.Fprint(w, eraseLine+"Finding files")
		} else {
			fmt.Fprintf(w, eraseLine+"Checking %d/%d files", p.done.Load(), total)
		}
	}
}
