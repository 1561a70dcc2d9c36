package load

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/kubectl-fed/kubectl-fed/internal/load/helm"
	"github.com/kubectl-fed/kubectl-fed/internal/load/kustomize"
	"github.com/kubectl-fed/kubectl-fed/internal/load/sops"
	"github.com/kubectl-fed/kubectl-fed/internal/load/source"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/render"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

// readBuilds fills in the builds that are no charts, several at a time.
func (r Request) readBuilds(ctx context.Context, builds *render.Builds, openers map[render.Source]*sops.Opener) {
	results := make([][]*render.Build, len(builds.All))
	paths := make([][]string, len(builds.All))
	parallel.Each(builds.All, runtime.GOMAXPROCS(0), func(i int, build *render.Build) {
		results[i] = []*render.Build{build}
		if build.Source.Release != nil {
			return
		}
		var documents []source.Document
		documents, paths[i] = r.readBuild(ctx, build, openers[build.Source])
		build.Objects = objectsOf(documents)
		if build.Source.Substitutes {
			results[i] = substitute(builds, build, documents)
		}
	})
	builds.All = slices.Concat(results...)
	r.visit(slices.Concat(paths...)...)
}

// readBuild also returns the paths that the documents depend on. Without an opener, it decrypts nothing.
func (r Request) readBuild(ctx context.Context, build *render.Build, opener *sops.Opener) (documents []source.Document, paths []string) {
	read := func(opener *sops.Opener) {
		build.Problems = manifest.Problems{}
		reader := source.NewReader(nil, &build.Problems)
		documents, paths = r.readSource(ctx, build.Source, reader, opener, &build.Problems)
		paths = slices.Concat(paths, reader.Paths())
	}
	// The first reading finds the encrypted files, so that they can be decrypted all at once.
	survey := sealedOpener(ctx)
	read(survey)
	if opener == nil || !survey.Sealed() {
		return documents, paths
	}
	opener.Prepare(survey.Files())
	read(opener)
	again := func(decoy *sops.Opener) []*manifest.Object { return r.objectsIn(ctx, build.Source, decoy) }
	for i, marked := range traced(ctx, objectsOf(documents), opener, again) {
		documents[i].Object = marked
	}
	return documents, paths
}

// objectsIn returns those of a path or a kustomization as they are written, and leaves their mistakes to another reading.
func (r Request) objectsIn(ctx context.Context, in render.Source, opener *sops.Opener) []*manifest.Object {
	var ignored manifest.Problems
	documents, _ := r.readSource(ctx, in, source.NewReader(nil, &ignored), opener, &ignored)
	return objectsOf(documents)
}

func objectsOf(documents []source.Document) (objects []*manifest.Object) {
	for _, document := range documents {
		objects = append(objects, document.Object)
	}
	return objects
}

// readSource returns the objects of a path or a kustomization, and the local paths that they
// depend on. Problems must be the reader's. Once the context has ended, it reads nothing.
func (r Request) readSource(
	ctx context.Context, in render.Source, reader *source.Reader, opener *sops.Opener, problems *manifest.Problems,
) (documents []source.Document, paths []string) {
	if ctx.Err() != nil {
		return nil, nil
	}
	reader.Unchecked = in.Substitutes
	if in.Path != "" {
		reader.Decrypt = opener.Manifests
		return reader.ReadSource(in.Path, in.From), []string{in.Path}
	}
	options := kustomize.Options{Root: r.Root, Open: func(input kustomize.Input) ([]byte, error) { return openInput(input, in, opener) }}
	if in.EnableHelm {
		options.Inflate = r.inflater(ctx, opener)
	}
	built, err := kustomize.Build(in.Kustomize, options)
	if built.Remote {
		built.Paths = append(built.Paths, Remote)
	}
	spread := built.Splits && opener.Spread(built.Paths, err != nil)
	if err != nil {
		// A placeholder may lack the parts that a replacement asks for.
		if !spread || errors.Is(err, errUndecided) {
			problems.Add(unbuilt(in, err))
		}
		return nil, built.Paths
	}
	before := len(problems.Errors())
	documents = reader.ParseBuilt(built.Pieces)
	if len(documents) == 0 && len(problems.Errors()) == before && !opener.Hidden() {
		problems.Add(empty(in))
	}
	for _, document := range documents {
		document.KeepsCiphertext = in.ConfigMapFiles == spec.KeepFiles && document.ID().GroupKind() == manifest.ConfigMap
		if in.EnableHelm {
			helm.AsArgoHook(document.Object)
		}
	}
	return documents, built.Paths
}

var errUndecided = errors.New("is encrypted, and a configMapGenerator would store it decrypted, for any viewer to read\n" +
	"move it to a secretGenerator, or say in the Federation's source what is meant: " +
	"configMapFiles: Keep for the pod to decrypt it, or configMapFiles: Decrypt")

func openInput(input kustomize.Input, in render.Source, opener *sops.Opener) ([]byte, error) {
	switch {
	case !input.InConfigMap || in.ConfigMapFiles == spec.DecryptFiles:
		return opener.Open(input.Path, input.Data, sops.Use{Objects: !input.Generated, Key: input.Key})
	case in.ConfigMapFiles != spec.KeepFiles && sops.IsEncrypted(input.Data):
		return nil, errUndecided
	}
	return input.Data, nil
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
	return manifest.Problem{
		Origin: in.From, Message: title(in) + " gives no objects", Hint: "to give a cluster nothing, leave it out of the source's clusters",
	}
}
