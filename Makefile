# Needs Go, make and micromamba. Every other program is installed into .cache/
# by the first target that uses it.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# The servers that tests, the demo and benchmarks run on. 1.29.4 is the oldest on conda-forge.
KUBERNETES_VERSION ?= 1.34.3

CONDA_PACKAGES := kubernetes-server=$(KUBERNETES_VERSION) kubernetes-client=1.34.3 etcd=3.4.16 \
	kustomize=5.8.1 kubernetes-helm=4.2.0 conftest=0.68.0 prometheus=2.34.0 \
	go-sops=3.13.1 flux=2.8.8 age=1.3.1 helmfile=1.5.2 goreleaser=2.11.2 golangci-lint=2.12.2
KWOK_VERSION := v0.8.0
KREW_VERSION := v0.4.3

TOOLS := .cache/tools

# A tool is a stamp file named for its version, so a new pin reinstalls it.
conda = $(foreach name,$(1),$(TOOLS)/conda/$(subst =,@,$(filter $(name)=%,$(CONDA_PACKAGES)))/.installed)
KWOK := $(TOOLS)/go/kwok@$(KWOK_VERSION)
KREW := $(TOOLS)/go/krew@$(KREW_VERSION)

ifdef FED_TEST_BIN
override FED_TEST_BIN := $(abspath $(FED_TEST_BIN))
export FED_TEST_BIN
BIN := $(FED_TEST_BIN)
else
BIN := $(CURDIR)/$(TOOLS)/bin
FLEET_TOOLS := $(call conda,kubernetes-server kubernetes-client etcd) $(KWOK)
TEST_TOOLS := $(FLEET_TOOLS) $(call conda,kustomize kubernetes-helm conftest prometheus go-sops age flux)
SOAK_TOOLS := $(FLEET_TOOLS) $(call conda,go-sops kubernetes-helm)
BENCH_TOOLS := $(FLEET_TOOLS) $(call conda,kubernetes-helm helmfile)
LINT_TOOLS := $(call conda,golangci-lint)
RELEASE_TOOLS := $(call conda,goreleaser kubernetes-client) $(KREW)
endif
WITH_TOOLS := PATH="$(BIN):$$PATH"

.PHONY: docs picture bench bench-scale build test test-code test-docs test-race test-race-short soak soak-short lint vet-platforms tools demo demo-down krew-install krew-check krew-manifest

build:
	go build -ldflags "-X main.version=$(VERSION)" -o bin/kubectl-fed ./cmd/kubectl-fed

# The docs' examples take minutes and mostly wait, so they run beside the rest from the start.
test: build $(TEST_TOOLS)
	@$(MAKE) --no-print-directory --jobs 2 --keep-going test-code test-docs

# Cluster tests mostly wait, so more run at once than there are cores.
test-code: $(TEST_TOOLS)
	go test -timeout 25m -parallel 6 -skip '^TestDocs$$' $(TESTFLAGS) ./...

test-docs: $(TEST_TOOLS)
	go test -timeout 25m -run '^TestDocs$$' $(TESTFLAGS) ./internal/e2e

# The tests with the most concurrency. Their binary is the plugin too, so the detector covers it.
RACE_TESTS := Fault|Reconcile|Wave|Soak|MaxConcurrent|MaxFailures|StaleReady|Replicas(That|Never)|AFull|Room|Adapted|FailsOver|Lock|SecondRun|Watch|Follow|WaitsForIt

test-race: $(FLEET_TOOLS)
	go test -race -timeout 25m -parallel 6 -run '$(RACE_TESTS)' $(TESTFLAGS) ./internal/e2e

# One test for each part that shares state between goroutines.
test-race-short: RACE_TESTS := Reconcile(RepairsPrunes|KeepsManyApps)|MaxConcurrent|Following|WaitsForIt|AppsComeUp
test-race-short: test-race

