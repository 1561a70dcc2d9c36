package health

import (
	"strings"
	"testing"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
)

func TestAsDeclared(t *testing.T) {
	const failedWhen = "jsonpath={.status.parts[*]}=bad"
	for _, c := range []struct {
		annotation, status, want string
		serving                  int64
	}{
		{"", "phase: Up", "Ready", 3},
		{"", "phase: Running", "Progressing waiting for jsonpath={.status.phase}=Up", 0},
		{"", "phase: Up, parts: [good, bad], message: why", "Failed it meets failedWhen " + failedWhen + ": why", 0},
		{"", "parts: [bad], observedGeneration: 1", "Progressing " + unobserved, 0},
		{"condition=Shiny", "phase: Up", "Progressing waiting for condition=Shiny", 0},
		{"condition=Shiny", "parts: [bad]", "Failed it meets failedWhen " + failedWhen, 0},
		{"create", "parts: [bad]", "Ready", 3},
	} {
		wanted := &manifest.Object{Declared: manifest.Declaration{ReadyWhen: "jsonpath={.status.phase}=Up", FailedWhen: failedWhen}}
		wanted.SetAnnotations(map[string]string{manifest.ReadyWhenAnnotation: c.annotation})
		live := object(t, "example.com/v1", "Widget", "status: {"+c.status+"}")
		serving, perhapsMore := Serving(wanted, live, true, 3)
		if got := describe(AsDeclared(wanted, live, true)); got != c.want || serving != c.serving || perhapsMore != (serving == 0) {
			t.Errorf("%q on {%s} is %q with %d serving, want %q with %d", c.annotation, c.status, got, serving, c.want, c.serving)
		}
	}
}

func TestReadyPodsServeOnlyIfTheFilesAreSatisfied(t *testing.T) {
	live := object(t, "apps/v1", "Deployment", "spec: {replicas: 3}, status: {observedGeneration: 2, readyReplicas: 2}")
	for readyWhen, want := range map[string]int64{"": 2, "create": 2, "condition=Warm": 0} {
		got, perhapsMore := Serving(&manifest.Object{Declared: manifest.Declaration{ReadyWhen: readyWhen}}, live, false, 3)
		if got != want || perhapsMore != (want == 0) {
			t.Errorf("with %q, %d serve (perhaps more: %t), want %d", readyWhen, got, perhapsMore, want)
		}
	}
}

func TestAKindWithoutAStatusGetsTheLinesToAdd(t *testing.T) {
	for _, rest := range []string{"", "status: {observedGeneration: -1}"} {
		got := AsDeclared(&manifest.Object{}, object(t, "example.com/v1", "Widget", rest), true).Message
		if !strings.HasSuffix(got, "\n  kinds:\n  - {group: example.com, kind: Widget, readyWhen: create}") {
			t.Errorf("{%s} has the message %q", rest, got)
		}
	}
}

func TestIdleClaims(t *testing.T) {
	const pending = "spec: {storageClassName: ssd}, status: {phase: Pending}"
	for rest, want := range map[string]string{
		pending: "ssd",
		pending + ", metadata: {annotations: {" + selectedNodeAnnotation + ": a}}": "",
		pending + ", metadata: {annotations: {" + provisionerAnnotation + ": a}}":  "",
		"spec: {storageClassName: ssd, volumeName: v}, status: {phase: Pending}":   "",
		"spec: {storageClassName: ssd}, status: {phase: Bound}":                    "",
	} {
		if got := IdleClaimClass(object(t, "v1", "PersistentVolumeClaim", rest)); got != want {
			t.Errorf("{%s} is idle in class %q, want %q", rest, got, want)
		}
	}
	claim := object(t, "v1", "PersistentVolumeClaim", pending+`, metadata: {creationTimestamp: "2024-01-02T00:00:00Z"}`)
	created := claim.GetCreationTimestamp().Time
	for want, got := range map[string]Health{
		"Ready not bound until":                          OfIdleClaim(claim, object(t, "storage.k8s.io/v1", "StorageClass", "volumeBindingMode: WaitForFirstConsumer")),
		"Progressing not bound: waiting for a volume":    OfIdleClaim(claim, object(t, "storage.k8s.io/v1", "StorageClass", "volumeBindingMode: Immediate")),
		"Progressing not bound: storage class ssd does":  OfIdleClaim(claim, nil),
		"Progressing not bound: storage class ssd waits": OfIdleClaimAlone(claim, created.Add(time.Second)),
		"Ready not bound: taken to wait":                 OfIdleClaimAlone(claim, created.Add(time.Minute)),
	} {
		if !strings.HasPrefix(describe(got), want) {
			t.Errorf("got %q, want %q", describe(got), want)
		}
	}
}
