package standin

import (
	"errors"
	"strconv"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// change lacks before for a creation, and after for a deletion.
// A stored object is never modified, so readers may use it without the mutex.
type change struct {
	key           Key
	before, after Object
}

func copyOf(object Object) Object { return object.DeepCopyObject().(Object) }

// store is the end of every write but a deletion. The caller holds the mutex.
func (s *Server) store(key Key, object Object, dryRun bool) (Object, error) {
	object.GetObjectKind().SetGroupVersionKind(kinds[key.Resource])
	object.SetNamespace(key.Namespace)
	object.SetName(key.Name)
	live := s.objects[key]
	var err error
	if live == nil {
		err = s.prepareNew(key, object)
	} else {
		err = prepareChanged(key, object, live)
	}
	if err != nil {
		return nil, err
	}
	control(object, live)
	if dryRun || equality.Semantic.DeepEqual(object, live) {
		return object, nil
	}
	object.SetResourceVersion(strconv.Itoa(len(s.changes) + 1))
	s.objects[key] = object
	s.announce(change{key, live, object})
	if object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) == 0 {
		s.remove(key)
	}
	return object, nil
}

func (s *Server) prepareNew(key Key, object Object) error {
	namespace := Key{Resource: "namespaces", Name: key.Namespace}
	if key.Namespace != "" && s.objects[namespace] == nil {
		return apierrors.NewNotFound(namespace.groupResource(), namespace.Name)
	}
	if object.GetUID() != "" {
		return apierrors.NewConflict(key.groupResource(), key.Name, errors.New("uid mismatch: no existing object was found"))
	}
	object.SetUID(uuid.NewUUID())
	object.SetCreationTimestamp(metav1.Now().Rfc3339Copy())
	return nil
}

func prepareChanged(key Key, object, live Object) error {
	if object.GetResourceVersion() != "" && object.GetResourceVersion() != live.GetResourceVersion() {
		return apierrors.NewConflict(key.groupResource(), key.Name, errors.New("the object has been modified"))
	}
	object.SetResourceVersion(live.GetResourceVersion())
	object.SetCreationTimestamp(live.GetCreationTimestamp())
	if object.GetUID() == "" {
		object.SetUID(live.GetUID())
	}
	faults := validation.ValidateImmutableField(object.GetUID(), live.GetUID(), field.NewPath("metadata", "uid"))
	faults = append(faults, immutableChanges(object, live)...)
	if len(faults) > 0 {
		return apierrors.NewInvalid(kinds[key.Resource].GroupKind(), key.Name, faults)
	}
	return nil
}

// remove takes a Namespace's objects with it at once. The caller holds the mutex.
func (s *Server) remove(key Key) {
	for other, object := range s.objects {
		if other == key || key.Resource == "namespaces" && other.Namespace == key.Name {
			delete(s.objects, other)
			last := copyOf(object)
			last.SetResourceVersion(strconv.Itoa(len(s.changes) + 1))
			s.announce(change{key: other, before: last})
		}
	}
}

func (s *Server) announce(c change) {
	s.changes = append(s.changes, c)
	close(s.changed)
	s.changed = make(chan struct{})
}
