package standin

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
)

func (s *Server) get(w http.ResponseWriter, r *http.Request, key Key) {
	object := s.Get(key)
	if object == nil {
		refuse(w, apierrors.NewNotFound(key.groupResource(), key.Name))
		return
	}
	if wantsTable(r) {
		answer(w, http.StatusOK, objectList{Items: []Object{object}}.table())
		return
	}
	answer(w, http.StatusOK, object)
}

// selection is the objects that a list or a watch asks for.
type selection struct {
	collection Key
	labels     labels.Selector
	fields     fields.Selector
}

func selectionOf(collection Key, query url.Values) (selection, error) {
	byLabel, labelErr := labels.Parse(query.Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(query.Get("fieldSelector"))
	return selection{collection, byLabel, byField}, errors.Join(labelErr, fieldErr)
}

func (s selection) has(key Key, object Object) bool {
	if object == nil || key.Resource != s.collection.Resource {
		return false
	}
	if s.collection.Namespace != "" && key.Namespace != s.collection.Namespace {
		return false
	}
	known := fields.Set{"metadata.name": key.Name, "metadata.namespace": key.Namespace}
	return s.labels.Matches(labels.Set(object.GetLabels())) && s.fields.Matches(known)
}

type objectList struct {
	metav1.TypeMeta
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []Object        `json:"items"`
}

func position(object Object) string { return object.GetNamespace() + "/" + object.GetName() }

func (s *Server) list(w http.ResponseWriter, r *http.Request, collection Key) {
	query := r.URL.Query()
	selected, err := selectionOf(collection, query)
	if err != nil {
		refuse(w, err)
		return
	}
	kind := kinds[collection.Resource]
	list := objectList{Items: []Object{}}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	s.mu.Lock()
	list.Metadata.ResourceVersion = strconv.Itoa(len(s.changes))
	for key, object := range s.objects {
		if selected.has(key, object) && position(object) > query.Get("continue") {
			list.Items = append(list.Items, object)
		}
	}
	s.mu.Unlock()
	slices.SortFunc(list.Items, func(a, b Object) int { return cmp.Compare(position(a), position(b)) })
	limit, _ := strconv.Atoi(query.Get("limit")) // No number means no limit.
	if limit > 0 && len(list.Items) > limit {
		list.Items = list.Items[:limit]
		list.Metadata.Continue = position(list.Items[limit-1])
	}
	if wantsTable(r) {
		answer(w, http.StatusOK, list.table())
		return
	}
	answer(w, http.StatusOK, list)
}

type event struct {
	Type   watch.EventType `json:"type"`
	Object Object          `json:"object"`
}

// watch replays every change if it is given no resourceVersion, which leads to the same state as a real server's events.
func (s *Server) watch(w http.ResponseWriter, r *http.Request, collection Key) {
	selected, err := selectionOf(collection, r.URL.Query())
	if err != nil {
		refuse(w, err)
		return
	}
	seen, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
	w.Header().Set("Content-Type", "application/json")
	for {
		s.mu.Lock()
		news := s.changes[min(seen, len(s.changes)):]
		changed := s.changed
		s.mu.Unlock()
		seen += len(news)
		for _, c := range news {
			seenAs := c.eventFor(selected)
			if seenAs != nil {
				_ = json.NewEncoder(w).Encode(seenAs) // If the client has gone, the context ends.
			}
		}
		w.(http.Flusher).Flush()
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}

// eventFor returns nil if a watch of the selection does not see the change.
func (c change) eventFor(selected selection) *event {
	was := selected.has(c.key, c.before)
	is := selected.has(c.key, c.after)
	switch {
	case was && is:
		return &event{watch.Modified, c.after}
	case is:
		return &event{watch.Added, c.after}
	case was:
		return &event{watch.Deleted, c.before}
	}
	return nil
}
