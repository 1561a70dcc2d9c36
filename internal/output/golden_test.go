package output

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const noRoom = "2 pods unschedulable: 0/1 nodes are available: 1 Insufficient cpu"

func deployment(name, namespace string, ready, desired int64) report.Object {
	o := report.Object{APIVersion: "apps/v1", Kind: "Deployment", Namespace: namespace, Name: name, State: report.StateReady, Ready: &ready, Desired: &desired}
	if ready < desired {
		o.State, o.Message = report.StateProgressing, noRoom
	}
	return o
}

func configMap(name, namespace string, state report.State) report.Object {
	return report.Object{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: name, State: state}
}

func acted(name string, action report.Action, message string) report.Object {
	return report.Object{APIVersion: "v1", Kind: "Service", Name: name, Action: action, Message: message, Origin: manifest.Origin{File: "app.yaml", Line: 7}}
}

func shop() report.Fleet {
	return report.Fleet{Clusters: []report.Cluster{
		{Name: "us", Objects: []report.Object{deployment("frontend", "a", 6, 6), deployment("load", "a", 1, 1), configMap("settings", "a", report.StateReady)}},
		{Name: "prod-eu1", Warnings: []string{"cannot list pods"}, Objects: []report.Object{deployment("frontend", "b", 2, 4), configMap("settings", "b", report.StateMissing)}},
		{Name: "ap", Error: "no answer within 10s", Objects: []report.Object{
			{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "c", Name: "frontend", State: report.StateUnknown}, configMap("settings", "c", report.StateUnknown),
		}},
	}}
}

// large has a namespace for each cluster, and trouble on every hundredth or so.
func large(clusters, objects int) report.Fleet {
	var fleet report.Fleet
	for i := range clusters {
		cluster := report.Cluster{Name: fmt.Sprintf("c%03d", i)}
		for j := range objects {
			o := deployment(fmt.Sprint("app", j), cluster.Name, 4, 4)
			if j == 0 && i%50 == 7 {
				o = deployment(o.Name, cluster.Name, 2, 4)
			}
			o.Action = report.Created
			cluster.Objects = append(cluster.Objects, o)
		}
		fleet.Clusters = append(fleet.Clusters, cluster)
	}
	return fleet
}

// marked shows in a golden file which lines went to standard error.
type marked struct{ io.Writer }

func (m marked) Write(text []byte) (int, error) {
	for line := range strings.Lines(string(text)) {
		_, _ = io.WriteString(m.Writer, "2> "+line)
	}
	return len(text), nil
}

