PREFIX ?= $(HOME)/.local
GOTESTFLAGS ?=
# The rows of docs/performance.md to measure. Empty means all.
BENCH ?=
# The hosts of docs/hosts.md to test. Empty means all, and "short" is the pass that CI makes.
HOSTS ?=

CONCURRENT := ./gate ./gate/internal/driver ./gate/internal/judge ./runner/internal/network \
	$(addprefix ./cmd/gate/internal/,httpapi link mcp rpc service/... store workspace)
# These repeat other tests in a browser, on another store or on other interpreters, or use one goroutine.
NOT_RACED := InChromium|OnPostgreSQL|OnOldestAndNewestPython|WithTheDataStack|ShortcutsChangeNothing|ChangesNoFixture

export CGO_ENABLED := 0

# Without pipefail, the summary would hide a failure of go test itself.
SHELL := bash
.SHELLFLAGS := -o pipefail -c

.PHONY: build test test-race test-hosts test-runtimes test-deploy lint bench install dist

build:
	go build -o bin/gate ./cmd/gate

test:
	go test -json -timeout 30m $(GOTESTFLAGS) ./... | python3 -B .ci/summarise.py

test-race:
	CGO_ENABLED=1 GORACE="halt_on_error=1 atexit_sleep_ms=0" \
		go test -race -json -timeout 30m -skip '$(NOT_RACED)' $(GOTESTFLAGS) $(CONCURRENT) | python3 -B .ci/summarise.py

test-hosts:
	python3 -B .ci/hosts/run.py $(HOSTS)

test-runtimes:
	python3 -B .ci/hosts/runtimes.py $(RUNTIMES)

test-deploy:
	python3 -B .ci/hosts/deploy.py

# The linter's cache holds absolute paths, so a second checkout that shared it would be judged by the first one's files.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/.lint-cache
lint:
	golangci-lint run ./...
	regal lint policies
	ruff check .
	ruff format --check .
	mypy $$(git ls-files '*.py' | grep -Ev '(^|/)(testdata|tests|examples)/')

bench: build
	PYTHONPATH=gate/python python3 -B cmd/gate/internal/bench/bench.py bin/gate $(BENCH)

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/gate "$(DESTDIR)$(PREFIX)/bin/gate"

dist:
	.ci/dist
