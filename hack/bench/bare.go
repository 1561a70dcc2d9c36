//go:build unix

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
)

const bareVerb = "bare"

// bareRequest is the server-side apply of one object.
type bareRequest struct {
	Path string
	Body json.RawMessage
}

// againstBareClient compares a first apply with the least that the servers must do for one.
// The bare client reads nothing, keeps no record, and has its requests made beforehand.
func (b *bench) againstBareClient() (contest, error) {
	self, err := os.Executable()
	match := b.againstKubectl()
	match.rival, match.operations, match.turns = "a bare client", []string{firstApply}, []string{firstApply}
	err = cmp.Or(err, b.writeBareRequests(match.warmUp, "kube-public"), b.writeBareRequests(match.app, "default"))
	match.theirs = func(t *tool) jobMaker {
		return func(_, _, namespace string) job {
			return job{Kubeconfig: t.kubeconfig, Commands: [][]string{{self, bareVerb, b.path(namespace + ".json")}}}
		}
	}
	return match, err
}

// writeBareRequests writes two steps: the Namespaces and CRDs, and the rest.
func (b *bench) writeBareRequests(app, namespace string) error {
	files := &resource.FilenameOptions{Filenames: []string{app}, Recursive: true}
	infos, err := resource.NewLocalBuilder().Unstructured().FilenameParam(false, files).Flatten().Do().Infos()
	if err != nil {
		return err
	}
	plurals := map[schema.GroupKind]string{}
	for _, info := range infos {
		if object := info.Object.(*unstructured.Unstructured); object.GroupVersionKind().GroupKind() == manifest.CRD {
			kind, _ := manifest.Defines(object)
			plurals[kind] = manifest.PluralOf(object)
		}
	}
	var steps [2][]bareRequest
	for _, info := range infos {
		object := info.Object.(*unstructured.Unstructured)
		kind := object.GroupVersionKind()
		served, at, step := manifest.BuiltInResource(kind.GroupKind(), kind.Version), "/apis/"+object.GetAPIVersion(), 1
		if kind.Group == "" {
			at = "/api/v1"
		}
		if served.Namespaced {
			at = path.Join(at, "namespaces", cmp.Or(object.GetNamespace(), namespace))
		}
		if kind.GroupKind() == manifest.CRD || kind.GroupKind() == manifest.Namespace {
			step = 0
		}
		body, err := object.MarshalJSON()
		if err != nil {
			return err
		}
		steps[step] = append(steps[step], bareRequest{path.Join(at, cmp.Or(plurals[kind.GroupKind()], served.Plural), object.GetName()), body})
	}
	encoded, err := json.Marshal(steps)
	return cmp.Or(err, b.write(namespace+".json", string(encoded)))
}

// sendBare sends a file's requests to every context of the kubeconfig.
func sendBare(file string) error {
	var steps [][]bareRequest
	content, err := os.ReadFile(file)
	if err := cmp.Or(err, json.Unmarshal(content, &steps)); err != nil {
		return err
	}
	kubeconfig, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	if err != nil {
		return err
	}
	var clusters errgroup.Group
	for name := range kubeconfig.Contexts {
		clusters.Go(func() error {
			config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
			if err != nil {
				return err
			}
			return sendSteps(config, steps)
		})
	}
	return clusters.Wait()
}

func sendSteps(config *rest.Config, steps [][]bareRequest) error {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	for _, step := range steps {
		var requests errgroup.Group
		requests.SetLimit(parallel.RequestsPerCluster)
		for _, request := range step {
			requests.Go(func() error { return request.send(client, config.Host) })
		}
		if err := requests.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// send tries again while the object's CRD is not served.
func (r bareRequest) send(client *http.Client, host string) error {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		request, err := http.NewRequest(http.MethodPatch, host+r.Path+"?fieldManager=bare&fieldValidation=Strict", bytes.NewReader(r.Body))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/apply-patch+yaml")
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, response.Body)
		if err = cmp.Or(err, response.Body.Close()); err != nil || response.StatusCode < http.StatusMultipleChoices {
			return err
		}
		if response.StatusCode != http.StatusNotFound || time.Now().After(deadline) {
			return fmt.Errorf("%s: %s", r.Path, response.Status)
		}
	}
}
