package render_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/load"
	"github.com/kubectl-fed/kubectl-fed/internal/render/spec"
)

func TestFederationVariables(t *testing.T) {
	const declared = "vars: {tag: stable, count: 2, debug: false}"
	type set = map[string]string
	for _, c := range []struct {
		vars, written string
		set           set
		want, mistake string
	}{
		{vars: declared, written: "${vars.tag}-${cluster.name}", want: `"stable-us"`},
		{vars: declared, written: "${vars.tag}", set: set{"tag": "3"}, want: `"3"`},
		{vars: declared, written: "${vars.tag}", set: set{"tag": "${vars.count}"}, want: `"${vars.count}"`},
		{vars: declared, written: "${vars.count}", want: `2`},
		{vars: declared, written: "${vars.count}", set: set{"count": "3"}, want: `3`},
		{vars: declared, written: "v${vars.count}", set: set{"count": "1.10"}, want: `"v1.10"`},
		{vars: declared, written: "${vars.debug}", set: set{"debug": "true"}, want: `true`},
		{vars: declared, written: "$${vars.tag}", want: `"${vars.tag}"`},
		{vars: declared, written: "${vars.tag", want: `"${vars.tag"`},
		{vars: "vars: {tag: null}", written: "${vars.tag}", set: set{"tag": "3"}, want: `"3"`},
		{written: "${vars.tag} $${vars.tag}", want: `"${vars.tag} $${vars.tag}"`},
		{vars: declared, written: "${vars.tags}", mistake: `${vars.tags} is not declared`},
		{vars: declared, written: "a", set: set{"tags": "a"}, mistake: `did you mean "tag"`},
		{written: "a", set: set{"tag": "a"}, mistake: `"tag" is not declared`},
		{vars: declared, written: "a", set: set{"count": "NaN"}, mistake: "is not a number"},
		{vars: declared, written: "a", set: set{"debug": "yes"}, mistake: "neither true nor false"},
		{vars: "vars: {tag: null}", written: "a", mistake: "pass --set tag=VALUE"},
		{vars: "vars: {tag: null}", written: "a", set: set{"tag": ""}, mistake: "cannot be empty"},
		{vars: "vars: {a=b: c}", written: "a", mistake: "not a valid variable name"},
		{vars: "vars: {a: [b]}", written: "a", mistake: "must be a string, number or boolean"},
	} {
		t.Run(fmt.Sprint(c.written, c.set, c.mistake), func(t *testing.T) {
			request := requestFor(onFleet(change("o", "patch: {spec: {x: '"+c.written+"'}}"), own("Federation", "f", c.vars), object("a.io/v1", "Widget", "w", "")))
			request.Vars.Set = c.set
			if c.mistake != "" {
				if got := errorsOf(request); len(got) != 1 || !strings.Contains(got[0].String(), c.mistake) {
					t.Errorf("got %v", got)
				}
				return
			}
			if got, _ := json.Marshal(mustLoad(t, request).Clusters[0].Objects[0].Object["spec"]); string(got) != `{"x":`+c.want+`}` {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAPrefixTakesANewTag(t *testing.T) {
	for entry, want := range map[string][]string{
		"newTag: b":                    {`"ghcr.io/acme/web:b"`, `"ghcr.io/acme-labs/web:a"`},
		"newTag: b, newPrefix: r.io/x": {`"r.io/x/web:b"`, `"ghcr.io/acme-labs/web:a"`},
	} {
		result := mustLoad(t, requestFor(onFleet(change("o", "images: [{prefix: ghcr.io/acme, "+entry+"}]"),
			deployment("d", "{name: a, image: 'ghcr.io/acme/web:a@sha256:"+strings.Repeat("0", 64)+"'}, {name: b, image: 'ghcr.io/acme-labs/web:a'}"))))
		if got, _ := json.Marshal(result.Clusters[0].Objects[0].Object); !strings.Contains(string(got), want[0]) || !strings.Contains(string(got), want[1]) {
			t.Errorf("%s gave %s", entry, got)
		}
	}
}

func TestSomeCommandsDoWithoutARequiredVariable(t *testing.T) {
	request := requestFor(onFleet(own("Federation", "f", "vars: {digest: null}, sources: [{path: '${vars.digest}'}]"),
		change("o", "images: [{name: web, digest: '${vars.digest}'}]"), deployment("d", "{name: a, image: web}")))
	request.Vars = load.Vars{Lenient: true}
	if got := layout(mustLoad(t, request).Clusters); got != "us: d; eu: d; ap: d" {
		t.Errorf("got %s", got)
	}
}

func TestExpandKnowsBothKindsOfVariable(t *testing.T) {
	result := mustLoad(t, requestFor(onFleet(own("Federation", "f", "vars: {tag: a}"), configMap("c"))))
	if got, err := result.Expand("eu", "${vars.tag}@${cluster.name}", spec.Field{"spec"}); got != "a@eu" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := result.Expand("eu", "${vars.other}", spec.Field{"spec"}); err == nil {
		t.Error("an undeclared variable is no error")
	}
}

func TestSettingsForOtherFilesCountOnlyWhereTheyFit(t *testing.T) {
	request := requestFor(onFleet(change("o", "patch: {spec: {x: '${vars.tag} ${vars.count}'}}"),
		own("Federation", "f", "vars: {tag: stable, count: 2}"), object("a.io/v1", "Widget", "w", "")))
	request.Vars = load.Vars{Set: map[string]string{"tag": "abc", "count": "many", "new": "a"}, Unset: []string{"other"}, ForOtherFiles: true}
	if got, _ := json.Marshal(mustLoad(t, request).Clusters[0].Objects[0].Object["spec"]); string(got) != `{"x":"abc 2"}` {
		t.Errorf("got %s", got)
	}
}

func TestAVariableOfOtherFilesMayBeSet(t *testing.T) {
	request := requestFor(onFleet(own("Federation", "f", "vars: {tag: stable}"), object("a.io/v1", "Widget", "w", "")))
	request.Vars = load.Vars{Set: map[string]string{"old": "a", "typo": "a"}, Elsewhere: map[string]string{"old": "a"}}
	if got := errorsOf(request); len(got) != 1 || !strings.Contains(got[0].String(), `"typo" is not declared`) {
		t.Errorf("got %v", got)
	}
}
