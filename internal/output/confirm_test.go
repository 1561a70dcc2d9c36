package output

import (
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func TestConfirm(t *testing.T) {
	for answer, want := range map[string]bool{"y\n": true, " YES\r\n": true, "y": true, "\ny\n": false, "yep\n": false, "": false} {
		streams, in, out, errOut := genericiooptions.NewTestIOStreams()
		in.WriteString(answer)
		got, err := New(streams).Confirm("Delete?")
		if got != want || err != nil || out.Len() > 0 || errOut.String()[:14] != "Delete? [y/N] " {
			t.Errorf("%q gave %v and %v, and printed %q and %q", answer, got, err, out, errOut)
		}
	}
}
