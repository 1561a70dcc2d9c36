package render_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

func TestWavesHoldEveryClusterOnce(t *testing.T) {
	for waves, want := range map[string]string{
		"{name: a, clusters: {names: [eu]}, soak: 2m}":               "a [eu] 2m0s 1/0; rest [ap us] 0s 2/0; ",
		"{name: a, clusters: {names: [eu]}}, {name: b}":              "a [eu] 0s 1/0; b [ap us] 0s 2/0; ",
		"{name: rest, clusters: {names: [eu, us]}}":                  "rest [eu us] 0s 2/0; rest+ [ap] 0s 1/0; ",
		"{name: a, maxConcurrent: 50%, maxFailures: 50%}":            "a [ap eu us] 0s 2/1; ",
		"{name: a, maxConcurrent: 1, maxFailures: 2}, {name: empty}": "a [ap eu us] 0s 1/2; empty [] 0s 0/0; ",
	} {
		var got strings.Builder
		for _, w := range mustLoad(t, requestFor(onFleet(configMap("a"), own("Federation", "f", "rollout: {waves: ["+waves+"]}")))).Rollout.Waves {
			fmt.Fprintf(&got, "%s %v %s %d/%d; ", w.Name, sets.List(w.Clusters), w.Soak, w.MaxConcurrent, w.MaxFailures)
		}
		if got.String() != want {
			t.Errorf("%s gave %s, want %s", waves, &got, want)
		}
	}
}

func TestMistakesInRolloutsAndAdaptiveSchedules(t *testing.T) {
	rollout := func(body string) string { return own("Federation", "f", "rollout: {"+body+"}") }
	wave := func(body string) string { return rollout("waves: [{name: a, " + body + "}]") }
	check := func(body string) string { return wave("checks: [{name: c, " + body + "}]") }
	query := func(body string) string { return check("prometheus: {query: up, " + body + "}") }
	split := func(kind, body string) string {
		return own("Schedule", "s", "resources: [{kind: "+kind+"}], total: 3, "+body)
	}
	annotated := func(annotation string) string {
		return configMap("c, annotations: {kubectl-fed.dev/" + annotation + "}")
	}
	for document, want := range map[string]string{
		rollout("timeout: 5"):                                           "timeout",
		rollout("timeout: 0s"):                                          "must be a duration",
		rollout("onFailure: rollback"):                                  `did you mean "Rollback"?`,
		rollout("waves: [{soak: 1s}]"):                                  "name is missing",
		rollout("waves: [{name: a}, {name: a}]"):                        `two waves named "a"`,
		wave("soak: 2 minutes"):                                         "must be a duration",
		check("interval: 1s"):                                           "either prometheus or command",
		check("command: []"):                                            "command is empty",
		check("command: ['']"):                                          "names no program",
		check("command: [a], interval: 0s"):                             "must be a duration",
		check("command: [a], failureLimit: -1"):                         "failureLimit must be",
		check("command: ['${cluster.values.nope}']"):                    "has no value",
		check("command: [a]}, {name: c, command: [b]"):                  `two checks named "c"`,
		query("address: 'http://p'"):                                    "needs min, max or both",
		query("address: 'http://p', min: 2, max: 1"):                    "is above max",
		query("address: 'http://p', max: NaN"):                          "must be a number",
		query("address: 'p:9090', max: 1"):                              "http or https address",
		query("address: 'http://ci:1/2@p', max: 1"):                     "http or https address",
		wave("soak: -1s"):                                               "must be a duration",
		wave("sock: 1s"):                                                `did you mean "soak"?`,
		wave("maxConcurrent: 0"):                                        "maxConcurrent must be",
		wave("maxConcurrent: 0%"):                                       "maxConcurrent must be",
		wave("maxConcurrent: 1.5"):                                      "maxConcurrent must be",
		wave("maxFailures: 101%"):                                       "maxFailures must be",
		wave("maxFailures: -1"):                                         "maxFailures must be",
		wave("clusters: "):                                              "has nothing after it",
		wave("clusters: {names: [uss]}"):                                `did you mean "us"?`,
		split("Deployment", "mode: adaptive"):                           `did you mean "Adaptive"?`,
		split("Deployment", "rebalance: true"):                          "need mode: Adaptive",
		split("Deployment", "mode: Adaptive, failoverAfter: 0s"):        "must be a duration",
		split("Deployment", "mode: Adaptive, unschedulableAfter: soon"): "must be a duration",
		split("StatefulSet", "mode: Adaptive"):                          "only stateless workloads",
		annotated("stage: first"):                                       "whole number",
		annotated("ready-when: Ready"):                                  "condition=NAME",
		annotated("readywhen: create"):                                  "kubectl-fed.dev/ready-when",
	} {
		problems := errorsOf(requestFor(onFleet(deployment("web", "{name: a}"), object("apps/v1", "StatefulSet", "db", "spec: {}"), document)))
		if len(problems) != 1 || problems[0].Origin.Line == 0 || !strings.Contains(problems[0].String(), want) {
			t.Errorf("%s\ngave %q, want one error with a line and %q", document, problems, want)
		}
	}
}
