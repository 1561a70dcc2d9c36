package render_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// Each of these makes a document on one line.

func own(kind, name, body string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}", spec.APIVersion, kind, name, body)
}

func place(name, body string) string  { return own("Placement", name, body) }
func change(name, body string) string { return own("Override", name, body) }

func object(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}", apiVersion, kind, metadata, rest)
}

func configMap(metadata string) string { return object("v1", "ConfigMap", metadata, "") }

func deployment(name, containers string) string {
	return object("apps/v1", "Deployment", name, "spec: {template: {spec: {containers: ["+containers+"]}}}")
}

func widgetCRD(scope string) string {
	return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.a.io",
		"spec: {group: a.io, scope: "+scope+", names: {kind: Widget, plural: widgets, shortNames: [wd]}}")
}

// onFleet adds three clusters after the documents.
func onFleet(documents ...string) []string {
	return append(documents[:len(documents):len(documents)],
		own("Cluster", "us, labels: {region: america, a.io/ring: '1'}", "values: {count: 3, tag: v2, big: 9007199254740993, text: 'a: [b/c]'}"),
		own("Cluster", "eu, labels: {region: europe}", "namespace: shop, values: {count: '3'}"),
		own("Cluster", "ap, labels: {region: asia}", ""))
}

func requestFor(documents []string) load.Request {
	return load.Request{Paths: []string{"-"}, Stdin: strings.NewReader(strings.Join(documents, "\n---\n"))}
}

func mustLoad(t testing.TB, request load.Request) *render.Result {
	t.Helper()
	fleet, _, err := load.Explained(context.Background(), request)
	if err != nil {
		t.Fatal(err)
	}
	return fleet
}

func errorsOf(request load.Request) []manifest.Problem {
	_, _, err := load.Explained(context.Background(), request)
	if invalid, ok := errors.AsType[*manifest.Invalid](err); ok {
		return invalid.Problems
	}
	return nil
}

// layout returns a form such as "us: a b; eu: a".
func layout(clusters []*fleet.Cluster) string {
	var rows []string
	for _, cluster := range clusters {
		row := cluster.Name + ":"
		for _, object := range cluster.Objects {
			row += " " + object.GetName()
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "; ")
}
