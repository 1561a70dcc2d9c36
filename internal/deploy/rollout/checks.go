package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-fed/kubectl-fed/internal/deploy/check"
	"github.com/kubectl-fed/kubectl-fed/internal/fleet"
	"github.com/kubectl-fed/kubectl-fed/internal/parallel"
	"github.com/kubectl-fed/kubectl-fed/internal/plan/gate"
)

// RefuseCommands fails if a run on some clusters could come to a check that is a command.
func RefuseCommands(rollout *fleet.Rollout, clusters []string) error {
	if rollout == nil {
		return nil
	}
	for _, wave := range rollout.Waves {
		for _, name := range clusters {
			for _, c := range wave.Checks[name] {
				if c.Command != nil {
					return fmt.Errorf("%s: check %q of wave %s runs %q on this machine\n  if you trust the files, pass --enable-exec",
						c.Origin, c.Name, wave.Name, c.Command.Args[0])
				}
			}
		}
	}
	return nil
}

// checks are those of one cluster.
type checks struct {
	trials []*gate.Trial
	// failure says which has failed too often, or is "".
	failure string
}

// Check runs the cluster's checks that are due, and reports whether all have passed
// since the end of the soak. One that has failed too often becomes its Problem.
func (m *member) Check(ctx context.Context, soakEnd time.Time) (passed bool) {
	if m.checks.trials == nil {
		for _, c := range m.wave.Checks[m.Name] {
			m.checks.trials = append(m.checks.trials, &gate.Trial{Check: c})
		}
	}
	began := time.Now()
	due := where(m.checks.trials, func(t *gate.Trial) bool { return t.Due(began, soakEnd) })
	faults := make([]string, len(due))
	parallel.Each(due, max(1, len(due)), func(i int, t *gate.Trial) { faults[i] = m.runCheck(ctx, t) })
	if ctx.Err() != nil {
		return false
	}
	for i, t := range due {
		if failure := t.Add(began, time.Now(), faults[i]); failure != "" {
			m.checks.failure = lines(m.checks.failure, failure)
			m.notReadyReason = m.checks.failure
		} else if faults[i] != "" && m.run.OnEvent != nil {
			m.run.OnEvent(fmt.Sprintf("wave %s: check %q failed on %s, within its failureLimit: %s", m.wave.Name, t.Name, m.Name, faults[i]))
		}
	}
	return !slices.ContainsFunc(m.checks.trials, func(t *gate.Trial) bool { return !t.Passed(soakEnd) })
}

func (m *member) runCheck(ctx context.Context, t *gate.Trial) (fault string) {
	if t.Command != nil && !m.run.EnableExec {
		return "it is a command, and needs --enable-exec"
	}
	return check.Run(ctx, t.Check, check.Subject{
		Cluster: m.Name, Namespace: m.Federation.Namespace, Wave: m.wave.Name, Revision: m.Revision, Kubeconfig: m.run.Kubeconfig,
	})
}
