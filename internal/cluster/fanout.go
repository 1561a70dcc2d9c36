package cluster

import "golang.org/x/sync/errgroup"

// DefaultConcurrency is how many clusters are in flight at once: all of most
// fleets, and a bound on memory and open files for the largest.
const DefaultConcurrency = 128

// Each calls work for every item, at most limit at a time, and waits for all.
// One item's failure never stops another, so work reports through its item.
func Each[T any](items []T, limit int, work func(index int, item T)) {
	var group errgroup.Group
	group.SetLimit(max(limit, 1))
	for index, item := range items {
		group.Go(func() error {
			work(index, item)
			return nil
		})
	}
	_ = group.Wait()
}

// Together is Each for the requests of one cluster.
func Together[T any](items []T, work func(item T)) {
	Each(items, requestsPerCluster, func(_ int, item T) { work(item) })
}
