package pull

import (
	"fmt"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

// header starts every file. One that has lost it is no longer ours to change.
const header = "# Written by kubectl fed render. Do not edit."

func encode(content map[string]any) ([]byte, error) {
	body, err := manifest.EncodeYAML(content)
	return append([]byte(header+"\n"), body...), err
}

func encodeKustomization(files []string) ([]byte, error) {
	data, err := encode(map[string]any{"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": files})
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", kustomizationFile, err)
	}
	return data, nil
}
