GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
TYPESCRIPT_VERSION := 5.9.3
TSC := .tools/typescript-$(TYPESCRIPT_VERSION)/node_modules/.bin/tsc
# Go's tools are quicker with fewer collections, and the tests must keep their own.
GO_TEST := go test -vet=off -timeout 20m -toolexec='env GOGC=400'

# What the tests run beside Go, as PROGRAM:PACKAGE. Those that the machine lacks come from Debian.
PROGRAMS := javac:default-jdk-headless mvn:maven npm:npm pip3:python3-pip gcc:build-essential curl:curl git:git ip:iproute2
MISSING = $(foreach pair,$(PROGRAMS),$(shell command -v $(firstword $(subst :, ,$(pair))) >/dev/null || echo $(lastword $(subst :, ,$(pair)))))
APT = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes --no-install-recommends

# The packages that share memory between goroutines. For time, make test leaves the slow ones
# out of the race detector; workflow and jobtest still run whole jobs under it.
SLOW_CONCURRENT := ./dataflow/... ./operators ./connectors/files/... ./internal/state/...
CONCURRENT := $(SLOW_CONCURRENT) ./workflow ./jobmanager/... ./internal/dispatcher ./jobtest/... \
	./connectors/values/... ./internal/storage/... \
	./internal/exchange/... ./internal/spill/... ./internal/mailbox/... ./internal/memory/... \
	./internal/link/... ./internal/rpc/... ./internal/secure/... ./internal/blobs/...

# The engine, without the connectors to servers and the tests that start programs.
ENGINE := ./dataflow ./operators/... ./vector ./text ./internal/scheduler/... ./connectors/csv ./connectors/binary \
	$(addprefix ./internal/,cell codec keys kernels hashtable hashjoin spill state exchange)

# The tests that need real servers are in files with this build tag.
SERVICE_FILES = $(shell grep -rl --include='*_test.go' '^//go:build services' [a-z]*/)
SERVICE_TESTS = $(shell sed -n 's/^func \(Test[A-Za-z0-9_]*\).*/\1/p' $(SERVICE_FILES) | paste -sd '|' -)

.PHONY: programs build dist api fuzz test-arm64 test test-race test-services vet lint bench bench-alone bench-cluster services-up services-down topic

# One setting for all, so that nothing is compiled twice.
export CGO_ENABLED := 0
# Tests need no debugging information, which is a tenth of the time of building them. Those that build programs pass this on.
api test test-race test-services test-arm64 vet lint services-up services-down topic: export GOFLAGS := -gcflags=all=-dwarf=false -ldflags=-w

build:
	go build -o bin/sluice ./cmd/sluice

PLATFORMS := linux/amd64 linux/arm64 darwin/arm64
dist:
	deploy/dist.sh $(PLATFORMS)

api:
	$(GO_TEST) ./cmd/sluice -run 'IsKept$$' -record

# The tests of servers mostly wait, so the linter and the race detector take the time that they leave.
test: programs vet
	$(GO_TEST) ./...
	SLUICE_KERNELS=portable $(GO_TEST) -short -count=1 ./vector/... ./text/... ./internal/cell/... ./connectors/csv/...
	nice $(MAKE) -o vet lint test-race SLOW_CONCURRENT= & checks=$$!; \
	$(MAKE) test-services; status=$$?; $(MAKE) services-down; wait $$checks && exit $$status

test-race: programs
	CGO_ENABLED=1 $(GO_TEST) -race -short $(CONCURRENT)

# The packages take turns, since their tests kill servers.
test-services: services-up
	@$(GO_TEST) -count=1 -p 1 -tags services -run '^($(SERVICE_TESTS))$$' $(addprefix ./,$(sort $(dir $(SERVICE_FILES))))

# The test that is left out starts itself again, which the emulator cannot.
test-arm64: PROGRAMS := qemu-aarch64-static:qemu-user-static
test-arm64: programs
	GOARCH=arm64 $(GO_TEST) -short -exec qemu-aarch64-static -skip TestVariableForcesPortable $(ENGINE)

FUZZTIME := 2m
fuzz:
	@grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' [a-z]*/ | sed 's,/[^/]*:func,,' | while read -r package target; do \
		go test -vet=off ./$$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit; done

vet lint: export GOGC := 400

vet:
	go mod tidy -diff
	go vet -tags services ./...

lint: vet $(GOLANGCI_LINT) $(TSC)
	$(TSC) --project internal/dashboard
	$(GOLANGCI_LINT) run --timeout 20m --build-tags services

programs:
	$(if $(strip $(MISSING)),$(APT) update && $(APT) install $(MISSING))

# Building it takes some minutes, which micromamba saves.
$(GOLANGCI_LINT):
ifneq ($(shell command -v micromamba),)
	micromamba create --quiet --yes --prefix $(abspath $(@D)/..) --channel conda-forge --no-deps golangci-lint=$(GOLANGCI_LINT_VERSION)
else
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)
endif

$(TSC): | programs
	npm install --no-audit --no-fund --ignore-scripts --prefix .tools/typescript-$(TYPESCRIPT_VERSION) typescript@$(TYPESCRIPT_VERSION)

# ONLY=kafka starts one system.
services-up: programs
	go run ./internal/services/manage up $(ONLY)

topic:
	go run ./internal/services/manage topic $(NAME) $(or $(PARTITIONS),1)

services-down:
	go run ./internal/services/manage down

# The suites are those of bench/peers/bundle.yaml.
bench: build
	bin/sluice peel run bench/peers $(or $(SUITE),full)
	bin/sluice peel report bench/peers $(or $(SUITE),full)

bench-alone:
	go run ./bench/alone $(ARGS)

bench-cluster:
	go run ./bench/cluster $(ARGS)
