package e2e

import (
	"fmt"
	"strings"
)

// ours returns a document of the plugin's own API group.
func ours(kind, name, spec string) string {
	return fmt.Sprintf("{apiVersion: kubectl-fed.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, name, spec)
}

func clusters(names ...string) string {
	var documents []string
	for _, name := range names {
		documents = append(documents, fmt.Sprintf(
			"{apiVersion: kubectl-fed.dev/v1alpha1, kind: Cluster, metadata: {name: %s, labels: {region: %[1]s}}, spec: {namespace: $NS}}", name))
	}
	return strings.Join(documents, "\n---\n")
}

func federation(spec string) string {
	return "{apiVersion: kubectl-fed.dev/v1alpha1, kind: Federation, metadata: {name: app, namespace: $NS}, spec: {" + spec + "}}"
}

const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}"

// app is a named federation on some clusters, with its Namespace.
func app(names ...string) string {
	return strings.Join([]string{federation(""), clusters(names...), namespace}, "\n---\n")
}

func place(kind, name, clusters string) string {
	return ours("Placement", name, fmt.Sprintf("resources: [{kind: %s, name: %s}], clusters: {names: [%s]}", kind, name, clusters))
}

func configMap(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}", name, data)
}

func secret(name, stringData string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {%s}}", name, stringData)
}

// deployment takes more fields for its spec and for its container.
func deployment(name, spec, container string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, image: "registry.example/%[1]s:1", %[3]s}]}}, %[2]s}}`, name, spec, container)
}

// tooBig is a container field that keeps a pod from being scheduled.
const tooBig = "resources: {requests: {cpu: 1000}}"

// widgets defines a kind in a group of the test's own.
func widgets(scope string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.$NS.example.com},
  spec: {group: $NS.example.com, scope: ` + scope + `, names: {kind: Widget, plural: widgets}, versions: [
    {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}},
    {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
}

func widget(name, spec string) string {
	return fmt.Sprintf("{apiVersion: $NS.example.com/v1, kind: Widget, metadata: {name: %s}, spec: {%s}}", name, spec)
}

// webhook refuses every new or changed ConfigMap in the test's namespace, since nothing answers it.
const webhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: $NS}, webhooks: [{
  name: closed.example.com, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Fail, timeoutSeconds: 1,
  clientConfig: {service: {name: nobody, namespace: $NS}}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}},
  objectSelector: {matchLabels: {guarded: "yes"}},
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]}]}`

// withMetadata adds fields to a document's own metadata.
func withMetadata(document, fields string) string {
	return strings.Replace(document, "metadata: {", "metadata: {"+fields+", ", 1)
}
