package load

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/load/kubefed"
	"github.com/kubectl-fed/kubectl-fed/internal/load/sops"
	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest/wellformed"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// defaultFiles are the names of an app's own file. The first is the usual one.
var defaultFiles = []string{"fed.yaml", "fed.yml"}

// DefaultFile returns the app's file in the working directory, or the usual name if there is none.
func DefaultFile() (path string, found bool) {
	for _, name := range defaultFiles {
		if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
			return name, true
		}
	}
	return defaultFiles[0], false
}

// checkOneFile fails if a folder has an app's file under both names, since one would be passed over.
func checkOneFile(folder string) error {
	for _, name := range defaultFiles {
		if _, err := os.Stat(filepath.Join(folder, name)); err != nil {
			return nil
		}
	}
	return fmt.Errorf("%s has both %s\n  keep one, since a folder holds one app", folder, strings.Join(defaultFiles, " and "))
}

// readFiles takes in -f and -k, and then those of the Federation's sources that
// are the same for every cluster.
func readFiles(ctx context.Context, request Request, opener *sops.Opener, problems *manifest.Problems) *spec.Set {
	set := &spec.Set{}
	var all []source.Document
	paths := request.Paths
	if len(paths) == 0 && request.Kustomize == "" {
		if request.ClustersOnly && request.Contexts != nil {
			return set
		}
		path, found := DefaultFile()
		if !found {
			problems.Add(manifest.Problem{Message: "there is no " + path + " in this folder", Hint: "name the files with -f"})
			return set
		}
		if err := checkOneFile("."); err != nil {
			problems.Errorf(manifest.Origin{}, "%v", err)
			return set
		}
		paths = []string{path}
	}
	var reading manifest.Problems
	reader := source.NewReader(request.Stdin, &reading)
	reader.Decrypt = opener.Manifests
	for _, path := range paths {
		all = append(all, reader.ReadFlag(path, request.Recursive)...)
	}
	take := func(in render.Source) {
		documents, used := readSource(ctx, in, reader, opener, &reading)
		all, paths = append(all, documents...), slices.Concat(paths, used)
	}
	if request.Kustomize != "" {
		take(render.Source{Kustomize: request.Kustomize})
	}
	if federation := federationAmong(all); federation != nil {
		var shared []render.Source
		shared, set.Partial = render.SharedSources(federation, problems)
		for _, in := range shared {
			take(in)
		}
	}
	refuseEncryptedSettings(all, opener, problems)
	for _, document := range kubefed.Translate(all, problems) {
		set.Add(document.Object, document, problems)
	}
	request.visit(slices.Concat(paths, reader.Paths())...)
	problems.Merge(reading)
	set.Partial = set.Partial || opener.Hidden() || lostInput(reading.Errors(), all)
	return set
}

// refuseEncryptedSettings keeps the plugin's own kinds readable, since they decide what is decrypted.
func refuseEncryptedSettings(documents []source.Document, opener *sops.Opener, problems *manifest.Problems) {
	for _, f := range opener.Files() {
		for _, document := range documents {
			if document.Origin.File == f.Name && spec.Claims(document.Object) {
				problems.Add(manifest.Problem{
					Origin: document.Origin, Message: "a " + document.GetKind() + " cannot be in an encrypted file",
					Hint: "move the secret values to a manifest or a values file of their own, and encrypt that",
				})
			}
		}
	}
}

// federationAmong looks ahead for the Federation, and leaves its mistakes for later.
func federationAmong(documents []source.Document) *spec.Federation {
	var set spec.Set
	for _, document := range documents {
		if document.GetKind() == "Federation" {
			set.Add(document.Object, document, &manifest.Problems{})
		}
	}
	return set.Federation
}

// lostInput reports whether any error of reading is more than a fault in a
// document that was read all the same.
func lostInput(errs []manifest.Problem, documents []source.Document) bool {
	if len(errs) == 0 {
		return false
	}
	lost := sets.New(errs...)
	for _, document := range documents {
		for _, fault := range wellformed.Check(document.Object.Object) {
			lost.Delete(manifest.Problem{Origin: document.At(fault.Path...), Message: fault.Message, Hint: fault.Hint})
		}
	}
	return lost.Len() > 0
}
