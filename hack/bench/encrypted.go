//go:build unix

package main

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"filippo.io/age"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

// encrypted renders ConfigMaps with three encrypted values each. The CPU time includes that of sops.
func (s *scaler) encrypted() {
	sops, err := testfleet.Tool("sops")
	key, keyErr := age.GenerateX25519Identity()
	if s.err = cmp.Or(s.err, err, keyErr); s.err != nil {
		return
	}
	path := filepath.Dir(sops) + string(os.PathListSeparator) + os.Getenv("PATH")
	s.err = cmp.Or(os.Setenv("SOPS_AGE_KEY", key.String()), os.Setenv("PATH", path))
	clusters := s.file("fleet.yaml", clustersOf("render", 3))
	for _, count := range []int{100, 1000} {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}, data: {a: %q, b: %q, c: %q}}\n",
				i, rand.Text(), rand.Text(), rand.Text())
		}
		file := s.file("encrypted.yaml", text.String())
		encrypt := exec.Command(sops, "encrypt", "--in-place", "--age", key.Recipient().String(), "--encrypted-regex", "^data$", file)
		s.err = cmp.Or(s.err, encrypt.Run())
		s.fed(fmt.Sprintf("render, %d encrypted values", 3*count), "render", "-f", file, "-f", clusters)
	}
}
