package output

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// screen keeps the rows that a terminal would show.
type screen struct {
	width, height int
	rows          []string
	writes        int
}

func (s *screen) Write(text []byte) (int, error) {
	s.writes++
	rest := regexp.MustCompile(`\x1b\[\d+m`).ReplaceAllString(string(text), "")
	if erase := regexp.MustCompile(`^\r\x1b\[(\d+)A\x1b\[J`).FindStringSubmatch(rest); erase != nil {
		up, _ := strconv.Atoi(erase[1])
		s.rows, rest = s.rows[:len(s.rows)-min(up, s.height-1)], rest[len(erase[0]):]
	}
	for line := range strings.Lines(rest) {
		runes := []rune(strings.TrimSuffix(line, "\n"))
		for ; len(runes) > s.width; runes = runes[s.width:] {
			s.rows = append(s.rows, string(runes[:s.width]))
		}
		s.rows = append(s.rows, string(runes))
	}
	return len(text), nil
}

func (s *screen) shows(t *testing.T, want ...string) {
	t.Helper()
	if got := strings.Join(s.rows, "\n"); got != strings.Join(want, "\n") {
		t.Errorf("the screen shows:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}

func onTerminal(width, height int) (*Printer, *screen) {
	display := &screen{width: width, height: height}
	s := stream{Writer: display, terminal: true, coloured: true, size: func() (int, int) { return width, height }}
	return &Printer{out: s, err: s}, display
}

func TestProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, display := onTerminal(45, 4)
		settle := func() { time.Sleep(time.Second); synctest.Wait() }
		progress := p.Progress()
		for i := range 1000 {
			progress.Update(report.Progress{Cluster: fmt.Sprintf("c%03d", i), Activity: "applying", Done: 1, Total: 35, Finished: i >= 900})
		}
		progress.Update(report.Progress{Cluster: "c001", Activity: "waiting for " + strings.Repeat("x", 80)})
		settle()
		live := []string{"c000  applying (1/35)", "c001  waiting for " + strings.Repeat("x", 25) + "…", "898 more in progress, 100 clusters finished"}
		display.shows(t, live...)
		if display.writes != 1 {
			t.Errorf("a burst of updates caused %d redraws", display.writes)
		}

		p.Warning("slow")
		settle()
		live = append([]string{"warning: slow"}, live...)
		display.shows(t, live...)

		resume := progress.Suspend()
		progress.Update(report.Progress{Cluster: "c999", Finished: true})
		settle()
		display.shows(t, "warning: slow")
		resume()
		settle()
		display.shows(t, live...)

		progress.Update(report.Progress{Cluster: "c000"})
		progress.Stop()
		settle()
		display.shows(t, "warning: slow")
	})
}

func TestStatusFrameReplacesTheLast(t *testing.T) {
	p, display := onTerminal(60, 12)
	p.Note("watching")
	for _, fleet := range []report.Fleet{shop(), large(500, 35), large(2, 1)} {
		if err := p.StatusFrame(fleet, ""); err != nil {
			t.Fatal(err)
		}
	}
	display.shows(t, "watching", "OBJECT            TOTAL   c000   c001", "deployment/app0   8/8     4/4    4/4")
}
