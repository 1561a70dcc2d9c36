package live

import "testing"

func TestLandmarksTellClustersApartOnlyByWhatBothHaveRead(t *testing.T) {
	for name, c := range map[string]struct {
		one, other  Landmarks
		same, known bool
	}{
		"nothing read":                 {},
		"one side unread":              {one: Landmarks{"a", "b", "c"}},
		"no landmark in common":        {one: Landmarks{"a", "", ""}, other: Landmarks{"", "", "c"}},
		"two clusters":                 {one: Landmarks{"a", "", ""}, other: Landmarks{"x", "y", "z"}, known: true},
		"two clusters, few rights":     {one: Landmarks{"a", "b", "c"}, other: Landmarks{"", "", "z"}, known: true},
		"one cluster, few rights":      {one: Landmarks{"a", "b", "c"}, other: Landmarks{"", "", "c"}, same: true, known: true},
		"one cluster, a wrong pin":     {one: Landmarks{"a", "", "c"}, other: Landmarks{"x", "", "c"}, same: true, known: true},
		"one cluster, a new namespace": {one: Landmarks{"a", "b", "c"}, other: Landmarks{"a", "y", "z"}, same: true, known: true},
	} {
		for _, pair := range [][2]Landmarks{{c.one, c.other}, {c.other, c.one}} {
			if same, known := pair[0].Compare(pair[1]); same != c.same || known != c.known {
				t.Errorf("%s: same %t and known %t, want %t and %t", name, same, known, c.same, c.known)
			}
		}
	}
}
