package load

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster/facts"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/load/helm"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
)

// site is a cluster that charts are rendered for.
type site struct {
	live.Target
	facts *facts.Cluster
	// defined is as in helm.Site.
	defined []string
	// err says why the cluster could not be read.
	err      error
	charts   []*chart
	installs map[*chart]*install
	tries    map[release.ID]try
}

// install is a chart on one cluster.
type install struct {
	release.Release
	objects  []*manifest.Object
	problems manifest.Problems
	// unconfirmed is set while only the live objects can tell whether the release has changed.
	unconfirmed bool
}

// try is a guess about a release that has no stored state. They are made in this order.
type try int

const (
	_ try = iota // unchanged, and rendered as today
	// unchangedAndBlind is as the plugin's first version rendered: with no capabilities and no lookup.
	unchangedAndBlind
	changed
)

func (s *site) install(ctx context.Context, charts []*chart, options facts.Options) {
	s.charts, s.installs = charts, map[*chart]*install{}
	if len(charts) == 0 || s.err != nil {
		return
	}
	if s.facts == nil {
		var ids []release.ID
		for _, c := range charts {
			ids = append(ids, c.id)
		}
		s.facts, s.err = facts.Read(ctx, s.Target, ids, options)
	}
	taken := map[release.ID]*chart{}
	for _, c := range charts {
		in := &install{}
		if first := taken[c.id]; first != nil {
			in.problems.Add(manifest.Problem{
				Origin: c.From, Message: fmt.Sprintf("%s is also the source at %s", title(c.Source), first.From), Hint: "give one of them a release of its own",
			})
		} else if s.err == nil {
			s.err = s.prepare(ctx, c, in)
		}
		s.installs[c], taken[c.id] = in, c
	}
}

// prepare fills in an install. An error is the cluster's; the chart's own are among the install's problems.
func (s *site) prepare(ctx context.Context, c *chart, in *install) error {
	opened, err := c.open()
	if err != nil {
		in.problems.Add(unbuilt(c.Source, err))
		return nil
	}
	secret := s.facts.Secrets[c.id]
	in.Release = release.Release{
		State:  release.State{ID: c.id, Inputs: opened.Inputs()},
		Stored: secret.State, StoredVersion: secret.Version, Unstorable: secret.Forbidden,
	}
	step := s.facts.Past(c.id, nil).Next(in.Inputs)
	if err := s.take(ctx, c, in, step); err != nil || in.problems.Err() != nil || secret.State != nil || step.Pending != release.Install {
		return err
	}
	// Only its objects show whether the record has the release from the plugin's first version.
	if next := s.facts.Past(c.id, in.objects).Next(in.Inputs); next != step {
		return s.take(ctx, c, in, next)
	}
	return nil
}

func (s *site) take(ctx context.Context, c *chart, in *install, step release.Step) error {
	if step.Way == release.Recognize && s.tries[c.id] == changed {
		step = step.Upgraded()
	}
	in.Revision, in.Pending, in.problems = step.Revision, step.Pending, manifest.Problems{}
	if step.Way == release.Reuse {
		in.Output, in.Masked = in.Stored.Output, in.Stored.Masked
		in.objects = c.objects(in.Output, &in.problems)
		return nil
	}
	at, lookups := c.assumed(), s.facts.Lookups()
	at.Revision, at.Upgrade, at.Defined = step.Revision, step.Revision > 1, s.defined
	if s.tries[c.id] != unchangedAndBlind {
		if err := s.reveal(ctx, &at, lookups); err != nil {
			return err
		}
	}
	in.Output = c.render(ctx, at, &in.problems)
	in.objects, in.Masked = c.objects(in.Output, &in.problems), sets.List(lookups.Masked.Insert(c.opener.Secrets()...))
	for _, what := range sets.List(lookups.Forbidden) {
		in.problems.Notef(c.From, "%s: its lookup of %s is empty, because you have no right to it", title(c.Source), what)
	}
	if lookups.Err != nil || step.Way != release.Recognize {
		return lookups.Err
	}
	if in.problems.Err() != nil && s.tries[c.id] == unchangedAndBlind {
		s.tries[c.id] = changed
		return s.take(ctx, c, in, step)
	}
	// The output has other random values than the cluster, so it must never be stored.
	in.Stored, in.Output, in.unconfirmed = nil, nil, true
	var ignored manifest.Problems
	return s.keepRandom(ctx, in, c.objects(c.render(ctx, at, &ignored), &ignored))
}

// reveal lets a chart see the cluster. What the files say of it stands.
func (s *site) reveal(ctx context.Context, at *helm.Site, lookups *facts.Lookups) error {
	at.Lookup = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		return lookups.Find(ctx, apiVersion, kind, namespace, name)
	}
	if at.KubeVersion != "" && at.APIVersions != nil {
		return nil
	}
	served, err := s.facts.Capabilities()
	if at.KubeVersion = cmp.Or(at.KubeVersion, served.KubeVersion); at.APIVersions == nil {
		at.APIVersions = served.APIVersions
	}
	return err
}

// keepRandom gives the install's objects their live values wherever a second rendering differs.
func (s *site) keepRandom(ctx context.Context, in *install, second []*manifest.Object) error {
	var random []int
	var sought []*manifest.Object
	for i, object := range in.objects {
		if len(second) == len(in.objects) && object.Hook.Release == "" && !reflect.DeepEqual(object.Object, second[i].Object) {
			random, sought = append(random, i), append(sought, object.InNamespace(cmp.Or(object.GetNamespace(), in.Namespace)))
		}
	}
	found, err := s.facts.Live(ctx, sought)
	for n, content := range found {
		if i := random[n]; content != nil {
			in.objects[i] = in.objects[i].WithContent(release.KeepRandom(in.objects[i].Object, second[i].Object, content))
		}
	}
	return err
}

func (s *site) releases() (releases []release.Release) {
	for _, c := range s.charts {
		releases = append(releases, s.installs[c].Release)
	}
	return releases
}

// recognize reports whether the cluster was given each unconfirmed release as it is
// among the rendered objects. If not, the next rendering makes the next guess.
func (s *site) recognize(ctx context.Context, rendered []*manifest.Object) (all bool) {
	all = true
	for _, in := range s.installs {
		if !in.unconfirmed || s.err != nil {
			continue
		}
		own := sets.New[manifest.ID]()
		for _, object := range in.objects {
			own.Insert(object.ID(), object.InNamespace(in.Namespace).ID(), object.InNamespace("").ID())
		}
		var given bool
		given, s.err = s.facts.WasGiven(ctx, slices.DeleteFunc(slices.Clone(rendered), func(o *manifest.Object) bool { return !own.Has(o.ID()) }))
		if given {
			continue
		}
		all = false
		if s.tries[in.ID]++; in.Revision > 1 {
			s.tries[in.ID] = changed
		}
	}
	return all
}
