PREFIX ?= $(HOME)/.local
GOTESTFLAGS ?=
# The rows of docs/performance.md to measure. Empty means all.
BENCH ?=
# The hosts of docs/hosts.md to test. Empty means all, and "short" is the pass that CI makes.
HOSTS ?=

export CGO_ENABLED := 0

.PHONY: build test test-hosts test-runtimes lint bench install dist

build:
	go build -o bin/gate ./cmd/gate

test:
	go test -timeout 40m $(GOTESTFLAGS) ./...

test-hosts:
	python3 -B .ci/hosts/run.py $(HOSTS)

test-runtimes:
	python3 -B .ci/hosts/runtimes.py $(RUNTIMES)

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
