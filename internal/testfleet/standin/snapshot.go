package standin

import (
	"maps"
	"slices"
)

// Snapshot returns a function that takes the server back to the objects that it has now, and empties its log.
// No client may be at work when that is called.
func (s *Server) Snapshot() (restore func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	objects := maps.Clone(s.objects)
	changes := slices.Clip(s.changes)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.objects = maps.Clone(objects)
		s.changes = changes
		s.requests = nil
	}
}
