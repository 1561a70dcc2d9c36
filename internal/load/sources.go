package load

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/load/kustomize"
	"github.com/kubectl-fed/kubectl-fed/internal/load/sops"
	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
)

// readBuilds fills in the builds that are no charts, several at a time, and
// returns the local paths that any of the builds depend on.
func readBuilds(ctx context.Context, builds []*render.Build, openers map[render.Source]*sops.Opener) []string {
	paths := make([][]string, len(builds))
	parallel.Each(builds, runtime.GOMAXPROCS(0), func(i int, build *render.Build) {
		if build.Source.Release != nil {
			return
		}
		read := func(opener *sops.Opener) {
			build.Problems = manifest.Problems{}
			reader := source.NewReader(nil, &build.Problems)
			documents, used := readSource(ctx, build.Source, reader, opener, &build.Problems)
			build.Objects, paths[i] = objectsOf(documents), slices.Concat(used, reader.Paths())
		}
		// The first reading finds the encrypted files, so that they can be decrypted all at once.
		survey := sealedOpener(ctx)
		read(survey)
		if opener := openers[build.Source]; opener != nil && survey.Sealed() {
			opener.Prepare(survey.Files())
			read(opener)
		}
	})
	return slices.Concat(paths...)
}

func objectsOf(documents []source.Document) (objects []*manifest.Object) {
	for _, document := range documents {
		objects = append(objects, document.Object)
	}
	return objects
}

// readSource returns the objects of a path or a kustomization, and the local paths that they
// depend on. Problems must be the reader's. Once the context has ended, it reads nothing.
func readSource(ctx context.Context, in render.Source, reader *source.Reader, opener *sops.Opener, problems *manifest.Problems) (documents []source.Document, paths []string) {
	if ctx.Err() != nil {
		return nil, nil
	}
	if in.Path != "" {
		reader.Decrypt = opener.Manifests
		return reader.ReadSource(in.Path, in.From), []string{in.Path}
	}
	pieces, paths, err := kustomize.Build(in.Kustomize, opener.Manifests)
	if err != nil {
		problems.Add(unbuilt(in, err))
		return nil, paths
	}
	before := len(problems.Errors())
	if documents = source.ParseBuilt(pieces, problems); len(documents) == 0 && len(problems.Errors()) == before && !opener.Hidden() {
		problems.Add(empty(in))
	}
	return documents, paths
}

func title(in render.Source) string {
	if in.Release != nil {
		return fmt.Sprintf("the Helm release %q", in.Release.Name)
	}
	return "the kustomization " + in.Kustomize
}

func unbuilt(in render.Source, err error) manifest.Problem {
	cause, detail, _ := strings.Cut(err.Error(), "\n")
	return manifest.Problem{Origin: in.From, Message: title(in) + " cannot be built: " + cause, Hint: strings.TrimSpace(detail)}
}

func empty(in render.Source) manifest.Problem {
	return manifest.Problem{Origin: in.From, Message: title(in) + " gives no objects", Hint: "to give a cluster nothing, leave it out of the source's clusters"}
}
