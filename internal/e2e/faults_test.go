package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A fault is what a proxy does with a request in place of forwarding it.
type fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

func forward(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }

func reset(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

func hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// landed has the server carry a request out before the fault strikes.
func landed(then fault) fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		then(w, r, next)
	}
}

// halfway sends half of the real answer, and the rest if the fault lets it.
func halfway(then fault) fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		r.Header.Del("Accept-Encoding")
		next.ServeHTTP(answer, r)
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Next(answer.Body.Len() / 2))
		_ = http.NewResponseController(w).Flush()
		then(w, r, next)
		_, _ = answer.Body.WriteTo(w)
	}
}

func dawdle(http.ResponseWriter, *http.Request, http.Handler) { time.Sleep(100 * time.Millisecond) }

func statusText(code int, reason string) string {
	return fmt.Sprintf(`{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"reason":%q,"message":"not now"}`, code, reason)
}

func refusing(code int, reason string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		if code == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "1")
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, statusText(code, reason))
	}
}

func unavailable() fault { return refusing(http.StatusServiceUnavailable, "ServiceUnavailable") }

func throttled() fault { return refusing(http.StatusTooManyRequests, "TooManyRequests") }

// inject lets choose pick each request's fault, knowing how many like it came
// before. Watches are left alone, since a fault could not wait for their end.
func (u *user) inject(cluster string, choose func(r *http.Request, earlier int, cut fault) fault) {
	var mu sync.Mutex
	var cutConnections func()
	cut := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		cutConnections()
		reset(w, r, next)
	}
	seen := map[string]int{}
	mu.Lock()
	defer mu.Unlock()
	cutConnections = u.proxy(cluster, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		chosen, key := forward, r.Method+r.URL.Path
		if !r.URL.Query().Has("watch") {
			mu.Lock()
			chosen = choose(r, seen[key], cut)
			seen[key]++
			mu.Unlock()
		}
		chosen(w, r, next)
	}).CutConnections
}

func TestFaultsThatPassFailNothing(t *testing.T) {
	u := newUser(t)
	names := []string{"us", "eu", "ap"}
	for seed, cluster := range names {
		random := rand.New(rand.NewPCG(uint64(seed), 6))
		u.inject(cluster, func(_ *http.Request, earlier int, cut fault) fault {
			faults := []fault{reset, landed(reset), cut, landed(cut), halfway(reset), halfway(dawdle), unavailable(), landed(unavailable())}
			switch {
			case earlier%3 == 2 || random.IntN(2) == 0:
				return forward
			case random.IntN(20) == 0:
				return throttled()
			}
			return faults[random.IntN(len(faults))]
		})
	}
	for _, stage := range u.lifeCycle(names...) {
		stage.run(names).wantExit0()
	}
}

// Each write loses its answer, and so does the one that follows its conflict.
func TestFaultsThatLoseEveryAnswerFailNothing(t *testing.T) {
	u := newUser(t)
	u.inject("us", func(r *http.Request, earlier int, _ fault) fault {
		if r.Method != http.MethodGet && (earlier%5 == 0 || earlier%5 == 2) {
			return landed(reset)
		}
		return forward
	})
	for _, stage := range u.lifeCycle("us") {
		stage.run([]string{"us"}).wantExit0()
	}
}

func TestFaultsThatLastLeaveATrueReport(t *testing.T) {
	u := newUser(t)
	names := []string{"us", "eu", "ap"}
	random := rand.New(rand.NewPCG(1, 6))
	faults := []fault{hang, landed(hang), halfway(hang), landed(reset), landed(unavailable()), throttled(), refusing(http.StatusUnauthorized, "Unauthorized")}
	failures, turn := 0, 0
	for _, stage := range u.lifeCycle(names...) {
		for _, cluster := range names {
			// From some write on, the fault strikes either that path alone or every request.
			lasting, writes, everything, path := faults[turn%len(faults)], random.IntN(4), random.IntN(2) == 0, ""
			turn++
			u.inject(cluster, func(r *http.Request, _ int, _ fault) fault {
				if path == "" && isWriteTo("")(r) {
					if writes--; writes < 0 {
						path = r.URL.Path
					}
				}
				if path != "" && (everything || path == r.URL.Path) {
					return lasting
				}
				return forward
			})
		}
		for _, c := range stage.run(names, "--request-timeout", "2s").report().Clusters {
			if c.Failed() {
				failures++
			}
		}
		stage.recover(names)
	}
	if failures < turn/2 {
		t.Errorf("only %d of %d faults failed their cluster", failures, turn)
	}
}

