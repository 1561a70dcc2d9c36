package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// opensBrowser reports whether the plugin is known to wait for a person without a
// word. Such logins need no terminal, but collide on the port of their callback.
func (l *login) opensBrowser() bool {
	browser := func(word string) bool { return strings.Contains(word, "kubelogin") || strings.Contains(word, "oidc") }
	return browser(filepath.Base(l.plugin.Command)) || slices.ContainsFunc(l.plugin.Args, browser)
}

// cloudPlugins may prompt once for a session, such as for a second factor, and then never again.
var cloudPlugins = sets.New("aws", "aws-iam-authenticator", "gke-gcloud-auth-plugin", "doctl", "oci")

// takeTurn waits until the plugin may run, and reports whether it has the terminal.
func (l *login) takeTurn(ctx context.Context) (person bool, done func(succeeded bool), _ error) {
	if l.spec.Interactive || l.opensBrowser() {
		if err := l.prompt.acquire(ctx); err != nil {
			return false, nil, err
		}
		if !l.proven.Has(l.plugin.Command) {
			return true, func(succeeded bool) {
				if succeeded && cloudPlugins.Has(strings.TrimSuffix(filepath.Base(l.plugin.Command), ".exe")) {
					l.proven.Insert(l.plugin.Command)
				}
				l.prompt.release()
			}, nil
		}
		l.prompt.release()
	}
	return false, func(bool) { l.running.release() }, l.running.acquire(ctx)
}

// speech notes whether a plugin has said anything, as one that prompts does.
type speech struct {
	io.Writer
	heard atomic.Bool
}

func (s *speech) Write(text []byte) (int, error) {
	s.heard.Store(true)
	return s.Writer.Write(text)
}

func (l *login) run(ctx context.Context) (credential *authv1.ExecCredentialStatus, err error) {
	person, done, err := l.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { done(err == nil) }()
	timeout, stderr := l.options.Timeout, &speech{Writer: l.options.Stderr}
	if person {
		timeout = l.options.PromptTimeout
		defer l.options.OnPrompt()()
	}
	ctx, cancel := withTimeout(ctx, timeout)
	defer cancel()
	// A plugin that has asked nothing is not waiting for a person, and holds up the queue.
	if person && timeout > l.options.Timeout && !l.opensBrowser() && l.plugin.InteractiveMode != clientcmdapi.AlwaysExecInteractiveMode {
		defer time.AfterFunc(l.options.Timeout, func() {
			if !stderr.heard.Load() {
				cancel()
			}
		}).Stop()
	}
	start := time.Now()

	kind := metav1.TypeMeta{APIVersion: l.plugin.APIVersion, Kind: "ExecCredential"}
	info, err := json.Marshal(authv1.ExecCredential{TypeMeta: kind, Spec: l.spec})
	if err != nil {
		return nil, err
	}
	var stdout bytes.Buffer
	command := exec.CommandContext(ctx, l.plugin.Command, l.plugin.Args...)
	command.Env = os.Environ()
	for _, variable := range l.plugin.Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	command.Env = append(command.Env, "KUBERNETES_EXEC_INFO="+string(info))
	// Stderr is a pipe, so a child that is left behind cannot hold our own output open.
	command.Stdout, command.Stderr = &stdout, stderr
	if person && l.spec.Interactive {
		command.Stdin = l.options.Terminal
	}
	command.WaitDelay = 200 * time.Millisecond

	switch err := command.Run(); {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("no answer within %s; run it by hand, or raise --request-timeout", time.Since(start).Truncate(time.Second))
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, os.ErrNotExist):
		return nil, errors.New(strings.TrimSpace("it is not installed\n" + l.plugin.InstallHint))
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return nil, err
	}
	var answer authv1.ExecCredential
	// The decoder's error is left out because it may quote the credential.
	if json.Unmarshal(stdout.Bytes(), &answer) != nil || answer.TypeMeta != kind ||
		answer.Status == nil || answer.Status.Token == "" && answer.Status.ClientCertificateData == "" {
		return nil, fmt.Errorf("it printed no ExecCredential of version %s with a token or certificate", kind.APIVersion)
	}
	return answer.Status, nil
}
