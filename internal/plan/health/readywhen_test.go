package health

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func TestCriterionJudges(t *testing.T) {
	const synced = "conditions: [{type: Synced, status: 'True'}, {type: Busy, status: 'False'}]"
	for _, test := range []struct {
		criterion, status string
		ready             bool
	}{
		{"create", "observedGeneration: 1", true},
		{"condition=Synced", synced, true},
		{"condition=synced=true", synced, true},
		{"condition=Busy", synced, false},
		{"condition=Busy=False", synced, true},
		{"condition=Other=False", synced, false},
		{"condition=Synced", "", false},
		{"condition=Synced", "observedGeneration: 1, " + synced, false},
		{"condition=Synced", "conditions: [{type: Synced, status: 'True', observedGeneration: 1}]", false},
		{"condition=Synced", "conditions: [{type: Synced, status: 'True', observedGeneration: 2}]", true},
		{"jsonpath={.status.phase}=Up", "phase: Up", true},
		{"jsonpath='{.status.phase}'=Up", "phase: Up", true},
		{"jsonpath={.status.phase}=Up", "phase: up", false},
		{"jsonpath={.status.phase}=Up", "phase: Up, observedGeneration: 1", false},
		{"jsonpath={.status.count}=3", "count: 3", true},
		{"jsonpath={.status.url}=a=b", "url: a=b", true},
		{"jsonpath={.status.url}", "url: a", true},
		{"jsonpath={.status.url}", "url: null", false},
		{"jsonpath={.status.url}", "", false},
		{"jsonpath={.status.items[0]}", "items: []", false},
		{`jsonpath={.status.conditions[?(@.type=="Synced")].status}=True`, synced, true},
		{"jsonpath={.status.conditions[*].status}=True", synced, false},
	} {
		var live unstructured.Unstructured
		if err := yaml.Unmarshal([]byte("{apiVersion: a.io/v1, kind: Widget, metadata: {generation: 2}, status: {"+test.status+"}}"), &live.Object); err != nil {
			t.Fatal(err)
		}
		criterion, err := ParseCriterion(test.criterion)
		if err != nil {
			t.Errorf("%s: %v", test.criterion, err)
		} else if got := criterion.Judge(&live); (got.State == report.StateReady) != test.ready {
			t.Errorf("%s on {%s} is %s (%s), want Ready to be %t", test.criterion, test.status, got.State, got.Message, test.ready)
		}
	}
}

func TestMalformedCriteriaAreRefused(t *testing.T) {
	for _, text := range []string{
		"", "Ready", "delete", "condition", "condition=", "condition==True", "condition=Ready=",
		"jsonpath=", "jsonpath={.a", "jsonpath={.a}=", "jsonpath={.a}Up", "jsonpath={.a[}", "jsonpath={}",
	} {
		if _, err := ParseCriterion(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzCriterion(f *testing.F) {
	for _, seed := range []string{
		"create", "condition=Synced=True", "jsonpath='{.status.n}'=3", "jsonpath={..type}", "jsonpath={.status.list[-1:]}", "jsonpath={.status.list[0:9:2]}",
		`jsonpath={.status.conditions[?(@.type=="Synced")].status}=True`, "jsonpath={.status.list[?(@>1)]}", "jsonpath={.status.none[*]}",
		"jsonpath={range .status.list[*]}", "jsonpath={end}", "jsonpath={.status.list[*].a}", "jsonpath={.status.list[?(@.a)]}", "jsonpath={.status.list[*][0]}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		criterion, err := ParseCriterion(text)
		if err != nil {
			return
		}
		var live unstructured.Unstructured
		if err := yaml.Unmarshal([]byte("{apiVersion: a.io/v1, kind: Widget, metadata: {generation: 2}, status: {observedGeneration: 2, 'n': 3, none: null,"+
			" list: [1, null, {a: b}, [2.5]], conditions: [{type: Synced, status: 'True'}]}}"), &live.Object); err != nil {
			t.Fatal(err)
		}
		if first, second := criterion.Judge(&live), criterion.Judge(&live); first.State != second.State {
			t.Errorf("%q judges one object %s and then %s", text, first.State, second.State)
		}
		if live.SetGeneration(3); text != "create" && criterion.Judge(&live).State == report.StateReady {
			t.Errorf("%q takes the status of an older generation", text)
		}
	})
}
