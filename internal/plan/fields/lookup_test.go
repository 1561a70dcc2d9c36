package fields

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestReordered(t *testing.T) {
	managers, err := ManagersOf(&unstructured.Unstructured{Object: parse(t, livePod)})
	if err != nil {
		t.Fatal(err)
	}
	ours, _ := managers.Applied("us")
	pod := func(env string) map[string]any {
		var items []string
		for name := range strings.FieldsSeq(env) {
			items = append(items, "{name: "+name+"}")
		}
		return parse(t, "spec: {containers: [{name: main, ports: [{containerPort: 80}], env: ["+strings.Join(items, ", ")+"]}]}")
	}
	for env, want := range map[string]bool{"A B": false, "B A": true, "THEIRS A B": false, "B THEIRS A": true, "B": false} {
		if got := Reordered(ours.Set, pod("A B THEIRS"), pod(env)); got != want {
			t.Errorf("from A B THEIRS to %s: got %t, want %t", env, got, want)
		}
	}
}

func TestOnlyExtractAddsADefaultedKey(t *testing.T) {
	live := &unstructured.Unstructured{Object: parse(t, livePod)}
	managers, err := ManagersOf(live)
	if err != nil {
		t.Fatal(err)
	}
	ours, _ := managers.Applied("us")
	for want, content := range map[string]map[string]any{
		"ports:[map[containerPort:80 protocol:TCP]]": Extract(live.Object, ours.Set),
		"ports:[map[containerPort:80]]":              AsWritten(live.Object, ours.Set),
	} {
		if got := fmt.Sprint(content); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
}