# SOAKFLAGS takes -time 10m, -runs N, -seed N, -keep-going, -kind releases, -episode NAME and -reconcile.
soak: build $(SOAK_TOOLS)
	go run ./hack/soak $(SOAKFLAGS)

# Starting the clusters and ending the last rounds bring this to about 40 seconds.
soak-short: build $(SOAK_TOOLS)
	go run ./hack/soak -time 20s $(SOAKFLAGS)

lint: $(LINT_TOOLS)
	go vet ./...
	$(WITH_TOOLS) golangci-lint run ./...

# With the release's settings, so that the two share their builds.
vet-platforms:
	CGO_ENABLED=0 GOOS=darwin go vet -trimpath ./...
	CGO_ENABLED=0 GOOS=windows go vet -trimpath ./...

# BENCHFLAGS takes -app DIR, -delay 0, -rounds N, -bare, -many-apps, -leaks and -idle.
bench: build $(BENCH_TOOLS)
	go run ./hack/bench $(BENCHFLAGS)

bench-scale: build $(SOAK_TOOLS)
	go run ./hack/bench -scale $(BENCHFLAGS)

demo: build $(FLEET_TOOLS)
	go build -o .cache/demo-fleet ./hack/demo-fleet
	@hack/demo.sh "$(BIN)"

# Rewrites the commands' reference, and the output of each example that has changed.
docs: $(TEST_TOOLS)
	go test ./internal/commands -run TestTheReferenceIsTheHelp -update
	go test -timeout 25m ./internal/e2e -run 'TestDocs/$(PAGE)' -update

picture: build $(FLEET_TOOLS)
	$(WITH_TOOLS) hack/picture.sh | go run ./hack/picture >docs/status.svg

demo-down:
	@if [ -x .cache/demo-fleet ]; then .cache/demo-fleet down; else echo "The demo is not running."; fi

# Builds this platform's archive and installs it with krew, into $KREW_ROOT.
krew-install: $(RELEASE_TOOLS)
	$(WITH_TOOLS) hack/krew.sh install

# The same into a throwaway KREW_ROOT, and krew's validator on both manifests.
krew-check: $(RELEASE_TOOLS)
	$(WITH_TOOLS) hack/krew.sh check

# Builds all six archives and rewrites plugins.yaml from them.
krew-manifest: vet-platforms $(RELEASE_TOOLS)
	$(WITH_TOOLS) hack/krew.sh manifest

tools: $(TEST_TOOLS) $(LINT_TOOLS) $(RELEASE_TOOLS)

# kubernetes-server brings a kubectl too, but the client has a pin of its own.
programs.kubernetes-server := kube-apiserver kube-controller-manager kube-scheduler
programs.kubernetes-client := kubectl
programs.kubernetes-helm := helm
programs.go-sops := sops
programs.age := age age-keygen

$(TOOLS)/conda/%/.installed: package = $(firstword $(subst @, ,$*))
$(TOOLS)/conda/%/.installed:
	@command -v micromamba >/dev/null || { echo "$(package) comes from conda-forge: install micromamba, or set FED_TEST_BIN to a folder that holds the programs" >&2; exit 1; }
	@rm -rf $(TOOLS)/conda/$(package)@* && mkdir -p $(TOOLS)/bin
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(@D)" --override-channels --channel conda-forge $(subst @,=,$*)
	@ln -sf $(addprefix ../conda/$*/bin/,$(or $(programs.$(package)),$(package))) $(TOOLS)/bin/
	@touch $@

$(KWOK):
	GOBIN="$(BIN)" go install sigs.k8s.io/kwok/cmd/kwok@$(KWOK_VERSION)
	@mkdir -p $(@D) && rm -f $(@D)/kwok@* && touch $@

$(KREW):
	GOBIN="$(BIN)" go install sigs.k8s.io/krew/cmd/krew@$(KREW_VERSION) sigs.k8s.io/krew/cmd/validate-krew-manifest@$(KREW_VERSION)
	@mkdir -p $(@D) && rm -f $(@D)/krew@* && touch $@
