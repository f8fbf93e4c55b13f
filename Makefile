# Needs only Go and make. What else a target needs, it installs in your cache directory.

.PHONY: build control-plane demo test test-browser test-bench test-moto soak bench bench-e2e release generate lint help

build: ## Build bin/tenon
	go build -o bin/tenon ./cmd/tenon

control-plane: build ## Find or install etcd and Kubernetes for the sandbox
	@bin/tenon sandbox --install-only >/dev/null

demo: build ## Watch Tenon scale a real control plane up and down
	@go build -o bin/demo ./hack/demo
	@bin/demo -tenon bin/tenon -examples examples

# test/e2e is named first so that it starts first: it takes longest, and the others run while it waits.
test: control-plane ## Run all tests, the end-to-end ones included
	go test -timeout 30m ./test/e2e ./...

test-browser: ## Use the HTML report in headless Chromium, which must be on your PATH or named in CHROMIUM
	go test -tags browser -run Chromium ./internal/report

test-bench: control-plane ## Check against Karpenter itself: the pool hash, and a cluster handed over and back
	cd bench && go test -timeout 30m ./...

test-moto: ## Put the AWS provider to moto, a simulator that we did not write
	MOTO_SERVER=$$(hack/moto-server) go test -count 1 -tags moto -run Moto -v ./internal/cloud/aws

soak: control-plane ## Run 10,000 simulations, and put 5,000 plans to kube-scheduler and to brute force
	go test -timeout 0 ./test/simulation -run 'TestSeeds$$' -seeds 10000
	go test -timeout 0 ./internal/plan -worlds 5000 -cases 5000

bench: ## Time the planner beside Karpenter's; BENCH_ARGS='-h' lists the options
	cd bench && go run ./cmd/planner $(BENCH_ARGS)

bench-e2e: control-plane ## Run Tenon and Karpenter in turn on the sandbox; takes about 80 minutes
	cd bench && go run ./cmd/e2e $(BENCH_ARGS)

release: ## Write the archives and the chart to dist/
	hack/release

generate: ## Regenerate the CRDs, the deep-copy functions and the RBAC
	go generate ./...

lint: ## Run gofmt, go vet and golangci-lint
	@unformatted=$$("$$(go env GOROOT)/bin/gofmt" -l .) && test -z "$$unformatted" || \
		{ echo "Run gofmt -w on: $$unformatted" >&2; exit 1; }
	go vet ./...
	hack/golangci-lint run ./...

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-15s %s\n", $$1, $$2 }' Makefile
