GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

# The packages whose tests run more than one goroutine.
CONCURRENT := ./dataflow/... ./operators/... ./jobmanager/... ./taskmanager/... ./jobtest/... \
	./connectors/files/... ./connectors/values/... ./internal/state/... ./internal/storage/... \
	./internal/exchange/... ./internal/spill/... ./internal/mailbox/... ./internal/memory/... ./internal/hashtable/... ./internal/codec/... ./connectors/csv/... \
	./internal/link/... ./internal/rpc/... ./internal/secure/... ./internal/blobs/...

# The tests that need real servers are in files with this build tag.
SERVICE_FILES = $(shell grep -rl --include='*_test.go' '^//go:build services' [a-z]*/)
SERVICE_TESTS = $(shell sed -n 's/^func \(Test[A-Za-z0-9_]*\).*/\1/p' $(SERVICE_FILES) | paste -sd '|' -)

.PHONY: build test test-services lint bench bench-alone bench-cluster services-up services-down topic

# One setting for all, so that nothing is compiled twice.
export CGO_ENABLED := 0

build:
	go build -o bin/sluice ./cmd/sluice

test: lint
	go test -timeout 15m ./...
	CGO_ENABLED=1 go test -timeout 15m -race -short $(CONCURRENT)
	SLUICE_KERNELS=portable go test -short -count=1 ./vector/... ./text/... ./internal/cell/... ./connectors/csv/...
	$(MAKE) test-services; status=$$?; $(MAKE) services-down; exit $$status

# The packages take turns, since their tests kill servers.
test-services: services-up
	@go test -timeout 15m -count=1 -p 1 -tags services -run '^($(SERVICE_TESTS))$$' $(addprefix ./,$(sort $(dir $(SERVICE_FILES))))

lint: $(GOLANGCI_LINT)
	go mod tidy -diff
	go vet -tags services ./...
	GOOS=darwin GOARCH=arm64 go build -gcflags="all=-N -l" ./cmd/sluice ./examples/...
	$(GOLANGCI_LINT) run --timeout 15m --build-tags services

$(GOLANGCI_LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

# ONLY=kafka starts one system.
services-up:
	go run ./internal/services/manage up $(ONLY)

topic:
	go run ./internal/services/manage topic $(NAME) $(or $(PARTITIONS),1)

services-down:
	go run ./internal/services/manage down

bench:
	go run ./bench $(ARGS)

bench-alone:
	go run ./bench/alone $(ARGS)

bench-cluster:
	go run ./bench/cluster $(ARGS)
