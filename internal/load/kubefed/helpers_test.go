package kubefed_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	loader "github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
)

// Each of these makes a document on one line.

func object(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}", apiVersion, kind, metadata, rest)
}

func wrapper(kind, metadata, spec string) string {
	return object("types.kubefed.io/v1beta1", "Federated"+kind, metadata, "spec: {"+spec+"}")
}

func core(kind, metadata, spec string) string {
	return object("core.kubefed.io/v1beta1", kind, metadata, "spec: {"+spec+"}")
}

func native(kind, metadata, spec string) string {
	return object("kubectl-fed.dev/v1alpha1", kind, metadata, "spec: {"+spec+"}")
}

func settings(spec string) string { return wrapper("ConfigMap", "a, namespace: shop", spec) }
func web(spec string) string {
	return wrapper("Deployment", "web, namespace: shop", "template: {spec: {}}, "+spec)
}

func shop(placement string) string {
	return wrapper("Namespace", "shop, namespace: shop", "placement: {"+placement+"}")
}

func preference(spec string) string {
	return object("scheduling.kubefed.io/v1alpha1", "ReplicaSchedulingPreference", "web, namespace: shop",
		"spec: {targetKind: FederatedDeployment, "+spec+"}")
}

func typeConfig(kind, target string) string {
	return core("FederatedTypeConfig", "t", "federatedType: {group: types.kubefed.io, kind: Federated"+kind+"}, targetType: {kind: "+kind+", "+target+"}")
}

const everywhere = "placement: {clusterSelector: {}}"

// files joins documents, so that one-line ones are on lines 1, 3, 5 and so on.
func files(documents ...string) string { return strings.Join(documents, "\n---\n") }

// outcome is what some files come to.
type outcome struct {
	*render.Result
	errors, warnings string
}

// load renders files for the given contexts, or else for three KubeFedClusters.
func load(text string, contexts ...string) outcome {
	request := loader.Request{Paths: []string{"-"}}
	for _, name := range contexts {
		request.Contexts = append(request.Contexts, render.Context{Name: name})
	}
	if contexts == nil {
		text = files(text,
			core("KubeFedCluster", "us, namespace: system, labels: {region: america, tier: big}", "secretRef: {name: us-token}"),
			core("KubeFedCluster", "eu, namespace: system, labels: {region: europe, tier: big}", ""),
			core("KubeFedCluster", "ap, namespace: system, labels: {region: asia}", ""))
	}
	request.Stdin = strings.NewReader(text)
	fleet, warnings, err := loader.Explained(context.Background(), request)
	o := outcome{Result: fleet, warnings: lines(warnings)}
	if invalid, ok := errors.AsType[*manifest.Invalid](err); ok {
		o.errors = lines(invalid.Problems)
	}
	return o
}

func lines(problems []manifest.Problem) string {
	var all []string
	for _, problem := range problems {
		all = append(all, strings.TrimSpace(fmt.Sprintf("%d: %s | %s", problem.Origin.Line, problem.Message, problem.Hint)))
	}
	return strings.Join(all, "\n")
}

func mustLoad(t *testing.T, text string, contexts ...string) outcome {
	t.Helper()
	o := load(text, contexts...)
	if o.Fleet == nil {
		t.Fatal(o.errors)
	}
	return o
}

// each describes every object, as in "us: a b; eu: a; ap:".
func (o outcome) each(describe func(*manifest.Object) any) string {
	var rows []string
	for _, cluster := range o.Clusters {
		row := cluster.Name + ":"
		for _, object := range cluster.Objects {
			row += fmt.Sprint(" ", describe(object))
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "; ")
}

func (o outcome) field(path ...string) string {
	return o.each(func(object *manifest.Object) any {
		value, _ := manifest.PathOf(path...).Get(object.Object)
		return value
	})
}

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// wantOne checks that there is one line with the given start, or none for "".
func wantOne(t *testing.T, got, start string) {
	t.Helper()
	if !strings.HasPrefix(got, start) || strings.Contains(got, "\n") || start == "" && got != "" {
		t.Errorf("got  %s\nwant %s", got, start)
	}
}
