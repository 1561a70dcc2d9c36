package apps

import (
	"errors"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

var login = new(manifest.Object).WithContent(map[string]any{
	"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "login", "namespace": "shop"},
})

// appWanting returns an app on the clusters us and eu, which wants the Secret on some of them.
func appWanting(name, clusters string) *fleet.Fleet {
	f := &fleet.Fleet{Name: name}
	for _, context := range []string{"us", "eu"} {
		c := &fleet.Cluster{Name: context, Context: context, Namespace: "shop"}
		if strings.Contains(clusters, context) {
			c.Objects = []*manifest.Object{login}
		}
		f.Clusters = append(f.Clusters, c)
	}
	return f
}

func TestWhoTakesAnObjectThatLeavesAnApp(t *testing.T) {
	for name, c := range map[string]struct{ old, other, want string }{
		"nobody":                        {"", "", ""},
		"another app, here":             {"", "us eu", "new on us"},
		"another app, elsewhere":        {"", "eu", "new on eu"},
		"a plain move beside a sharer":  {"eu", "eu", ""},
		"a move, and another app takes": {"eu", "us", "new on us"},
	} {
		var got []string
		claims := NewClaims([]*fleet.Fleet{appWanting("old", c.old), appWanting("new", c.other)}, nil)
		for _, claim := range claims.Takers(Place{"old", "us"}, login.ID()) {
			got = append(got, claim.App+" on "+claim.Cluster.Name)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatIsNotKnownOfAnAppIsNeitherPrunedNorTaken(t *testing.T) {
	for name, c := range map[string]struct {
		change          func(*fleet.Cluster)
		unread          error
		doubts, givesUp bool
	}{
		"all is known":         {change: func(*fleet.Cluster) {}, givesUp: true},
		"it still wants it":    {change: func(c *fleet.Cluster) { c.Objects = []*manifest.Object{login} }},
		"a third is broken":    {change: func(*fleet.Cluster) {}, unread: errors.New("typo"), doubts: true, givesUp: true},
		"its cluster was down": {change: func(c *fleet.Cluster) { c.Err = errors.New("down") }},
		"its names are sealed": {change: func(c *fleet.Cluster) { c.Unseen = []fleet.Unseen{{File: "secrets.yaml"}} }, doubts: true},
	} {
		other := appWanting("other", "")
		c.change(other.Clusters[0])
		claims := NewClaims([]*fleet.Fleet{appWanting("own", ""), other}, c.unread)
		doubts := claims.Doubt(Place{"own", "us"}, login.ID()).Holds()
		givesUp := claims.GivesUp("kubectl-fed/other.shop", "us", login.ID())
		if doubts != c.doubts || givesUp != c.givesUp {
			t.Errorf("%s: doubts is %t, and givesUp %t", name, doubts, givesUp)
		}
	}
}
