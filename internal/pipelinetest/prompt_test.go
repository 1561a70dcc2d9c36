//go:build unix

package pipelinetest

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/creack/pty"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kubectl-fed/kubectl-fed/internal/commands"
)

// onQuestion is an output that acts when a question is written to it.
type onQuestion func()

func (act onQuestion) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("[y/N]")) {
		act()
	}
	return len(p), nil
}

// confirm is run on a terminal. A colleague acts while the question is shown, and then the user agrees.
func (w *world) confirm(wanted int, command string, meanwhile func()) {
	w.t.Helper()
	keyboard, terminal, err := pty.Open()
	must(w.t, err)
	defer func() { must(w.t, errors.Join(terminal.Close(), keyboard.Close())) }()
	_, err = keyboard.WriteString("y\n")
	must(w.t, err)
	var output transcript
	streams := genericiooptions.IOStreams{In: terminal, Out: &output, ErrOut: io.MultiWriter(&output, onQuestion(meanwhile))}
	code := commands.Main(w.arguments(command), streams, version)
	w.t.Logf("$ kubectl fed %s\n%s", command, &output)
	if code != wanted {
		w.t.Fatalf("%q exited with %d, want %d", command, code, wanted)
	}
	wantText(w.t, output.String(), "[y/N]")
}

func TestOnlyWhatThePromptShowedAsDeletedIsDeleted(t *testing.T) {
	for name, command := range map[string]string{"prune": "apply --prune", "delete": "delete"} {
		t.Run(name, func(t *testing.T) {
			w := deployed(t, shop, web("1"), banner)
			w.files(shop, web("1"))
			w.us.Patch(bannerKey, `{"metadata": {"annotations": {"kubectl-fed.dev/keep": "true"}}}`)
			w.confirm(0, command, func() {
				w.us.Patch(bannerKey, `{"metadata": {"annotations": {"kubectl-fed.dev/keep": null}}}`)
			})
			w.us.wantPresent(bannerKey)
			w.eu.wantAbsent(bannerKey)
		})
	}
}
