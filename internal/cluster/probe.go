package cluster

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/version"
)

// Probe returns the server's version and the time of one request on the open
// connection. It fails if the server does not accept the credentials.
func (c *Client) Probe(ctx context.Context) (string, time.Duration, error) {
	// Anyone may read the version, but only a known user may read this.
	if err := c.getJSON(ctx, []string{"api"}, &struct{}{}); err != nil {
		return "", 0, err
	}
	start := time.Now()
	var info version.Info
	err := c.getJSON(ctx, []string{"version"}, &info)
	return info.GitVersion, time.Since(start), err
}
