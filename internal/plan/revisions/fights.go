package revisions

import (
	"maps"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

const (
	// An object is being fought over once it has been repaired fightRounds times, each within fightGap of the first chance.
	fightRounds = 5
	fightGap    = 30 * time.Second
	// The pause then doubles up to this.
	longestPause = 5 * time.Minute
)

// Fights slows down the repair of objects that another writer keeps changing. The zero value is ready to use.
type Fights struct{ byObject map[manifest.ID]fight }

type fight struct {
	rounds int
	until  time.Time
}

// Repaired notes a repair, and returns how long the next one has to wait.
func (f *Fights) Repaired(id manifest.ID, now time.Time) (pause time.Duration) {
	if f.byObject == nil {
		f.byObject = map[manifest.ID]fight{}
	}
	maps.DeleteFunc(f.byObject, func(_ manifest.ID, old fight) bool { return now.Sub(old.until) > fightGap })
	rounds := f.byObject[id].rounds + 1
	if rounds >= fightRounds {
		pause = min(2*time.Second<<min(rounds-fightRounds, 10), longestPause)
	}
	f.byObject[id] = fight{rounds, now.Add(pause)}
	return pause
}

// Pause returns how much longer an object is left alone.
func (f *Fights) Pause(id manifest.ID, now time.Time) time.Duration {
	return max(0, f.byObject[id].until.Sub(now))
}

// Next returns the shortest pause that is still running, or 0.
func (f *Fights) Next(now time.Time) (next time.Duration) {
	for id := range f.byObject {
		if pause := f.Pause(id, now); pause > 0 && (next == 0 || pause < next) {
			next = pause
		}
	}
	return next
}
