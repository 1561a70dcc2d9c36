package commands

import (
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"
)

type versionInfo struct {
	GitVersion string `json:"gitVersion"`
	GoVersion  string `json:"goVersion"`
	Platform   string `json:"platform"`
}

// buildVersion returns the release's version, else the module's as go install saw it.
func buildVersion(stamped string) string {
	if stamped != "" {
		return "v" + strings.TrimPrefix(stamped, "v")
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "v0.0.0-dev"
}

func (c *cli) versionCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "version",
		Short: "Print the plugin's version",
		Example: templates.Examples(`
			# Print the version; 'kubectl fed clusters' shows the servers'
			kubectl fed version`),
		Args: cobra.NoArgs,
	}
	format := addOutputFlag(command)
	command.Flags().Bool("client", true, "Accepted as in kubectl. No cluster is contacted either way.")
	command.RunE = func(*cobra.Command, []string) error {
		if format.value == "" {
			c.printer.Line("kubectl fed " + c.version)
			return nil
		}
		info := versionInfo{GitVersion: c.version, GoVersion: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
		return c.printer.Data(format.value, map[string]versionInfo{"clientVersion": info})
	}
	return command
}
