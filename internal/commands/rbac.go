package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fed/kubectl-fed/internal/load/workspace"
	"github.com/kubectl-fed/kubectl-fed/internal/manifest"
	"github.com/kubectl-fed/kubectl-fed/internal/render/rbac"
)

type rbacFlags struct {
	fleet                   *fleetFlags
	role, output            *choice
	users, groups, accounts []string
	logs                    bool
}

func (c *cli) rbacCommand() *cobra.Command {
	var flags rbacFlags
	command := &cobra.Command{
		Use:   "rbac",
		Short: "Print the least roles that the files need, and bindings",
		Long: long(`
			Print the least roles that the files need on the chosen clusters, and bindings to them.

			It works offline. An administrator applies the output, once the namespaces exist.`),
		Example: templates.Examples(`
			# Let CI deploy to one cluster
			kubectl fed rbac --clusters eu --service-account ci:deployer | kubectl --context eu apply -f -

			# Let a team see the status
			kubectl fed rbac --role viewer --group shop-team`),
		Args: noArgs("name files with -f"),
		RunE: func(command *cobra.Command, _ []string) error { return c.rbac(command.Context(), flags) },
	}
	flags.fleet, flags.output = addRenderFlags(command), addOutputFlag(command)
	hideConnectionFlags(command)
	flags.role = addChoice(command, "role", "", "A deployer can apply, prune and delete; a viewer can see status. (default deployer)",
		string(rbac.Deployer), string(rbac.Viewer))
	set := command.Flags()
	set.BoolVar(&flags.logs, "logs", false, "Also grant the pods, logs and events in the workloads' namespaces.")
	set.StringArrayVar(&flags.users, "user", nil, "User to bind. Can be repeated.")
	set.StringArrayVar(&flags.groups, "group", nil, "Group to bind. Can be repeated.")
	set.StringArrayVar(&flags.accounts, "service-account", nil, "Service account to bind, as NAMESPACE:NAME. Can be repeated.")
	return command
}

func (flags rbacFlags) subjects() (subjects []rbacv1.Subject, _ error) {
	for _, name := range flags.users {
		subjects = append(subjects, rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: name})
	}
	for _, name := range flags.groups {
		subjects = append(subjects, rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: name})
	}
	for _, account := range flags.accounts {
		namespace, name, _ := strings.Cut(strings.Replace(account, "/", ":", 1), ":")
		if namespace == "" || name == "" {
			return nil, fmt.Errorf("--service-account must be NAMESPACE:NAME, not %q", account)
		}
		subjects = append(subjects, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name})
	}
	if i := slices.IndexFunc(subjects, func(s rbacv1.Subject) bool { return s.Name == "" }); i >= 0 {
		return nil, fmt.Errorf("--%s has an empty value", strings.ToLower(subjects[i].Kind))
	}
	return subjects, nil
}

func (c *cli) rbac(ctx context.Context, flags rbacFlags) error {
	subjects, err := flags.subjects()
	if err != nil {
		return err
	}
	list, err := c.load(ctx, flags.fleet, workspace.ToGrant, nil)
	if err != nil {
		return err
	}
	role := cmp.Or(rbac.Role(flags.role.value), rbac.Deployer)
	var documents []*manifest.Object
	err = list.Each(func(app *workspace.App) error {
		objects, warnings, err := rbac.Objects(app.Name, app.History, app.Chosen, role, flags.logs, subjects)
		documents = append(documents, objects...)
		for _, warning := range warnings {
			c.printer.Warning(warning)
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.printer.Documents(flags.output.value, documents)
}
