package load

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// readPolicies takes in the --policy arguments.
func readPolicies(paths []string, problems *manifest.Problems) []*spec.Policy {
	set := &spec.Set{}
	reader := source.NewReader(nil, problems)
	var named, inFolders []string
	for _, path := range paths {
		files, err := filesUnder(path)
		if err != nil {
			problems.Errorf(manifest.Origin{}, "--policy cannot be read: %v", err)
			continue
		}
		empty := true
		for _, file := range files {
			direct := file == filepath.Clean(path)
			switch {
			case isRego(file) && direct:
				named = append(named, file)
			case isRego(file):
				inFolders = append(inFolders, file)
			case direct || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(file))):
				addPolicies(set, reader.ReadSource(file, manifest.Origin{}), problems)
			default:
				continue
			}
			empty = false
		}
		if empty {
			problems.Add(manifest.Problem{Message: fmt.Sprintf("--policy %s holds no policy", path), Hint: "it takes Policy documents and .rego files"})
		}
	}
	// Rules that one of these Policies names are about its resources only.
	for _, document := range set.Policies {
		for _, file := range regoFiles(document, problems) {
			inFolders = slices.DeleteFunc(inFolders, sameFile(file))
		}
	}
	if loose := slices.Concat(named, inFolders); len(loose) > 0 {
		return append(set.Policies, spec.RegoPolicy(loose))
	}
	return set.Policies
}

func addPolicies(set *spec.Set, documents []source.Document, problems *manifest.Problems) {
	for _, document := range documents {
		templates := len(set.Templates)
		if document.GetKind() == "Policy" {
			set.Add(document.Object, document, problems)
		}
		if document.GetKind() != "Policy" || len(set.Templates) > templates {
			problems.Add(manifest.Problem{
				Origin:  document.Origin,
				Message: fmt.Sprintf("%s is not a Policy of %s", document.ID(), spec.APIVersion),
				Hint:    "--policy takes only Policy documents and .rego files; other input goes with -f",
			})
		}
	}
}

// mergePolicies keeps all of both, but a document that was read both ways only once.
func mergePolicies(imposed, own []*spec.Policy) []*spec.Policy {
	return slices.Concat(imposed, slices.DeleteFunc(own, func(p *spec.Policy) bool {
		return slices.ContainsFunc(imposed, func(other *spec.Policy) bool {
			return p.Metadata.Name == other.Metadata.Name && reflect.DeepEqual(p.Spec, other.Spec) && sameFile(p.At().File)(other.At().File)
		})
	}))
}

// visitPolicies names the files and folders that policies come from.
func visitPolicies(paths []string, policies []*spec.Policy, visit func(string)) {
	var files []string
	for _, path := range paths {
		visit(path)
		found, _ := filesUnder(path)
		files = append(files, found...)
	}
	for _, document := range policies {
		// Their mistakes are reported where the rules are compiled.
		files = append(files, regoFiles(document, &manifest.Problems{})...)
	}
	for _, file := range files {
		visit(file)
		visit(filepath.Dir(file))
	}
}
