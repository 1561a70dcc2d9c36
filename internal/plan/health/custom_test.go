package health

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

// having writes conditions given as NAME=STATUS[=REASON[=GENERATION]].
func having(each ...string) string {
	var written []string
	for _, c := range each {
		parts := append(strings.Split(c, "="), "", "")
		written = append(written, fmt.Sprintf("{type: %s, status: %q, reason: %q, observedGeneration: %s}", parts[0], parts[1], parts[2], parts[3]))
	}
	return "conditions: [" + strings.Join(written, ", ") + "]"
}

func TestGeneralRules(t *testing.T) {
	parent := func(name string, each ...string) string {
		return "{parentRef: {name: " + name + "}, " + having(each...) + "}"
	}
	for _, c := range [][2]string{
		{having("Ready=True", "Synced=False=Denied"), "Progressing Synced is False: Denied"},
		{having("Ready=True", "Degraded=True"), "Progressing Degraded is True"},
		{having("Ready=True", "Degraded=False", "BackupReady=False", "Issuing=True", "Progressing=True"), "Ready"},
		{having("Ready=True==2", "Degraded=True==1"), "Ready"},
		{having("Installed=True", "Healthy=False"), "Progressing Healthy is False"},
		{having("NotReady=True"), "Progressing NotReady is True"},
		{having("NoErrors=True", "ScalingReady=True"), "Ready"},
		{having("Upgrading=True"), "Progressing Upgrading is True"},
		{having("Failed=True"), "Progressing Failed is True"},
		{having("Synced=True==1"), "Progressing Synced describes an older generation"},
		{having("Announced=False=LookupError"), "Progressing Announced is False: LookupError"},
		{having("Available=True", "Progressing=True=NewReplicaSetAvailable"), "Ready"},
		{having("Available=True", "Progressing=True=ReplicaSetUpdated"), "Progressing Progressing is True: ReplicaSetUpdated"},
		{having("Available=True", "Progressing=False=DeadlineExceeded"), "Progressing Progressing is False: DeadlineExceeded"},
		{"conditions: [{type: Ready, status: true}]", "Ready"},

		{"parents: [" + parent("a", "Accepted=True") + ", " + parent("b", "Accepted=False=NoListener") + "]", "Progressing parents b: Accepted is False: NoListener"},
		{"parents: [" + parent("a", "Accepted=True==1") + "]", "Progressing parents a: Accepted describes an older generation"},
		{"parents: [" + parent("a", "Accepted=True==2") + ", " + parent("gone", "Accepted=False==1") + "]", "Ready"},
		{"history: [{" + having("Failed=True") + "}], lastRun: {state: Failed}, phase: Active", "Ready"},

		{"phase: Degraded, message: why, " + having("Available=True"), "Progressing phase is Degraded: why"},
		{"phase: Failed", "Progressing phase is Failed"},
		{"state: Waiting for pods to be ready", "Progressing state is Waiting for pods to be ready"},
		{"state: NotFound", "Progressing state is NotFound"},
		{"phase: Running, backupState: NotRequired, desiredState: Updating", "Ready"},
		{"cluster: {health: HEALTH_ERR}", "Progressing cluster.health is HEALTH_ERR"},
		{"ready: false", "Progressing ready is false"},
		{"errorMessage: full", "Progressing errorMessage is full"},
		{"replicas: 3, readyReplicas: 2", "Progressing readyReplicas is 2 of 3"},
		{"instances: 3, readyInstances: 2", "Progressing readyInstances is 2 of 3"},
		{"replicas: 3, readyReplicas: 3", "Ready"},

		{"phase: Purple", "Ready " + NotJudged},
		{"observedGeneration: 2, " + having("Shiny=False"), "Ready " + NotJudged},
	} {
		live := object(t, "example.com/v1", "Widget", "spec: {parentRefs: [{name: a}, {name: b}]}, status: {"+c[0]+"}")
		if got := describe(AsDeclared(&manifest.Object{}, live, true)); got != c[1] {
			t.Errorf("{%s} is %q, want %q", c[0], got, c[1])
		}
	}
}

func TestKindsInTheTable(t *testing.T) {
	for _, c := range []struct{ group, kind, rest, want string }{
		{"networking.istio.io", "VirtualService", ``, "Ready"},
		{"networking.istio.io", "VirtualService", `status: {` + having("Reconciled=False") + `}`, "Progressing Reconciled is False"},
		{"monitoring.coreos.com", "ServiceMonitor", ``, "Ready"},
		{"monitoring.coreos.com", "Prometheus", ``, "Progressing " + unreported},
		{"source.toolkit.fluxcd.io", "HelmRepository", `spec: {type: oci}, status: {observedGeneration: -1}`, "Ready"},
		{"source.toolkit.fluxcd.io", "HelmRepository", `status: {observedGeneration: -1}`, "Progressing " + unobserved},
		{"argoproj.io", "Rollout", `status: {abort: true, phase: Degraded, observedGeneration: "2"}`, "Failed phase is Degraded"},
		{"argoproj.io", "Rollout", `status: {abort: true, phase: Degraded, observedGeneration: "1"}`, "Progressing " + unobserved},
		{"argoproj.io", "Workflow", `status: {phase: Running}`, "Progressing waiting for jsonpath={.status.phase}=Succeeded"},
		{"argoproj.io", "Workflow", `status: {phase: Succeeded}`, "Ready"},
		{"gateway.networking.k8s.io", "HTTPRoute", `spec: {parentRefs: [{name: a}]}, status: {parents: []}`, "Progressing waiting for jsonpath={.status.parents[*].conditions[*]}"},
		{"gloo.solo.io", "Upstream", `status: {state: 2, reason: why}`, "Progressing its status has jsonpath={.status.state}=2: why"},
		// The words of the general rules are not for built-in kinds.
		{"autoscaling", "HorizontalPodAutoscaler", `status: {` + having("ScalingActive=False=FailedGetResourceMetric") + `}`, "Ready"},
	} {
		if got := describe(Of(object(t, c.group+"/v1", c.kind, c.rest), true)); got != c.want {
			t.Errorf("%s {%s} is %q, want %q", c.kind, c.rest, got, c.want)
		}
	}
	for _, entry := range table {
		for _, text := range slices.Concat(entry.needs, entry.unless, entry.failed, strings.Fields(entry.only)) {
			if _, err := ParseCriterion(text); err != nil {
				t.Errorf("%s: %s: %v", entry.group, text, err)
			}
		}
	}
}

func TestMoreStatusNeverHidesAFaultAndNeverFails(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	others := []string{"Ready", "Available", "Synced", "Progressing", "Upgrading", "Shiny", "Failed", "_"}
	for range 500 {
		each := []string{"Degraded=True"}
		for _, i := range random.Perm(len(others))[:random.IntN(len(others))] {
			each = append(each, others[i]+"="+[]string{"True", "False", "Unknown"}[random.IntN(3)])
		}
		random.Shuffle(len(each), func(i, j int) { each[i], each[j] = each[j], each[i] })
		if h := Of(object(t, "example.com/v1", "Widget", "status: {phase: Running, "+having(each...)+"}"), true); h.State != report.StateProgressing {
			t.Fatalf("%v is %s", each, describe(h))
		}
	}
}
