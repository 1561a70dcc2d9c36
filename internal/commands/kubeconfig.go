package commands

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/plugin/pkg/client/auth/exec"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/kubectl/pkg/kuberc"
	"k8s.io/kubectl/pkg/util/term"

	"github.com/kubectl-fed/kubectl-fed/internal/cluster"
	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/report"
)

func (c *cli) loadKubeconfig(flags *fleetFlags) (*cluster.Kubeconfig, error) {
	timeout, err := clientcmd.ParseTimeout(*flags.kube.Timeout)
	if err != nil || timeout < 0 {
		return nil, fmt.Errorf("--request-timeout must be a duration such as 30s, not %q", *flags.kube.Timeout)
	}
	options := cluster.Options{
		UserAgent: "kubectl-fed/" + c.version, Timeout: timeout, BrowserTimeout: cluster.PromptTimeout,
		Terminal: c.terminal(), Stderr: c.streams.ErrOut,
		OnPrompt: func() func() { return c.progress.Suspend() },
	}
	if options.PluginPolicy, err = c.pluginPolicy(flags.kuberc); err != nil {
		return nil, err
	}
	if flags.command.Flags().Changed("request-timeout") {
		options.BrowserTimeout = timeout
	}
	if flags.lasting {
		options.RetryLogins = time.Minute
	}
	return cluster.Load(flags.kube, options)
}

// pluginPolicy reads from kuberc which credential plugins may run. The file's
// aliases and defaults are for kubectl's own commands.
func (c *cli) pluginPolicy(path string) (policy clientcmdapi.PluginPolicy, _ error) {
	if strings.EqualFold(os.Getenv("KUBECTL_KUBERC"), "false") {
		return policy, nil
	}
	var warning strings.Builder
	preferences, err := kuberc.DefaultGetPreferences(path, &warning)
	if warning.Len() > 0 {
		c.printer.Warning(warning.String())
	}
	if preferences == nil {
		return policy, err
	}
	policy.PolicyType = clientcmdapi.PolicyType(preferences.CredentialPluginPolicy)
	for _, entry := range preferences.CredentialPluginAllowlist {
		policy.Allowlist = append(policy.Allowlist, clientcmdapi.AllowlistEntry(entry))
	}
	if err := exec.ValidatePluginPolicy(policy); err != nil {
		return policy, fmt.Errorf("kuberc: %w", err)
	}
	return policy, nil
}

// terminal returns standard input if a person can type on it, else nil.
func (c *cli) terminal() io.Reader {
	if (term.TTY{In: c.streams.In}).IsTerminalIn() {
		return c.streams.In
	}
	return nil
}

// connector returns the way to the clusters. It reads the kubeconfig only when that is needed.
func (c *cli) connector(flags *fleetFlags) *workspace.Connector {
	return &workspace.Connector{
		Kubeconfig:  sync.OnceValues(func() (*cluster.Kubeconfig, error) { return c.loadKubeconfig(flags) }),
		Concurrency: flags.concurrency, Observer: observer{c},
	}
}

// observer prints what a command has to say before its result.
type observer struct{ *cli }

func (o observer) Warning(text string)             { o.printer.Warning(text) }
func (o observer) Note(text string)                { o.printer.Note(text) }
func (o observer) Progress(update report.Progress) { o.progress.Update(update) }

func (o observer) MissingContexts(err error) {
	o.lacksContext = true
	o.printer.Error(err)
}
