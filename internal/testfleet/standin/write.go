package standin

import (
	"encoding/json"
	"errors"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

type writeOptions struct {
	manager       string
	force, dryRun bool
}

func (s *Server) write(w http.ResponseWriter, r *http.Request, key Key, body []byte, options writeOptions) {
	s.mu.Lock()
	defer s.mu.Unlock()
	code := http.StatusOK
	if s.objects[key] == nil {
		code = http.StatusCreated
	}
	var object Object
	var err error
	patchType := types.PatchType(r.Header.Get("Content-Type"))
	switch {
	case r.Method == http.MethodPost:
		object, err = s.create(key, body, options)
	case r.Method == http.MethodPatch && patchType == types.ApplyYAMLPatchType:
		object, err = s.apply(key, body, options)
	case r.Method == http.MethodPatch && patchType == types.MergePatchType:
		object, err = s.patch(key, body, options)
	case r.Method == http.MethodDelete:
		object, err = s.delete(key, body, options)
	default:
		err = apierrors.NewMethodNotSupported(key.groupResource(), r.Method)
	}
	if err != nil {
		refuse(w, err)
		return
	}
	answer(w, code, object)
}

func (s *Server) create(key Key, body []byte, options writeOptions) (Object, error) {
	if s.objects[key] != nil {
		return nil, apierrors.NewAlreadyExists(key.groupResource(), key.Name)
	}
	return s.update(key, body, options)
}

func (s *Server) patch(key Key, patch []byte, options writeOptions) (Object, error) {
	if s.objects[key] == nil {
		return nil, apierrors.NewNotFound(key.groupResource(), key.Name)
	}
	live, err := json.Marshal(s.objects[key])
	if err != nil {
		return nil, err
	}
	patched, err := jsonpatch.MergePatch(live, patch)
	if err != nil {
		return nil, err
	}
	return s.update(key, patched, options)
}

// update stores a whole object, and gives the manager the fields that differ from the live ones.
func (s *Server) update(key Key, content []byte, options writeOptions) (Object, error) {
	object := key.emptyObject()
	err := json.Unmarshal(content, object)
	if err != nil {
		return nil, err
	}
	manager, err := fieldManager(key)
	if err != nil {
		return nil, err
	}
	updated, err := manager.Update(s.liveOrEmpty(key), object, options.manager)
	if err != nil {
		return nil, err
	}
	return s.store(key, updated.(Object), options.dryRun)
}

func (s *Server) apply(key Key, body []byte, options writeOptions) (Object, error) {
	var applied unstructured.Unstructured
	err := applied.UnmarshalJSON(body)
	if err != nil {
		return nil, err
	}
	manager, err := fieldManager(key)
	if err != nil {
		return nil, err
	}
	merged, err := manager.Apply(s.liveOrEmpty(key), &applied, options.manager, options.force)
	if err != nil {
		return nil, err
	}
	return s.store(key, merged.(Object), options.dryRun)
}

func (s *Server) delete(key Key, body []byte, options writeOptions) (Object, error) {
	live := s.objects[key]
	if live == nil {
		return nil, apierrors.NewNotFound(key.groupResource(), key.Name)
	}
	var deletion metav1.DeleteOptions
	err := json.Unmarshal(body, &deletion)
	if err != nil {
		return nil, err
	}
	if !meets(live, deletion.Preconditions) {
		return nil, apierrors.NewConflict(key.groupResource(), key.Name, errors.New("a precondition failed"))
	}
	if len(live.GetFinalizers()) > 0 {
		held := copyOf(live)
		held.SetDeletionTimestamp(new(metav1.Now().Rfc3339Copy()))
		return s.store(key, held, options.dryRun)
	}
	if !options.dryRun {
		s.remove(key)
	}
	return live, nil
}

func meets(object Object, wanted *metav1.Preconditions) bool {
	if wanted == nil {
		return true
	}
	sameObject := wanted.UID == nil || *wanted.UID == object.GetUID()
	sameVersion := wanted.ResourceVersion == nil || *wanted.ResourceVersion == object.GetResourceVersion()
	return sameObject && sameVersion
}

func (s *Server) liveOrEmpty(key Key) Object {
	if s.objects[key] == nil {
		return key.emptyObject()
	}
	return copyOf(s.objects[key])
}

var typeConverter = applyconfigurations.NewTypeConverter(scheme.Scheme)

// fieldManager gives nobody the status, as for a real resource that has it as a subresource.
func fieldManager(key Key) (*managedfields.FieldManager, error) {
	kind := kinds[key.Resource]
	status := fieldpath.NewSet(fieldpath.MakePathOrDie("status"))
	reset := map[fieldpath.APIVersion]fieldpath.Filter{
		fieldpath.APIVersion(kind.GroupVersion().String()): fieldpath.NewExcludeSetFilter(status),
	}
	known := scheme.Scheme
	return managedfields.NewDefaultFieldManager(typeConverter, known, known, known, kind, kind.GroupVersion(), "", reset)
}
