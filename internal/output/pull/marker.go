package pull

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
)

const (
	markerFile        = ".kubectl-fed" // no extension, so that nothing takes it for a manifest
	markerVersion     = 1
	kustomizationFile = "kustomization.yaml"
)

var listable = regexp.MustCompile(`^[a-z0-9_+][a-z0-9._+-]*\.yaml$`)

// marker lists the files that were written into one cluster's folder.
type marker struct {
	Version    int      `json:"version"`
	Federation string   `json:"federation,omitempty"`
	Files      []string `json:"files"`
}

func parseMarker(data []byte) (marker, error) {
	var m marker
	err := json.Unmarshal(data, &m)
	if m.Version > markerVersion {
		return m, fmt.Errorf("has format %d, from a newer kubectl fed: upgrade the plugin", m.Version)
	}
	damaged := err != nil || m.Version < 1
	for _, name := range m.Files {
		damaged = damaged || !listable.MatchString(name)
	}
	if damaged {
		return m, errors.New("is damaged: restore it, or remove its folder and render again")
	}
	return m, nil
}

func (m marker) encode() ([]byte, error) {
	data, err := json.MarshalIndent(m, "", "  ")
	return append(data, '\n'), err
}
