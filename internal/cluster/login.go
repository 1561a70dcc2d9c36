package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// logins runs exec credential plugins. client-go's own runner ignores
// deadlines, repeats a failed login for every request, and lets several plugins
// prompt at once.
type logins struct {
	options Options
	// prompt is held by a login that a person takes part in.
	prompt semaphore
	// proven are the cloud plugins that have logged in once. prompt guards it.
	proven sets.Set[string]
	// running keeps a large fleet from starting all its plugins at once.
	running semaphore

	mu    sync.Mutex
	known map[string]*login
}

func newLogins(options Options) *logins {
	return &logins{
		options: options,
		prompt:  make(semaphore, 1),
		running: make(semaphore, max(16, 4*runtime.NumCPU())),
		proven:  sets.New[string](),
		known:   map[string]*login{},
	}
}

// login is one plugin invocation, shared by all contexts that ask for the same.
type login struct {
	*logins
	plugin *clientcmdapi.ExecConfig
	spec   authv1.ExecCredentialSpec

	turn    semaphore
	current *authv1.ExecCredentialStatus
	renewed time.Time
	failure error
	failed  time.Time
}

// takeOver logs in with the config's plugin, if it has one, and takes the
// plugin out of the config.
func (l *logins) takeOver(ctx context.Context, config *rest.Config) (*login, error) {
	plugin := config.ExecProvider
	// As in kubectl, a token or certificate in the kubeconfig wins.
	static := config.BearerToken != "" || config.BearerTokenFile != "" || config.Username != "" ||
		config.CertFile != "" || len(config.CertData) > 0
	if plugin == nil || static {
		config.ExecProvider = nil
		return nil, nil
	}
	found, err := l.find(config)
	if err != nil {
		return nil, err
	}
	credential, err := found.credential(ctx, "")
	if err != nil {
		return nil, err
	}
	config.ExecProvider = nil
	config.CertData, config.KeyData = []byte(credential.ClientCertificateData), []byte(credential.ClientKeyData)
	return found, nil
}

func (l *logins) find(config *rest.Config) (*login, error) {
	plugin := config.ExecProvider
	spec := authv1.ExecCredentialSpec{
		Interactive: l.options.Terminal != nil && plugin.InteractiveMode != clientcmdapi.NeverExecInteractiveMode,
	}
	if plugin.InteractiveMode == clientcmdapi.AlwaysExecInteractiveMode && !spec.Interactive {
		return nil, fmt.Errorf("login failed: %s needs a terminal on standard input", plugin.Command)
	}
	if plugin.ProvideClusterInfo {
		info, err := rest.ConfigToExecCluster(config)
		if err != nil {
			return nil, err
		}
		spec.Cluster = &authv1.Cluster{}
		if err := authv1.Convert_clientauthentication_Cluster_To_v1_Cluster(info, spec.Cluster, nil); err != nil {
			return nil, err
		}
	}
	encodedSpec, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%q %q %q %q %s", plugin.APIVersion, plugin.Command, plugin.Args, plugin.Env, encodedSpec)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.known[key] == nil {
		l.known[key] = &login{logins: l, plugin: plugin, spec: spec, turn: make(semaphore, 1)}
	}
	return l.known[key], nil
}

// credential returns a current credential. It runs the plugin again if the last
// one has expired or is the token that the server refused, but not after a failure.
func (l *login) credential(ctx context.Context, refused string) (authv1.ExecCredentialStatus, error) {
	if err := l.turn.acquire(ctx); err != nil {
		return authv1.ExecCredentialStatus{}, err
	}
	defer l.turn.release()
	if l.failure != nil && l.options.RetryLogins > 0 && time.Since(l.failed) > l.options.RetryLogins {
		l.failure = nil
	}
	// Without this pause, a cluster that accepts no token would cause a login per request.
	mayRenew := time.Since(l.renewed) > 5*time.Second
	if l.failure == nil && (l.current == nil || mayRenew && l.spent(refused)) {
		renewal := l.current != nil
		credential, err := l.run(ctx)
		if ctx.Err() != nil {
			return authv1.ExecCredentialStatus{}, context.Cause(ctx)
		}
		if l.current = credential; err != nil {
			l.failure, l.failed = fmt.Errorf("login failed: %s: %w", l.plugin.Command, err), time.Now()
		} else if renewal {
			l.renewed = time.Now()
		}
	}
	if l.failure != nil {
		return authv1.ExecCredentialStatus{}, l.failure
	}
	return *l.current, nil
}

func (l *login) spent(refused string) bool {
	expiry := l.current.ExpirationTimestamp
	return refused != "" && refused == l.current.Token || expiry != nil && time.Now().After(expiry.Time)
}
