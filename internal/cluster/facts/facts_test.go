package facts

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
	"github.com/kubectl-fed/kubectl-fed/internal/release"
)

func object(kind string, data map[string]any) unstructured.Unstructured {
	return unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": "db"}, "data": data}}
}

func TestWhatAClusterRemembersOfARelease(t *testing.T) {
	id := release.ID{Namespace: "shop", Name: "db"}
	listing := func(namespace string, entry record.Entry) *record.Record {
		return &record.Record{Entries: map[manifest.ID]record.Entry{{Kind: "ConfigMap", Namespace: namespace, Name: "db"}: entry}}
	}
	for name, c := range map[string]struct {
		record *record.Record
		want   release.Past
	}{
		"no record":                   {nil, release.Past{}},
		"its revision":                {&record.Record{Releases: map[release.ID]int{id: 4}}, release.Past{Recorded: 4}},
		"an object in its namespace":  {listing("shop", record.Entry{UID: "1"}), release.Past{HasObjects: true}},
		"an object with no namespace": {listing("", record.Entry{UID: "1"}), release.Past{HasObjects: true}},
		"a namesake elsewhere":        {listing("blog", record.Entry{UID: "1"}), release.Past{}},
		"an object that was only due": {listing("shop", record.Entry{}), release.Past{}},
	} {
		if got := (&Cluster{Record: c.record}).Past(id, []*manifest.Object{{Unstructured: object("ConfigMap", nil)}}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestTheValuesOfALookedUpSecretAreMasked(t *testing.T) {
	lookups := (&Cluster{}).Lookups()
	lookups.note(new(object("Secret", map[string]any{"password": "c2h1dA==", "empty": ""})))
	lookups.note(new(object("ConfigMap", map[string]any{"greeting": "b3Blbg=="})))
	if got := sets.List(lookups.Masked); !slices.Equal(got, []string{"shut"}) {
		t.Errorf("got %q, want only the Secret's password", got)
	}
}
