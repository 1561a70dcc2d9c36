package commands

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/kubectl-fed/kubectl-fed/internal/load"
)

// maxValueBytes keeps the variables, which the history repeats, a small part of the record.
const maxValueBytes = 4096

// varFlags are --set and --unset.
type varFlags struct {
	set, unset []string
	// stored has the clusters' values read by a command that is otherwise offline.
	stored bool
	// lenient, orDefaults and delivered are as in load.Vars.
	lenient, orDefaults bool
	delivered           func(cluster string) bool
}

func (v *varFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&v.set, "set", nil, "Set a variable of the Federation, as in tag=v2. Once applied, it stays. Can be repeated.")
	flags.StringArrayVar(&v.unset, "unset", nil, "Return a variable to its default. Can be repeated.")
	// These render nothing.
	if slices.Contains([]string{"get", "describe", "logs", "list", "clusters", "init", "import", "admission"}, command.Name()) {
		_, _ = flags.MarkHidden("set"), flags.MarkHidden("unset")
	}
}

// parse returns the flags' part of a request. As with any flag, the last --set of a name wins.
func (v *varFlags) parse() (load.Vars, error) {
	vars := load.Vars{Set: map[string]string{}, Unset: v.unset, Lenient: v.lenient, OrDefaults: v.orDefaults, Delivered: v.delivered}
	for _, pair := range v.set {
		name, value, ok := strings.Cut(pair, "=")
		switch {
		case !ok || name == "":
			return vars, fmt.Errorf("--set takes NAME=VALUE, not %q", pair)
		case slices.Contains(v.unset, name):
			return vars, fmt.Errorf("the variable %q is given to both --set and --unset", name)
		case !utf8.ValidString(value):
			return vars, fmt.Errorf("--set %q: the value is not UTF-8 text", name)
		case len(value) > maxValueBytes:
			return vars, fmt.Errorf("--set %q: a value has at most %d bytes; put a longer one into the files", name, maxValueBytes)
		}
		vars.Set[name] = value
	}
	return vars, nil
}

// warnOfUnstoredVars tells of a --set that a run on some objects uses, but cannot keep.
func (a *app) warnOfUnstoredVars(f *loaded) {
	if vars := f.flags.vars; f.partial && f.flags.online && !f.flags.readOnly && len(vars.set)+len(vars.unset) > 0 {
		a.printer.Warning("--set and --unset do not stay when only some objects are applied, so the next apply undoes them")
	}
}