func TestGolden(t *testing.T) {
	const conflict = "conflict with helm on .spec.ports\nuse --force-conflicts to take the field"
	const hostile = "a\x1b[2J\u009b\u202e\xff\rb\nerror: forged"
	mixed := report.Fleet{Clusters: []report.Cluster{
		{Name: "us", Objects: []report.Object{acted("web", report.Created, ""), acted("db", report.Unchanged, ""), acted("api", report.Failed, conflict)}},
		{Name: "eu", Warnings: []string{"v1 Endpoints is deprecated"}, Objects: []report.Object{
			acted("web", report.Created, ""), acted("db", report.Configured, "took .spec.type from helm"), acted("api", report.Failed, conflict),
			acted("a", report.Skipped, "namespace/shop failed"), acted("b", report.Skipped, "namespace/shop failed"), acted("old", "deleted", ""),
		}},
		{Name: "ap", Error: "no answer within 10s", Objects: []report.Object{acted("web", report.Skipped, "no answer within 10s")}},
		{Name: "idle"},
	}}
	twins := report.Fleet{Clusters: []report.Cluster{{Name: "us", Objects: []report.Object{
		configMap("settings", "a", report.StateReady), configMap("settings", "b", report.StateMissing),
		{APIVersion: "v1", Kind: "Service", Name: "web", State: report.StateReady},
		{APIVersion: "serving.knative.dev/v1", Kind: "Service", Name: "web", State: report.StateFailed, Message: hostile},
	}}}}
	const patch = "@@ spec @@\n spec:\n-  type: ClusterIP\n+  type: \x1b[2J\n"
	changed, refused := acted("web", report.Configured, ".spec.type was changed by kubectl-edit\n.spec.x was added by hand"), acted("api", report.Failed, conflict)
	changed.Diff, refused.Diff = patch, patch
	settled := []report.Object{acted("a", report.Stale, "use --prune"), acted("db", report.Unchanged, ".spec.x was added by hand"), acted("b", report.Stale, "use --prune")}
	settled[1].State = report.StateReady
	plan := report.Fleet{Clusters: []report.Cluster{
		{Name: "us", Objects: []report.Object{changed, acted("kept", report.Released, "it is marked keep"), acted("old", report.Deleted, ""), acted("job", report.Recreated, "")}},
		{Name: "eu", Objects: []report.Object{changed, refused, acted("old", report.Deleted, "")}},
		{Name: "ap", Objects: settled},
	}}
	synced := func(o report.Object, sync report.Sync, message string) report.Object {
		o.Sync, o.Message = sync, message
		return o
	}
	web, settings := deployment("web", "a", 2, 2), configMap("settings", "a", report.StateReady)
	drifting := report.Fleet{Clusters: []report.Cluster{
		{Name: "us", Objects: []report.Object{synced(web, report.InSync, ""), synced(settings, report.InSync, ""), synced(configMap("old", "a", ""), report.SyncStale, "")}},
		{Name: "eu", Objects: []report.Object{synced(web, report.Outdated, ""), synced(settings, report.Drifted, ".data.a was changed by kubectl-edit\n.data.b was removed")}},
		{Name: "ap", Error: "no answer within 10s", Objects: []report.Object{synced(settings, report.InSync, "")}},
		{Name: "new", Objects: []report.Object{configMap("settings", "a", report.StateMissing), configMap("more", "a", report.StateMissing)}},
	}}
	for name, print := range map[string]func(*Printer) error{
		"status": func(p *Printer) error {
			return errors.Join(p.Status(shop(), ""), p.Status(shop(), "objects"), p.Status(shop(), "clusters"), p.Status(shop(), "detail"))
		},
		"status-sync": func(p *Printer) error {
			return errors.Join(p.Status(drifting, ""), p.Status(drifting, "objects"), p.Status(drifting, "clusters"), p.Status(drifting, "detail"))
		},
		"diff":           func(p *Printer) error { p.Diff(plan); return nil },
		"diff-none":      func(p *Printer) error { p.Diff(report.Fleet{Clusters: plan.Clusters[2:]}); return nil },
		"removals":       func(p *Printer) error { p.Plan(plan); return nil },
		"applied-pruned": func(p *Printer) error { p.Applied(plan, AppliedOptions{}); return nil },
		"status-twins":   func(p *Printer) error { return p.Status(twins, "matrix") },
		"status-large":   func(p *Printer) error { return p.Status(large(500, 2), "") },
		"watch": func(p *Printer) error {
			return errors.Join(p.StatusFrame(large(1, 1), ""), p.StatusFrame(large(1, 1), ""), p.StatusFrame(large(2, 1), ""))
		},
		"applied":       func(p *Printer) error { p.Applied(mixed, AppliedOptions{}); return nil },
		"applied-large": func(p *Printer) error { p.Applied(large(500, 2), AppliedOptions{}); return nil },
		"applied-dry": func(p *Printer) error {
			p.Applied(report.Fleet{Clusters: []report.Cluster{{Name: "us", Objects: mixed.Clusters[0].Objects[:2]}}}, AppliedOptions{DryRun: "server"})
			return nil
		},
		"probes": func(p *Printer) error {
			return p.Probes([]report.Probe{
				{Name: "us", Context: "kind-us", Namespace: "shop", Labels: map[string]string{"b": "2", "a": "1"}, Reachable: true, Version: "v1.34.3", LatencyMillis: 12},
				{Name: "eu", Context: "kind-eu", Error: "connection refused"},
			})
		},
		"messages": func(p *Printer) error {
			invalid := &manifest.Invalid{Problems: []manifest.Problem{{Origin: manifest.Origin{File: "fed.yaml", Line: 3}, Message: "one", Hint: "a hint"}, {Message: "two"}}}
			p.Error(errors.Join(fmt.Errorf("%w", invalid), fmt.Errorf("both %w and %w", io.EOF, io.ErrClosedPipe), errors.New(hostile)))
			p.Warning(hostile)
			p.Note("a note")
			p.Line("a\aline")
			return nil
		},
		"data": func(p *Printer) error {
			fleet := report.Fleet{Clusters: []report.Cluster{{Name: "no", Error: "<a> & b"}, {Name: "us", Objects: []report.Object{deployment("web", "a", 0, 0)}}}}
			return errors.Join(p.Data("json", fleet), p.Data("yaml", fleet), p.Data("json", report.Fleet{}), p.Data("yaml", report.Probe{Name: "us"}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got bytes.Buffer
			if err := print(New(genericiooptions.IOStreams{Out: &got, ErrOut: marked{&got}})); err != nil {
				t.Fatal(err)
			}
			path := filepath.Join("testdata", name+".golden")
			if *update {
				if err := os.WriteFile(path, got.Bytes(), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if got.String() != string(want) {
				t.Errorf("got:\n%s\nwant:\n%s", &got, want)
			}
		})
	}
}

func BenchmarkStatus(b *testing.B) {
	p := New(genericiooptions.IOStreams{Out: io.Discard, ErrOut: io.Discard})
	for _, view := range []string{"objects", "detail"} {
		for _, clusters := range []int{50, 500} {
			fleet := large(clusters, 35)
			b.Run(fmt.Sprint(view, "/", clusters), func(b *testing.B) {
				for b.Loop() {
					if err := p.Status(fleet, view); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
