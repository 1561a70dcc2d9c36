package facts

import (
	"context"
	"sync"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
)

// Discovery asks each cluster for its capabilities once. The zero value is ready, and safe for concurrent use.
type Discovery struct{ byContext sync.Map }

// of returns a function that reads a cluster's capabilities on its first call. A nil Discovery shares nothing.
func (d *Discovery) of(ctx context.Context, client *cluster.Client) func() (cluster.Capabilities, error) {
	read := sync.OnceValues(func() (cluster.Capabilities, error) { return client.Capabilities(ctx) })
	if d == nil {
		return read
	}
	first, _ := d.byContext.LoadOrStore(client.Context(), read)
	return first.(func() (cluster.Capabilities, error))
}