func TestFaultsOfOneKindDoNotUseUpTheRetriesOfAnother(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), configMap("settings", "a: b"))
	var throttledAt, retriedAfter atomic.Int64
	u.inject("us", func(r *http.Request, earlier int, _ fault) fault {
		switch {
		case !isWriteTo("/settings")(r) || earlier > 5:
			return forward
		case earlier == 0:
			throttledAt.Store(time.Now().UnixNano())
			return throttled()
		case earlier == 1:
			retriedAfter.Store(time.Now().UnixNano() - throttledAt.Load())
		case earlier == 5:
			return unavailable()
		}
		return reset
	})
	u.json(0, "apply").all("created")
	if pause := time.Duration(retriedAfter.Load()); pause < time.Second {
		t.Errorf("Retry-After was 1s, and the retry came after %s", pause)
	}
}

func TestFaultOfAnExpiredToken(t *testing.T) {
	u := newUser(t)
	names := []string{"us", "eu"}
	for _, cluster := range names {
		valid, expired := "Bearer "+u.accounts[cluster].Config.BearerToken, false
		u.inject(cluster, func(r *http.Request, _ int, _ fault) fault {
			expired = expired || isWriteTo("/changed")(r)
			if token := r.Header.Get("Authorization"); !expired || token == "Bearer second" {
				r.Header.Set("Authorization", valid)
			} else {
				r.Header.Set("Authorization", "Bearer expired")
			}
			return forward
		})
	}
	account := u.accounts["us"]
	proxied := account
	proxied.Config = u.contexts["us"].Config
	u.accounts["us"] = proxied
	u.loginWith("us", "login", "if [ -e log ]; then set -- second; fi; echo run >> log", "first")
	u.accounts["us"] = account

	first := u.lifeCycle(names...)[0]
	p := first.run(names)
	want(t, "us failed", p.cluster("us").Failed(), false)
	want(t, "the logins", u.read("log"), "run\nrun\n")
	want(t, "eu, with a static token, is told to log in", strings.Contains(p.cluster("eu").Error, "log in again"), true)
	first.recover(names)
}

func TestFaultOfAServerThatRestarts(t *testing.T) {
	needServers(t)
	t.Parallel()
	u := userOf(t, ownFleet(t, "us"))
	names := []string{"us"}
	stages := u.lifeCycle(names...)
	stages[0].run(names).wantExit0()

	var restart sync.Once
	restarted := make(chan error, 1)
	u.inject("us", func(r *http.Request, _ int, cut fault) fault {
		return func(w http.ResponseWriter, _ *http.Request, next http.Handler) {
			answer := httptest.NewRecorder()
			if next.ServeHTTP(answer, r); isWriteTo("/changed")(r) {
				restart.Do(func() {
					u.cluster("us").StopServer()
					go func() { restarted <- u.cluster("us").StartServer() }()
					cut(w, r, next)
				})
			}
			// The proxy's own answer for a refused connection.
			if answer.Code == http.StatusBadGateway {
				cut(w, r, next)
			}
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w)
		}
	})
	stages[1].afterwards = func() { must(t, <-restarted) }
	// On a busy machine the restart can outlast the lock, which is the one excuse.
	if p := stages[1].run(names, "--request-timeout", "60s"); p.code != 0 {
		p.says("lost its lock")
	}
	stages[1].recover(names)
}

func TestFaultOfWatchesThatExpire(t *testing.T) {
	u := newUser(t)
	u.files(app("us"), configMap("settings", "a: one"))
	opened := make(chan time.Time, 1000)
	u.proxy("us", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if !r.URL.Query().Has("watch") {
			next.ServeHTTP(w, r)
			return
		}
		if strings.HasSuffix(r.URL.Path, "/configmaps") {
			opened <- time.Now()
		}
		_, _ = fmt.Fprintf(w, `{"type":"ERROR","object":%s}`, statusText(http.StatusGone, "Expired"))
	})
	p := u.reconcile("--interval", "1h")
	eventually(t, "the watch is opened again", func() bool { return len(opened) > 1 })
	u.kubectl("us", "delete", "configmap/settings")
	u.awaitField("us", "configmap/settings", ".data.a", "one")
	eventually(t, "it is opened a fourth time", func() bool { return len(opened) > 3 })
	last := <-opened
	for least := 500 * time.Millisecond; least <= 2*time.Second; least *= 2 {
		next := <-opened
		if pause := next.Sub(last); pause < least {
			t.Errorf("the watch was opened again after %s, want %s or more", pause, least)
		}
		last = next
	}
	p.omits("the cluster is down")
}
