package secret

import (
	"encoding/base64"
	"reflect"
	"strings"
	"testing"
)

func TestValuesInsideBase64AreHidden(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	redactor := NewRedactor([]string{"hunter2"})
	for offset := range 60 {
		encoded := encode(strings.Repeat("x", offset) + "hunter2" + strings.Repeat("y", 60))
		for _, text := range []string{encoded, encode(encoded), encoded[:70] + "\n" + encoded[70:]} {
			if got := redactor.Text("Basic " + text); got != "Basic ***" {
				t.Errorf("%q became %q", text, got)
			}
		}
	}
	if other := encode("nothing secret in here"); redactor.Text(other) != other {
		t.Error("other base64 was hidden")
	}
}

func TestVersionsHideFormerValues(t *testing.T) {
	before, after := NewRedactor([]string{"new-password", "5432"}).Versions(
		map[string]any{"password": "old-password", "gone": "old-token", "port": int64(5432), "image": "v1"},
		map[string]any{"password": "new-password", "port": int64(5432), "image": "v2"})
	want := []map[string]any{
		{"password": "*** (before)", "gone": "*** (before)", "port": "***", "image": "v1"},
		{"password": "*** (after)", "port": "***", "image": "v2"},
	}
	if got := []map[string]any{before, after}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAValueThatIsCutOffIsHidden(t *testing.T) {
	if got := NewRedactor([]string{"correct horse battery"}).Text(`was "correct horse b…, is "other…`); got != `was "***…, is "other…` {
		t.Errorf("got %s", got)
	}
}
