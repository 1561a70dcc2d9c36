package compare

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

type noBlame struct{}

func (noBlame) Placement(string, manifest.ID) string                    { return "" }
func (noBlame) Field(string, manifest.ID, manifest.Path) (string, bool) { return "the template", true }

func object(kind string, spec map[string]any) *manifest.Object {
	o := &manifest.Object{}
	o.Object = map[string]any{"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": "a"}, "spec": spec}
	return o
}

func on(name string, objects ...*manifest.Object) *fleet.Cluster {
	return &fleet.Cluster{Name: name, Objects: objects}
}

func side(clusters ...*fleet.Cluster) Side { return Side{&fleet.Fleet{Clusters: clusters}, noBlame{}} }

func TestNotices(t *testing.T) {
	service, claim, kept := object("Service", nil), object("PersistentVolumeClaim", nil), object("PersistentVolumeClaim", nil)
	kept.SetAnnotations(map[string]string{manifest.KeepAnnotation: "true"})
	set := func(replicas int64) *manifest.Object {
		return object("StatefulSet", map[string]any{"replicas": replicas, "persistentVolumeClaimRetentionPolicy": map[string]any{"whenScaled": "Delete"}})
	}
	renamed := side(on("us"))
	renamed.Name = "other"
	for name, test := range map[string]struct {
		before, after Side
		want          []string
	}{
		"the same":          {side(on("us", service)), side(on("us", service)), nil},
		"a new object":      {side(on("us")), side(on("us", set(2))), nil},
		"a move":            {side(on("us", service), on("eu")), side(on("us"), on("eu", service)), []string{"moves [us] [eu]"}},
		"another namespace": {side(on("us", service)), side(on("us", service.InNamespace("b"))), []string{"deleted [us] []"}},
		"data":              {side(on("us", claim), on("eu", claim)), side(on("us"), on("eu")), []string{"losesData [us eu] []", "deleted [us eu] []"}},
		"twins":             {side(on("us", service, service.InNamespace("b"))), side(on("us")), []string{"deleted [us] []", "deleted [us] []"}},
		"kept data":         {side(on("us", kept)), side(on("us")), []string{"released [us] []"}},
		"shifts":            {side(on("us", set(2)), on("eu", set(2))), side(on("us", set(3)), on("eu", set(1))), []string{"losesData [eu] []", "replicas [us] []", "replicas [eu] []"}},
		"clusters":          {side(on("us", claim)), side(on("eu", claim)), []string{"leaves [us] []", "joins [eu] []"}},
		"another context":   {side(on("us")), side(&fleet.Cluster{Name: "us", Context: "x"}), []string{"retargeted [us] []"}},
		"another name":      {side(on("us")), renamed, []string{"federationRenamed [us] []"}},
	} {
		result, err := Fleets(test.before, test.after, Options{})
		var got []string
		for _, notice := range Notices(result) {
			got = append(got, fmt.Sprint(notice.Kind, " ", notice.Clusters, " ", notice.To))
		}
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
		}
	}
}

func TestAChangeReadsTheSameWhateverSurroundsIt(t *testing.T) {
	version := func(image string) Side {
		return side(on("us", object("Pod", map[string]any{"image": image, "host": "us"})), on("eu", object("Pod", map[string]any{"image": image, "host": "eu"})))
	}
	result, err := Fleets(version("one"), version("two"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if us, eu := result.Clusters[0].Objects[0].Diff, result.Clusters[1].Objects[0].Diff; us != eu || !strings.Contains(us, "+  image: two") {
		t.Errorf("got %q and %q", us, eu)
	}
}

func TestAFieldThatBecomesAbsentIsAChange(t *testing.T) {
	after := object("Pod", nil)
	after.Absent = []manifest.Path{{"spec", "host"}}
	result, err := Fleets(side(on("us", object("Pod", nil))), side(on("us", after)), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := result.Clusters[0].Objects[0]; got.Action != report.Configured || !strings.Contains(got.Message, "host") {
		t.Errorf("got %+v", got)
	}
}

func TestFoldingHidesOnlyWhatIsTheSame(t *testing.T) {
	version := func(image string) *manifest.Object {
		return object("Pod", map[string]any{"a": map[string]any{"same": []any{"x"}}, "b": map[string]any{"images": []any{image}}})
	}
	before := version("one")
	result, err := Fleets(side(on("us", before)), side(on("us", version("two"))), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := result.Clusters[0].Objects[0].Diff, "@@ spec.b.images @@\n   a: …\n   b:\n     images:\n-    - one\n+    - two\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !reflect.DeepEqual(before, version("one")) {
		t.Errorf("the object was changed to %v", before.Object)
	}
}
