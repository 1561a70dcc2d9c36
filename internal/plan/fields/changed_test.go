package fields

import (
	"errors"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestChanged(t *testing.T) {
	for _, c := range []struct{ one, other, want string }{
		{`{a: {b: [1]}}`, `{a: {b: [1]}}`, ""},
		{`{a: {}, b: []}`, `{}`, ""},
		{`{b: 1, a: 1, c: 1}`, `{b: 2, a: 2, c: 1}`, ".a .b"},
		{`{a: {b: 1}}`, `{}`, ".a.b"},
		{`{ports: [{port: 80}, {nodePort: 1}]}`, `{ports: [{port: 80}, {nodePort: 2}]}`, ".ports[1].nodePort"},
		{`{a: [1]}`, `{a: [1, 2]}`, ".a"},
		{`{a: {b: 1}}`, `{a: text}`, ".a"},
		{`{replicas: 0}`, `{}`, ".replicas"},
		{`{automountServiceAccountToken: false}`, `{}`, ".automountServiceAccountToken"},
	} {
		var one, other map[string]any
		if err := errors.Join(yaml.Unmarshal([]byte(c.one), &one), yaml.Unmarshal([]byte(c.other), &other)); err != nil {
			t.Fatal(err)
		}
		for _, got := range [][]string{Changed(one, other), Changed(other, one)} {
			if strings.Join(got, " ") != c.want {
				t.Errorf("%s and %s: got %q, want %q", c.one, c.other, got, c.want)
			}
		}
	}
}
