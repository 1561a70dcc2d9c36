package manifest

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestReferences(t *testing.T) {
	shapes := []string{
		"{apiVersion: v1, kind: Pod, spec: %s}",
		"{apiVersion: v1, kind: PodTemplate, template: {spec: %s}}",
		"{apiVersion: apps/v1, kind: StatefulSet, spec: {template: {spec: %s}}}",
		"{apiVersion: batch/v1, kind: CronJob, spec: {jobTemplate: {spec: {template: {spec: %s}}}}}",
		"{apiVersion: a.io/v1, kind: Rollout, spec: {template: {spec: %s}}}",
	}
	for pod, want := range map[string]string{
		"serviceAccount: old":                        "serviceaccount/old",
		"serviceAccount: old, serviceAccountName: a": "serviceaccount/a",
		"imagePullSecrets: [{name: b}, {name: a}]":   "secret/a secret/b",
		"volumes: [{name: v, configMap: {name: a}}, {secret: {secretName: a}}, {persistentVolumeClaim: {claimName: a}}]":                "configmap/a persistentvolumeclaim/a secret/a",
		"volumes: [{projected: {sources: [{configMap: {name: a, optional: true}}, {secret: {name: b}}]}}]":                              "configmap/a? secret/b",
		"volumes: [{csi: {nodePublishSecretRef: {name: a}}}, {azureFile: {secretName: b}}, {rbd: {secretRef: {name: c}}}]":              "secret/a secret/b secret/c",
		"initContainers: [{env: [{name: X, valueFrom: {secretKeyRef: {name: a}}}, {valueFrom: {configMapKeyRef: {name: b}}}]}]":         "configmap/b secret/a",
		"ephemeralContainers: [{envFrom: [{secretRef: {name: a, optional: true}}, {secretRef: {name: a}}, {configMapRef: {name: b}}]}]": "configmap/b secret/a",
		"volumes: [3, {secret: x}, {configMap: {name: 4}}], imagePullSecrets: null":                                                     "",
	} {
		for _, shape := range shapes {
			var content map[string]any
			text := fmt.Sprintf(shape, "{containers: [{name: c}], "+pod+"}")
			if err := yaml.Unmarshal([]byte(text), &content); err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, reference := range References(content) {
				got = append(got, reference.In("").String()+map[bool]string{true: "?"}[reference.Optional])
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s: got %q, want %q", text, got, want)
			}
		}
	}
}
