package e2e

import (
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// lifeStage is one command in a federation's life, whose report is checked against the clusters.
type lifeStage struct {
	u     *user
	args  []string
	files []string
	// versions are the objects that the stage should leave, each with its version.
	versions map[string]string
	// afterwards runs between the command and the checks.
	afterwards func()
}

// lifeCycle is a first apply, a change with a recreation, a prune and a delete.
func (u *user) lifeCycle(names ...string) []*lifeStage {
	stage := func(versions map[string]string, args ...string) *lifeStage {
		s := &lifeStage{u: u, args: args, versions: versions, afterwards: func() {}}
		// An ignored field makes the Deployment's writes conditional.
		s.files = []string{app(names...), ours("Override", "hands-off", "resources: [{kind: Deployment}], ignore: [/spec/replicas]")}
		for _, object := range slices.Sorted(maps.Keys(versions)) {
			kind, name, _ := strings.Cut(object, "/")
			document := map[string]string{
				"configmap": configMap(name, "a: "+versions[object]), "secret": secret(name, "a: "+versions[object]),
				"deployment": deployment(name, "replicas: 0", ""),
			}[kind]
			if name == "immutable" {
				document = "{immutable: true, " + document[1:]
			}
			s.files = append(s.files, withMetadata(document, "annotations: {version: "+versions[object]+"}"))
		}
		return s
	}
	first := map[string]string{
		"configmap/same": "v1", "configmap/changed": "v1", "configmap/immutable": "v1", "deployment/web": "v1",
		"configmap/dropped": "v1", "secret/dropped": "v1",
	}
	changed := maps.Clone(first)
	maps.Copy(changed, map[string]string{"configmap/changed": "v2", "configmap/immutable": "v2", "deployment/web": "v2", "secret/added": "v1"})
	pruned := maps.Clone(changed)
	maps.DeleteFunc(pruned, func(object, _ string) bool { return strings.HasSuffix(object, "/dropped") })
	pruned["configmap/changed"] = "v3"
	deleted := stage(pruned, "delete", "--yes", "--allow-data-loss")
	deleted.versions = nil
	return []*lifeStage{stage(first, "apply"), stage(changed, "apply", "--recreate", "--prune"), stage(pruned, "apply", "--prune"), deleted}
}

// sighting is an object as its cluster has it. The zero value is one that is not there.
type sighting struct {
	uid     types.UID
	version string
}

func (u *user) sightings(cluster string) map[string]sighting {
	u.t.Helper()
	found, client := map[string]sighting{}, metadata.NewForConfigOrDie(u.cluster(cluster).Config)
	for kind, group := range map[string]string{"configmap": "", "secret": "", "deployment": "apps"} {
		list, err := client.Resource(schema.GroupVersionResource{Group: group, Version: "v1", Resource: kind + "s"}).
			Namespace(u.ns).List(u.t.Context(), metav1.ListOptions{})
		must(u.t, err)
		for _, item := range list.Items {
			if version := item.Annotations["version"]; version != "" {
				found[kind+"/"+item.Name] = sighting{item.UID, version}
			}
		}
	}
	return found
}

// outcome is a run that has ended.
type outcome struct {
	*process
	code int
}

func (o outcome) wantExit0() {
	o.u.t.Helper()
	if o.code != 0 {
		o.u.t.Fatalf("exit code %d: %s", o.code, o.process)
	}
}

// run runs the stage, which may fail, but must end, tell the truth and delete nothing that is wanted.
func (s *lifeStage) run(names []string, flags ...string) outcome {
	t := s.u.t
	t.Helper()
	s.u.files(s.files...)
	before := map[string]map[string]sighting{}
	for _, name := range names {
		before[name] = s.u.sightings(name)
	}
	p := s.u.start(slices.Concat(s.args, flags, []string{"-o", "json"})...)
	defer time.AfterFunc(3*time.Minute, func() { _ = p.cmd.Process.Kill() }).Stop()
	code := p.exit()
	s.afterwards()
	if succeeded := p.report().All(func(c report.Cluster) bool { return !c.Failed() }); code != map[bool]int{true: 0, false: 1}[succeeded] {
		t.Fatalf("exit code %d: %s", code, p)
	}
	for _, name := range names {
		s.check(p.cluster(name), before[name], s.u.sightings(name))
	}
	if t.Failed() {
		t.Fatalf("%s", p)
	}
	return outcome{p, code}
}

func (s *lifeStage) check(c report.Cluster, before, after map[string]sighting) {
	t := s.u.t
	t.Helper()
	actions := map[string]report.Action{}
	for _, o := range c.Objects {
		actions[o.ID().String()] = o.Action
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	for object := range s.versions {
		all[object] = sighting{}
	}
	for object := range all {
		was, is, wanted := before[object], after[object], s.versions[object]
		var truthful bool
		switch actions[object] {
		case report.Created:
			truthful = was == sighting{} && is.version == wanted
		case report.Configured:
			truthful = is.uid == was.uid && is.version == wanted && was.version != wanted
		case report.Recreated:
			truthful = is.uid != was.uid && is.version == wanted
		case report.Unchanged:
			truthful = is == was && is.version == wanted
		case report.Deleted:
			truthful = is == sighting{} && wanted == ""
		case report.Failed:
			mayGo := wanted == "" || was.uid == "" || object == "configmap/immutable"
			truthful = mayGo || is.uid == was.uid
		default:
			truthful = is == was
		}
		if !truthful || !c.Failed() && is.version != wanted {
			t.Errorf("%s on %s is reported as %q: it was %+v, is %+v, and the files want %q", object, c.Name, actions[object], was, is, wanted)
		}
	}
}

// recover takes the faults away. One run must then converge, and the next have nothing to do.
func (s *lifeStage) recover(names []string) {
	s.u.t.Helper()
	s.afterwards = func() {}
	for _, name := range names {
		s.u.actAs(name, s.u.accounts[name])
		s.u.breakLock(name)
	}
	s.run(names).wantExit0()
	s.u.wantNoWrite(func() { s.run(names).wantExit0() }, names...)
}
