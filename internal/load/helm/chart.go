package helm

import (
	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
)

// Site is what a chart can know of the cluster that it is rendered for.
type Site struct {
	// KubeVersion is "" and APIVersions nil for Helm's defaults.
	KubeVersion string
	APIVersions []string
	// Defined are APIs that the cluster will serve by the time of the install, besides the chart's own.
	Defined []string
	// Lookup is nil offline. It returns an empty map for what does not exist, and a list if name is "".
	Lookup func(apiVersion, kind, namespace, name string) (map[string]any, error)
	// Revision is 1 or more.
	Revision int
	Upgrade  bool
}

// Output is what a chart's templates gave.
type Output struct {
	Pieces   []source.Piece
	Warnings []string
}
