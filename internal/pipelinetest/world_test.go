package pipelinetest

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubectl-fed/kubectl-fed/internal/commands"
	"github.com/kubectl-fed/kubectl-fed/internal/testfleet/standin"
)

const (
	version         = "0.0.0-test"
	planKeyVariable = "KUBECTL_FED_PLAN_KEY"
	// pluginVariable makes the test binary act as the plugin, for a command that only a signal ends.
	pluginVariable = "PIPELINETEST_BE_PLUGIN"
)

func TestMain(m *testing.M) {
	if os.Getenv(pluginVariable) != "" {
		streams := genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}
		os.Exit(commands.Main(os.Args[1:], streams, version))
	}
	os.Exit(m.Run())
}

// world is a working directory and three clusters, each with an empty namespace shop.
type world struct {
	t          *testing.T
	ap, us, eu *cluster
	all        []*cluster
	kubeconfig string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	dir := t.TempDir()
	w := &world{t: t, kubeconfig: filepath.Join(dir, "kubeconfig")}
	t.Chdir(dir)
	t.Setenv("KUBECONFIG", w.kubeconfig)
	t.Setenv("KUBECTL_KUBERC", "false")
	t.Setenv(planKeyVariable, "")
	w.ap = w.start("ap")
	w.us = w.start("us")
	w.eu = w.start("eu")
	w.connect(w.ap, w.us, w.eu)
	return w
}

// deployed returns a world whose clusters run these files.
func deployed(t *testing.T, documents ...string) *world {
	t.Helper()
	w := newWorld(t)
	w.files(documents...)
	w.run(0, "apply")
	return w
}

func (w *world) start(name string) *cluster {
	c := &cluster{Server: standin.Start(w.t), t: w.t, name: name}
	c.Create(namespaceKey("shop"), &corev1.Namespace{})
	w.all = append(w.all, c)
	return c
}

// connect writes a kubeconfig whose contexts ap, us and eu lead to these clusters.
func (w *world) connect(ap, us, eu *cluster) {
	w.t.Helper()
	config := clientcmdapi.NewConfig()
	for name, c := range map[string]*cluster{"ap": ap, "us": us, "eu": eu} {
		config.Clusters[name] = &clientcmdapi.Cluster{Server: c.URL}
		config.Contexts[name] = &clientcmdapi.Context{Cluster: name}
	}
	must(w.t, clientcmd.WriteToFile(*config, w.kubeconfig))
}

// files writes fed.yaml: these documents and the three Clusters.
func (w *world) files(documents ...string) {
	w.t.Helper()
	w.write("fed.yaml", append(documents, plainClusters)...)
}

func (w *world) write(path string, documents ...string) {
	w.t.Helper()
	must(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(w.t, os.WriteFile(path, []byte(join(documents...)), 0o600))
}

// run runs a command, requires its exit code, and returns its output. The clusters' logs then hold only its requests.
func (w *world) run(wanted int, command string) string {
	w.t.Helper()
	for _, c := range w.all {
		c.ForgetRequests()
	}
	var output transcript
	streams := genericiooptions.IOStreams{In: strings.NewReader(""), Out: &output, ErrOut: &output}
	code := commands.Main(w.arguments(command), streams, version)
	w.t.Logf("$ kubectl fed %s\n%s", command, &output)
	if code != wanted {
		w.t.Fatalf("%q exited with %d, want %d", command, code, wanted)
	}
	return output.String()
}

func (w *world) arguments(command string) []string {
	return append(strings.Fields(command), "--kubeconfig", w.kubeconfig)
}

func (w *world) wantNoWrites() {
	w.t.Helper()
	for _, c := range w.all {
		c.wantNoWrites()
	}
}

// wantTags checks the tag of web's image on each cluster. It is "" where there is no web.
func (w *world) wantTags(ap, us, eu string) {
	w.t.Helper()
	w.ap.wantTag(ap)
	w.us.wantTag(us)
	w.eu.wantTag(eu)
}

// transcript takes standard output and standard error at once.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
