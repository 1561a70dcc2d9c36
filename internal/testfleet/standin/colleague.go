package standin

import (
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Colleague is the field manager of Create and Patch. Like Get and Delete, they are neither logged nor intercepted.
const Colleague = "colleague"

// Get returns a copy of an object, or nil if there is none.
func (s *Server) Get(key Key) Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects[key] == nil {
		return nil
	}
	return copyOf(s.objects[key])
}

// Create makes an object as a colleague would. The key gives it its kind, namespace and name.
func (s *Server) Create(key Key, object Object) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	content, err := json.Marshal(object)
	if err == nil {
		_, err = s.create(key, content, writeOptions{manager: Colleague})
	}
	if err != nil {
		s.t.Errorf("cannot create %v: %v", key, err)
	}
}

// Patch edits an object with a JSON merge patch, as a colleague would.
func (s *Server) Patch(key Key, patch string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.patch(key, []byte(patch), writeOptions{manager: Colleague})
	if err != nil {
		s.t.Errorf("cannot patch %v: %v", key, err)
	}
}

// Delete deletes an object, if it is there.
func (s *Server) Delete(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(key)
}

// Backdate makes an object older.
func (s *Server) Backdate(key Key, by time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	older := copyOf(s.objects[key])
	older.SetCreationTimestamp(metav1.NewTime(older.GetCreationTimestamp().Add(-by)))
	s.objects[key] = older
}
