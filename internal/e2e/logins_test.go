package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/kubectl-fed/kubectl-fed/internal/testfleet"
)

// unattended starts the plugin with no terminal, even if the tests have one.
func (u *user) unattended(args ...string) *process {
	u.t.Helper()
	p := u.plugin(args...)
	p.cmd.SysProcAttr = ownSession(false)
	return p.start()
}

// attended starts the plugin at a terminal, with its input or, if that is not nil, another.
func (u *user) attended(stdin io.Reader, args ...string) (*process, *os.File) {
	u.t.Helper()
	p := u.plugin(args...)
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = stdin, nil, nil
	terminal, err := pty.StartWithAttrs(p.cmd, &pty.Winsize{Rows: 50, Cols: 160}, ownSession(true))
	must(u.t, err)
	u.t.Cleanup(func() { _ = terminal.Close() })
	go func() { _, _ = io.Copy(&p.stdout, terminal) }()
	return p, terminal
}

func TestAClientCertificateRotatesDuringASoak(t *testing.T) {
	for name, announced := range map[string]bool{"when it expires": true, "when it is refused": false} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			for _, name := range []string{"first", "second"} {
				certificate, key, err := cert.GenerateSelfSignedCertKey(name, nil, nil)
				must(t, err)
				u.write(name, fmt.Sprintf("apiVersion: client.authentication.k8s.io/v1\nkind: ExecCredential\nstatus:\n  clientCertificateData: %q\n  clientKeyData: %q", certificate, key))
			}
			// The first certificate is good for this long after its first use, or a little less by what the plugin says.
			const lifetime = 3 * time.Second
			var firstUse atomic.Pointer[time.Time]
			var refusals atomic.Int64
			account := u.accounts["us"].Config
			gateway := testfleet.NewGateway(func(r *http.Request) *rest.Config {
				firstUse.CompareAndSwap(nil, new(time.Now()))
				shown := r.TLS.PeerCertificates
				if len(shown) == 0 || shown[0].DNSNames[0] == "first" && time.Since(*firstUse.Load()) > lifetime {
					refusals.Add(1)
					return nil
				}
				return account
			})
			t.Cleanup(gateway.Close)
			expiry := "null"
			if announced {
				expiry = "$(date -u -d '1 second' +%FT%TZ)"
			}
			u.loginWith("us", "pinniped", `if [ -e log ]; then cat second; else cat first; echo "  expirationTimestamp: `+expiry+`"; fi; echo run >> log; exit`)
			gateway.Config.ExecProvider = u.contexts["us"].Config.ExecProvider
			u.setContext("us", gateway.Config)
			u.files(inWaves(canaryWave("soak: 4s")), webRelease("1", ""))

			u.json(0, "apply", "--until-wave", "canary").has("us", "deployment/web", "created", "Ready")
			want(t, "the logins", u.read("log"), "run\nrun\n")
			want(t, "whether a request was refused", refusals.Load() > 0, !announced)
		})
	}
}

const askForCode = `stty -echo < /dev/tty; printf 'MFA code: ' > /dev/tty; read code < /dev/tty; stty echo < /dev/tty; [ "$code" = 123456 ] || exit 1`

func TestAPersonMayTakeLongerThanTheTimeoutToTypeACode(t *testing.T) {
	for name, stdin := range map[string]io.Reader{"input from the terminal": nil, "input from a pipe": strings.NewReader("")} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.files(app("us", "eu"))
			// One code serves both clusters, as with a session that the plugin keeps.
			for _, cluster := range []string{"us", "eu"} {
				u.loginWith(cluster, "aws", "if [ ! -e session ]; then "+askForCode+"; touch session; fi")
			}
			p, terminal := u.attended(stdin, "apply", "--request-timeout", "3s")
			p.logs("MFA code:", 1)
			time.Sleep(3500 * time.Millisecond)
			_, err := io.WriteString(terminal, "123456\n")
			must(t, err)
			p.wantExit(0).omits("123456")
			want(t, "the prompts", strings.Count(p.printed(), "MFA code:"), 1)
		})
	}
}

func TestAKilledLoginLeavesTheTerminalAsItWas(t *testing.T) {
	u := newUser(t)
	u.files(app("us"))
	u.loginWith("us", "aws", "nohup sleep 120 >/dev/null 2>&1 & echo $! > child; until [ -e go ]; do sleep 0.1; done; "+askForCode)
	p, terminal := u.attended(nil, "apply")
	settings := func() term.State {
		state, err := term.GetState(int(terminal.Fd()))
		must(t, err)
		return *state
	}
	before := settings()
	u.write("go")
	p.logs("MFA code:", 1)
	want(t, "whether the prompt has changed the settings", settings() != before, true)
	must(t, p.cmd.Process.Signal(syscall.SIGTERM))
	p.wantExit(130)
	want(t, "the terminal's settings", settings(), before)
	u.awaitEnd("child")
}

