package fields

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const service = "apiVersion: v1, kind: Service"

// owned returns a live object of whose spec "us" has applied some fields, and "them" has updated some.
func owned(t *testing.T, kind, spec, ours, theirs string) (*unstructured.Unstructured, Managers) {
	t.Helper()
	const entry = `{manager: %s, operation: %s, fieldsType: FieldsV1, fieldsV1: {"f:spec": {%s}}}`
	owners := fmt.Sprintf(entry+", "+entry, "us", "Apply", ours, "them", "Update", theirs)
	live := &unstructured.Unstructured{Object: parse(t, fmt.Sprintf("{%s, metadata: {managedFields: [%s]}, spec: {%s}}", kind, owners, spec))}
	managers, err := ManagersOf(live)
	if err != nil {
		t.Fatal(err)
	}
	return live, managers
}

func TestAFamilyPolicyReturnsToItsDefault(t *testing.T) {
	const (
		policy, selector = `"f:ipFamilyPolicy": {}`, `"f:selector": {}`
		dual, bare       = "ipFamilyPolicy: PreferDualStack", "clusterIP: None, ipFamilyPolicy: RequireDualStack"
		headless         = "clusterIP: None, selector: {a: b}"
	)
	for name, c := range map[string]struct{ live, ours, theirs, wanted, want string }{
		"dropped":                      {dual, policy, "", "", "SingleStack"},
		"still stated":                 {dual, policy, "", dual, "PreferDualStack"},
		"someone else's too":           {dual, policy, policy, "", ""},
		"never ours":                   {dual, "", "", "", ""},
		"the default already":          {"ipFamilyPolicy: SingleStack", policy, "", "", ""},
		"no addresses any more":        {dual, policy, "", "type: ExternalName", ""},
		"headless, gains a selector":   {bare, "", "", headless, "SingleStack"},
		"headless, loses its selector": {headless + ", ipFamilyPolicy: SingleStack", selector, "", "clusterIP: None", "RequireDualStack"},
		"headless, another's selector": {headless + ", ipFamilyPolicy: SingleStack", "", selector, "clusterIP: None", ""},
	} {
		live, managers := owned(t, service, c.live, c.ours, c.theirs)
		body := WithResets(parse(t, "{"+service+", spec: {"+c.wanted+"}}"), live, managers, "us")
		if got, _, _ := unstructured.NestedString(body, "spec", "ipFamilyPolicy"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestStaysHeadless(t *testing.T) {
	const address, none = `"f:clusterIP": {}`, "clusterIP: None"
	for name, c := range map[string]struct {
		kind, live, theirs, wanted string
		want                       bool
	}{
		"dropped":               {service, none, "", "", true},
		"blanked":               {service, none, "", "clusterIP: ''", true},
		"kept":                  {service, none, "", none, false},
		"kept as a list":        {service, none, "", "clusterIPs: [None]", false},
		"someone else's too":    {service, none, address, "", false},
		"it had an address":     {service, "clusterIP: 10.0.0.1", "", "", false},
		"no addresses any more": {service, none, "", "type: ExternalName", false},
		"a custom kind":         {"apiVersion: a.io/v1, kind: Service", none, "", "", false},
	} {
		live, managers := owned(t, c.kind, c.live, address, c.theirs)
		if got := StaysHeadless(parse(t, "{"+c.kind+", spec: {"+c.wanted+"}}"), live, managers, "us"); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
