package output

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

const (
	redrawInterval   = 100 * time.Millisecond
	maxProgressLines = 10
)

// Progress shows where each cluster stands, on standard error if that is a
// terminal. It is safe for concurrent use.
type Progress struct {
	printer *Printer

	// The printer's mutex guards all below.
	running  map[string]report.Progress
	finished map[string]bool
	// rows is the height of what is on the screen.
	rows        int
	redraw      *time.Timer
	suspensions int
	stopped     bool
}

// Progress returns the live display, starting one if none is running.
func (p *Printer) Progress() *Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.progress == nil {
		p.progress = &Progress{printer: p, running: map[string]report.Progress{}, finished: map[string]bool{}}
	}
	return p.progress
}

// Update records where a cluster stands. It does not wait for a redraw.
func (g *Progress) Update(update report.Progress) {
	if !g.printer.err.terminal {
		return
	}
	g.printer.mu.Lock()
	defer g.printer.mu.Unlock()
	if update.Finished {
		delete(g.running, update.Cluster)
		g.finished[update.Cluster] = true
	} else {
		delete(g.finished, update.Cluster)
		g.running[update.Cluster] = update
	}
	g.schedule()
}

// Stop erases the display for good. It may be called more than once.
func (g *Progress) Stop() {
	g.printer.mu.Lock()
	defer g.printer.mu.Unlock()
	g.erase()
	g.stopped = true
	if g.printer.progress == g {
		g.printer.progress = nil
	}
}

// Suspend erases the display and holds it off until resume is called, so that a
// login prompt can use the terminal.
func (g *Progress) Suspend() (resume func()) {
	g.printer.mu.Lock()
	defer g.printer.mu.Unlock()
	g.erase()
	g.suspensions++
	return sync.OnceFunc(func() {
		g.printer.mu.Lock()
		defer g.printer.mu.Unlock()
		g.suspensions--
		g.schedule()
	})
}

func (g *Progress) schedule() {
	if g.redraw == nil && !g.stopped && g.printer.err.terminal {
		g.redraw = time.AfterFunc(redrawInterval, g.draw)
	}
}

func (g *Progress) erase() {
	if g.rows > 0 {
		_, _ = io.WriteString(g.printer.err, eraseRows(g.rows))
		g.rows = 0
	}
}

func (g *Progress) draw() {
	g.printer.mu.Lock()
	defer g.printer.mu.Unlock()
	g.redraw = nil
	if g.stopped || g.suspensions > 0 {
		return
	}
	width, height := g.printer.err.size()
	text, rows := eraseRows(g.rows), 0
	for line := range strings.Lines(g.lines(max(1, min(maxProgressLines, height-1)))) {
		// A line that wrapped could not be erased.
		text += clip(strings.TrimSuffix(line, "\n"), width-1) + "\n"
		rows++
	}
	// One write, so that the terminal does not flicker.
	_, _ = io.WriteString(g.printer.err, text)
	g.rows = rows
}

// lines has a line for each running cluster that fits, and one for the rest.
func (g *Progress) lines(limit int) string {
	if len(g.running) == 0 {
		return ""
	}
	names := slices.Sorted(maps.Keys(g.running))
	shown := min(len(names), limit-1)
	var rows [][]string
	for _, name := range names[:shown] {
		update := g.running[name]
		activity := escape(update.Activity)
		if update.Total > 0 {
			activity += fmt.Sprintf(" (%d/%d)", update.Done, update.Total)
		}
		rows = append(rows, []string{escape(name), activity})
	}
	var rest []string
	if shown < len(names) {
		rest = append(rest, fmt.Sprintf("%d more in progress", len(names)-shown))
	}
	if len(g.finished) > 0 {
		rest = append(rest, plural(len(g.finished), "cluster")+" finished")
	}
	if len(rest) == 0 {
		return list(rows)
	}
	return list(rows) + strings.Join(rest, ", ") + "\n"
}