func TestAHungLoginsChildrenEndWithIt(t *testing.T) {
	u := newUser(t)
	u.files(app("us"))
	u.loginWith("us", "hung", "sleep 120 & echo $! > child; wait")
	u.unattended("apply", "--request-timeout", "2s").wantExit(1).says("no answer within 2s")
	u.awaitEnd("child")
}

// awaitEnd waits for the end of the process whose ID is in a file.
func (u *user) awaitEnd(file string) {
	u.t.Helper()
	eventually(u.t, "the process has ended", func() bool {
		// That of a zombie is empty.
		commandLine, _ := os.ReadFile("/proc/" + strings.TrimSpace(u.read(file)) + "/cmdline")
		return len(commandLine) == 0
	})
}

func TestAPluginsAnswerIsReadAsKubectlReadsIt(t *testing.T) {
	u := newUser(t)
	u.files(app("us"))
	const header = "apiVersion: client.authentication.k8s.io/v1\nkind: ExecCredential\n"
	for answer, code := range map[string]int{
		header + "status:\n  token: $1":                                       0,
		header + "status:\r\n  token: $1\r\n  unknown: true":                  0,
		header + "status:\n  token: $1\n  clientKeyData: alone":               1,
		strings.Replace(header, "/v1", "/v1beta1", 1) + "status: {token: $1}": 1,
		"$1": 1,
	} {
		u.loginWith("us", "plugin", "cat <<END\n"+answer+"\nEND\nexit")
		u.command(u.tool("kubectl"), "--context", "us", "get", "--raw", "/api").start().wantExit(code)
		u.fed(code, "clusters").omits(u.accounts["us"].Config.BearerToken)
	}
}

func TestKubercSaysWhichPluginsMayRun(t *testing.T) {
	u := newUser(t)
	u.files(app("us", "eu"))
	u.loginWith("us", "plugin", "echo run >> log")
	u.write("log")
	const header = "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\ndefaults: [{command: apply, options: [{name: server-side, default: 'true'}]}]\n"
	u.write(".home/.kube/kuberc", header+"credentialPluginPolicy: DenyAll")
	u.write("others", header+"credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{command: sh}]")
	u.write("listed", header+"credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{command: "+u.dir+"/plugin}]")
	u.write("misspelt", header+"credentialPluginPolicy: Deny")

	u.json(1, "apply").says("not allowed by your kuberc", "DenyAll").has("eu", "namespace/$NS", "created")
	u.fed(1, "clusters", "--kuberc", "others").says("not allowed by your kuberc")
	u.fed(2, "clusters", "--kuberc", "misspelt").says("kuberc", `"Deny"`)
	u.fed(2, "clusters", "--kuberc", "absent").says("kuberc", "absent")
	want(t, "the plugin's runs", u.read("log"), "\n")
	u.fed(0, "clusters", "--kuberc", "listed")
	for _, variable := range []string{"KUBERC=listed", "KUBERC=off", "KUBECTL_KUBERC=false"} {
		p := u.plugin("clusters")
		p.cmd.Env = append(p.cmd.Env, variable)
		p.start().wantExit(0)
	}
}

func TestImpersonationReachesTheServer(t *testing.T) {
	u := newUser(t)
	u.files(app("us"))
	var seen atomic.Value
	u.proxy("us", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		seen.Store(fmt.Sprint(r.Header["Impersonate-User"], r.Header["Impersonate-Uid"], r.Header["Impersonate-Extra-Scope"]))
		next.ServeHTTP(w, r)
	})
	u.fed(0, "clusters", "--as", "jane", "--as-uid", "42", "--as-user-extra", "scope=a", "--as-user-extra", "scope=b=c")
	want(t, "the headers", seen.Load(), "[jane] [42] [a b=c]")
	u.fed(2, "clusters", "--as", "jane", "--as-user-extra", "scope").says("KEY=VALUE")
}

func TestAClusterWithoutAContextHidesNoOther(t *testing.T) {
	u := newUser(t)
	delete(u.contexts, "ap")
	u.actAs("us", u.accounts["us"])
	u.files(inWaves(canaryWave("")), webRelease("1", ""), webSchedule(3, ""))
	const missing = `no context "ap"`
	u.wantNoWrite(func() {
		u.fed(2, "apply").says(missing)
		u.fed(2, "apply", "--until-wave", "rest").says(missing)
		u.fed(2, "delete", "--yes").says(missing)
	})
	u.json(0, "apply", "--until-wave", "canary", "--preflight").has("us", "deployment/web", "created").has("ap", "deployment/web", "skipped")
	u.fed(0, "diff", "--until-wave", "canary")

	u.json(2, "status").has("us", "deployment/web", "Ready").has("ap", "deployment/web", "Unknown").says(missing)
	u.json(2, "status", "--wait").has("us", "deployment/web", "Ready")
	u.fed(2, "get", "deployments").says("us web 1/1", missing)
	u.fed(2, "clusters").says("v1.", missing)
	u.fed(2, "owners", "deployment/web").says("deployment/web on us", missing)
	u.json(2, "diff").has("eu", "deployment/web", "created").says(missing)
	u.fed(0, "status", "--clusters", "us")
}
