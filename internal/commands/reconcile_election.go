package commands

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/kubectl-fed/kubectl-fed/internal/deploy/reconcile"
)

// podNamespaceFile is where a pod finds its own namespace.
const podNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

// electionFlags say where several reconcilers share a Lease.
type electionFlags struct {
	on                       bool
	context, namespace, name string
}

func (e *electionFlags) add(command *cobra.Command) {
	set := command.Flags()
	set.BoolVar(&e.on, "leader-elect", false, "Share a Lease with other reconcilers, and write only while holding it.")
	set.StringVar(&e.context, "leader-elect-context", "",
		"Kubeconfig context of the Lease's cluster. (default: the one that this pod runs in)")
	set.StringVar(&e.namespace, "leader-elect-namespace", "", "Namespace of the Lease. (default: the pod's, or the context's)")
	set.StringVar(&e.name, "leader-elect-name", "", "Name of the Lease. (default kubectl-fed.APP, or kubectl-fed with --apps)")
}

func (e *electionFlags) validate(command *cobra.Command) error {
	for _, name := range []string{"leader-elect-context", "leader-elect-namespace", "leader-elect-name"} {
		if command.Flags().Changed(name) && !e.on {
			return fmt.Errorf("--%s needs --leader-elect", name)
		}
	}
	return nil
}

func (c *cli) election(flags *reconcileFlags, federation string) (reconcile.Election, error) {
	chosen := flags.election
	host, _ := os.Hostname()
	e := reconcile.Election{
		Name:     cmp.Or(chosen.name, strings.TrimSuffix("kubectl-fed."+federation, ".")),
		Identity: host + "_" + rand.Text()[:8],
	}
	var namespace string
	var err error
	if chosen.context == "" {
		if e.Cluster, err = rest.InClusterConfig(); err != nil {
			return e, errors.New("--leader-elect finds no cluster that this process runs in\n  name the Lease's cluster with --leader-elect-context")
		}
		own, _ := os.ReadFile(podNamespaceFile) // InClusterConfig has read its neighbours.
		namespace = strings.TrimSpace(string(own))
	} else {
		kubeconfig, err := c.loadKubeconfig(flags.fleetFlags)
		if err != nil {
			return e, err
		}
		if _, err := kubeconfig.Server(chosen.context); err != nil {
			return e, fmt.Errorf("--leader-elect-context: %w", err)
		}
		if e.Cluster, err = kubeconfig.RESTConfig(chosen.context); err != nil {
			return e, err
		}
		namespace = kubeconfig.Namespace(chosen.context)
	}
	e.Namespace = cmp.Or(chosen.namespace, namespace, "default")
	return e, nil
}
