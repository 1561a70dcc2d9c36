package apps

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/record"
)

// appsOf reads apps such as "shop:platform,db".
func appsOf(text string) (all []*fleet.Fleet) {
	for word := range strings.FieldsSeq(text) {
		name, needs, _ := strings.Cut(word, ":")
		f := &fleet.Fleet{Name: name}
		for _, needed := range strings.FieldsFunc(needs, func(r rune) bool { return r == ',' }) {
			f.DependsOn = append(f.DependsOn, fleet.Dependency{Name: needed})
		}
		all = append(all, f)
	}
	return all
}

func TestOrder(t *testing.T) {
	for given, want := range map[string]string{
		"b a":                    "a b",
		"a:c,b b:c c":            "c b a",
		"a:b b:c c:b":            "b → c → b",
		"a:a":                    "a → a",
		"shop:platfomr platform": `did you mean "platform"?`,
		"a a":                    "also defined",
	} {
		ordered, err := Order(appsOf(given))
		var names []string
		for _, f := range ordered {
			names = append(names, f.Name)
		}
		if got := strings.Join(names, " "); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestAppsDisagreeOnlyOnAFieldThatBothSetOnOneCluster(t *testing.T) {
	wants := func(app, context string, data map[string]any) *fleet.Fleet {
		object := new(manifest.Object).WithContent(map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "c"}, "data": data})
		return &fleet.Fleet{Name: app, Clusters: []*fleet.Cluster{{Name: context, Context: context, Objects: []*manifest.Object{object}}}}
	}
	for name, c := range map[string]struct {
		other    *fleet.Fleet
		disagree bool
	}{
		"equal":                    {wants("b", "us", map[string]any{"k": "1"}), false},
		"another key":              {wants("b", "us", map[string]any{"l": "2"}), false},
		"another cluster":          {wants("b", "eu", map[string]any{"k": "2"}), false},
		"another value":            {wants("b", "us", map[string]any{"k": "2"}), true},
		"not decrypted, in base64": {wants("b", "us", map[string]any{"k": base64.StdEncoding.EncodeToString([]byte("ENC[not-decrypted,00]"))}), false},
	} {
		err := NewClaims([]*fleet.Fleet{wants("a", "us", map[string]any{"k": "1"}), c.other},
			nil).Check(func(*fleet.Cluster) bool { return true })
		if (err != nil) != c.disagree || err != nil && !strings.Contains(err.Error(), "/data/k") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestFormerNameMustHaveGone(t *testing.T) {
	old := &fleet.Fleet{Name: "old", Clusters: []*fleet.Cluster{{Namespace: "shop"}}}
	renamed := &fleet.Fleet{Name: "new", Clusters: []*fleet.Cluster{{Formerly: record.Formerly{Federations: []record.FederationID{{Name: "old", Namespace: "shop"}}}}}}
	if CheckFormerNames([]*fleet.Fleet{renamed}) != nil || CheckFormerNames([]*fleet.Fleet{old, renamed}) == nil {
		t.Error("only a former name that is still in use must be refused")
	}
}
