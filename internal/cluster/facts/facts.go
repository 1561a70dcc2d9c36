// Package facts reads from one cluster what its charts are rendered with: the
// past of each release, the cluster's capabilities, and what templates look up.
package facts

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/cluster/live"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/drift"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// Options say how much a command takes on trust.
type Options struct {
	// ReadOnly does without a record that cannot be read.
	ReadOnly bool
	// Discovery, if set, is shared with the other apps of a run.
	Discovery *Discovery
}

// Cluster is a cluster whose identity has been checked.
type Cluster struct {
	// Record is nil if there is none.
	Record *record.Record
	// Archived is the name that the history's Secrets are under, which is a former one until a rename is applied.
	Archived record.FederationID
	// Secrets has an entry for each release that was asked for.
	Secrets map[release.ID]Secret
	// Capabilities reads them on its first call.
	Capabilities func() (cluster.Capabilities, error)

	target live.Target
}

// Secret is what was found where a release's state is kept.
type Secret struct {
	// State is nil if there is no Secret, or if it is Forbidden.
	State     *release.State
	Version   string
	Forbidden bool
}

// Read reads the record, the releases' Secrets and the cluster's identity in one round trip.
func Read(ctx context.Context, target live.Target, releases []release.ID, options Options) (*Cluster, error) {
	var stored live.Records
	var recordErr, identityErr error
	var reads parallel.Group
	reads.Go(func() { stored, recordErr = target.Records(ctx) })
	reads.Go(func() { identityErr = target.CheckUID(ctx) })
	secrets, errs := make([]Secret, len(releases)), make([]error, len(releases))
	parallel.Each(releases, parallel.RequestsPerCluster, func(i int, id release.ID) { secrets[i], errs[i] = readSecret(ctx, target, id) })
	reads.Wait()
	for _, former := range stored.Unmoved {
		earlier := target
		earlier.Federation = former.ID
		parallel.Each(releases, parallel.RequestsPerCluster, func(i int, id release.ID) {
			if errs[i] == nil && former.Record().Releases[id] > 0 && !secrets[i].State.Installed() {
				errs[i] = secrets[i].inherit(ctx, earlier, id)
			}
		})
	}

	if options.ReadOnly {
		recordErr = nil
	}
	if identityErr == nil {
		identityErr = target.CheckNames(stored)
	}
	if err := cmp.Or(target.Client.Lost(), identityErr, recordErr, cmp.Or(errs...)); err != nil {
		return nil, err
	}
	c := &Cluster{Record: stored.Merged(), Archived: stored.Archived(target.Federation), Secrets: map[release.ID]Secret{}, target: target}
	c.Capabilities = options.Discovery.of(ctx, target.Client)
	for i, id := range releases {
		c.Secrets[id] = secrets[i]
	}
	return c, nil
}

func readSecret(ctx context.Context, target live.Target, id release.ID) (Secret, error) {
	at := release.SecretID(target.Federation.Name, target.Federation.Namespace, id)
	found, err := target.Client.In(manifest.BuiltInResource(manifest.Secret, "v1"), at.Namespace).Get(ctx, at.Name)
	switch {
	case apierrors.IsForbidden(err):
		return Secret{Forbidden: true}, nil
	case err != nil:
		return Secret{}, fmt.Errorf("cannot read %s, which holds the Helm release %q: %w", at, id.Name, err)
	case found == nil:
		return Secret{}, nil
	}
	state, err := release.Decode(found)
	return Secret{State: state, Version: found.GetResourceVersion()}, err
}

// inherit takes the state that a rename is going to copy from a former name.
func (s *Secret) inherit(ctx context.Context, former live.Target, id release.ID) error {
	found, err := readSecret(ctx, former, id)
	if found.State != nil {
		s.State = found.State
	}
	return err
}

// Past returns what the cluster remembers of a release, given the objects that its templates make.
func (c *Cluster) Past(id release.ID, objects []*manifest.Object) release.Past {
	past := release.Past{Stored: c.Secrets[id].State}
	if c.Record == nil {
		return past
	}
	past.Recorded = c.Record.Releases[id]
	for _, object := range objects {
		listed := object.ID()
		for _, listed.Namespace = range []string{cmp.Or(listed.Namespace, id.Namespace), ""} {
			past.HasObjects = past.HasObjects || c.Record.Entries[listed].UID != ""
		}
	}
	return past
}

// Live returns the content of each object, or nil where it is missing or forbidden.
func (c *Cluster) Live(ctx context.Context, objects []*manifest.Object) ([]map[string]any, error) {
	found := make([]map[string]any, len(objects))
	for i, item := range live.Read(ctx, c.target.Client, objects, live.Options{Label: c.target.Federation.Label()}) {
		if item.Err != nil && !apierrors.IsForbidden(item.Err) {
			return nil, fmt.Errorf("cannot read %s: %w", item.Wanted.ID(), item.Err)
		}
		if item.Live != nil {
			found[i] = item.Live.Object
		}
	}
	return found, nil
}

// WasGiven reports whether the objects are as they were last applied. One that is forbidden counts neither way.
func (c *Cluster) WasGiven(ctx context.Context, objects []*manifest.Object) (bool, error) {
	target := c.target
	target.Objects, target.Partial = objects, true
	survey := target.Survey(ctx, live.SurveyOptions{})
	survey.Record = c.Record
	given := true
	for _, item := range survey.Items {
		if apierrors.IsForbidden(item.Err) {
			continue
		} else if item.Err != nil {
			return false, fmt.Errorf("cannot read %s: %w", item.Wanted.ID(), item.Err)
		}
		object, err := drift.New(item, target.Federation, &survey.Snapshot)
		if err != nil {
			return false, nil // It cannot have been applied like this, and the run will say why.
		}
		state, _ := object.Sync()
		given = given && state != report.Outdated
	}
	return given, nil
}
