package commands

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

func TestHelpFitsEightyColumns(t *testing.T) {
	calls := [][]string{{"--help"}}
	for _, command := range (&cli{}).rootCommand().Commands() {
		calls = append(calls, []string{command.Name(), "--help"})
	}
	for _, args := range calls {
		streams, _, out, _ := genericiooptions.NewTestIOStreams()
		if code := Main(args, streams, "test"); code != 0 || out.Len() == 0 {
			t.Errorf("%v exits with %d, and prints %d bytes", args, code, out.Len())
		}
		for line := range strings.SplitSeq(out.String(), "\n") {
			if len([]rune(line)) > 80 {
				t.Errorf("%v has a line that is too long: %s", args, line)
			}
		}
	}
}

func TestWrappedExamplesAreStillShell(t *testing.T) {
	got := wrapExamples("  # one two three four\n  kubectl fed apply --wait", 20)
	if want := "  # one two three\n  # four\n  kubectl fed \\\n    apply --wait\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// The walk over all flags in pipelinetest finds them in the help.
func TestTheHelpHidesOnlyConnectionFlags(t *testing.T) {
	for _, command := range (&cli{}).rootCommand().Commands() {
		if command.Hidden || command.HasSubCommands() {
			t.Errorf("the main help does not show all of %s", command.Name())
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Hidden && !slices.Contains(connectionFlagNames, flag.Name) {
				t.Errorf("%s hides --%s", command.Name(), flag.Name)
			}
		})
	}
}
