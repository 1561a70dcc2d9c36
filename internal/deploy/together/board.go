package together

import (
	"context"
	"maps"
	"sync"

	"github.com/kubectl-fed/kubectl-fed/internal/plan/outcome"
)

// Board knows how far each app's latest run has got. It is the one place at which
// an app waits for another. The zero value is ready to use.
type Board struct {
	// OnPass, if set, is called whenever an app has newly passed on a cluster.
	OnPass func()

	mu   sync.Mutex
	apps map[string]*Progress
}

// Progress is how far one version of an app has got, over any number of tries.
type Progress struct {
	board *Board

	mu       sync.Mutex
	working  bool
	outcomes map[string]outcome.Outcome
	// changed is closed and replaced with each change.
	changed chan struct{}
}

// Begin says that a new version of an app is about to be tried. What earlier versions still report no longer counts.
func (b *Board) Begin(app string) *Progress {
	next := &Progress{board: b, working: true, outcomes: map[string]outcome.Outcome{}, changed: make(chan struct{})}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.apps == nil {
		b.apps = map[string]*Progress{}
	}
	if earlier := b.apps[app]; earlier != nil {
		earlier.End()
	}
	b.apps[app] = next
	return next
}

func (b *Board) progressOf(app string) *Progress {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.apps[app]
}

// Outcome returns how an app has fared on a cluster. If patient, it waits for a try that is under way.
func (b *Board) Outcome(ctx context.Context, app, cluster string, patient bool) outcome.Outcome {
	progress := b.progressOf(app)
	if progress == nil {
		return outcome.Due
	}
	for {
		progress.mu.Lock()
		result, known := progress.outcomes[cluster]
		working, changed := progress.working, progress.changed
		progress.mu.Unlock()
		if known || !working || !patient {
			return result
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return outcome.Due
		}
	}
}

// Retry says that another try begins. The clusters that have passed still count.
func (p *Progress) Retry() {
	p.update(func() {
		p.working = true
		maps.DeleteFunc(p.outcomes, func(_ string, result outcome.Outcome) bool { return result != outcome.Passed })
	})
}

// Report takes in how a try has gone on a cluster. Only the first report counts.
func (p *Progress) Report(cluster string, result outcome.Outcome) {
	var known bool
	p.update(func() {
		_, known = p.outcomes[cluster]
		if !known {
			p.outcomes[cluster] = result
		}
	})
	if !known && result == outcome.Passed && p.board.OnPass != nil {
		p.board.OnPass()
	}
}

// End says that the try is over, so that nobody waits for the clusters that it has not reached.
func (p *Progress) End() { p.update(func() { p.working = false }) }

func (p *Progress) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	close(p.changed)
	p.changed = make(chan struct{})
}
