package commands

import (
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/kubectl-fed/kubectl-fed/internal/ballast"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
)

// How far garbage may grow, as a percentage of the memory in use. Go's own default is 100.
const (
	// The reconciler mostly waits, and the stacks of all its watches count as in use.
	reconcilerGarbage = 25
	largeFleetGarbage = 35
)

// largeFleet is the number of clusters from which a run holds hundreds of megabytes.
const largeFleet = 500

var garbageLimit sync.Once

// limitGarbage has garbage collected earlier from now on, unless the user has set GOGC. Only its first call counts.
func limitGarbage(percent int) {
	garbageLimit.Do(func() {
		ballast.Drop()
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(percent)
		}
	})
}

// fitGarbageTo has garbage collected earlier if some apps are on a large fleet.
func fitGarbageTo(list *workspace.List) {
	if slices.ContainsFunc(list.Apps, func(app *workspace.App) bool { return len(app.Chosen) >= largeFleet }) {
		limitGarbage(largeFleetGarbage)
	}
}
