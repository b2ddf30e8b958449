VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# make test PKG=./bot/... TESTFLAGS='-run Story -v'
PKG ?= ./...
TESTFLAGS ?=
CORES ?= $(shell getconf _NPROCESSORS_ONLN)

# The race detector needs a C compiler, so only RACE=1 asks for one.
race := $(if $(filter 1,$(RACE)),-race)

.PHONY: build install dist test soak lint spec demo bench measure clean

# Without cgo, like the release: libc and its threads would take 2 MiB more.
build install demo: export CGO_ENABLED ?= 0

build:
	go build -ldflags '-X main.version=$(VERSION)' -o bin/humangate ./cmd/humangate

install:
	go install -ldflags '-X main.version=$(VERSION)' ./cmd/humangate
	@go list -f 'Installed {{.Target}}' ./cmd/humangate

dist:
	VERSION='$(VERSION)' deploy/dist.sh

# Tests write and sync many small files, so those go in memory where there are
# 4 GB to spare and programs may run from there.
in_memory = $(shell grep -qs ' /dev/shm .*noexec' /proc/mounts || df -Pk /dev/shm 2>/dev/null | awk 'NR == 2 && $$4 > 4000000 { print "/dev/shm" }')

# Tests often wait, so more of them run at once than there are cores. With the
# race detector, which slows each one down, fewer packages do.
packages_at_once = $(if $(race),$(CORES),$$(($(CORES) + 2)))

# All packages share one Gitea and one build of the program. The linker, the
# tests and the bots are short-lived, so they collect garbage less often.
test: export TMPDIR := $(or $(TMPDIR),$(in_memory),/tmp)
test: export GOGC ?= $(if $(race),100,400)
test:
	@deploy/tool.sh redis-server >/dev/null
	go build $(race) -o bin/test/humangate ./cmd/humangate
	HUMANGATE_TEST_BINARY='$(CURDIR)/bin/test/humangate' go run $(race) ./forge/forgetest/internal/withgitea \
		go test $(race) -count 1 -p $(packages_at_once) -parallel 8 -timeout 30m $(TESTFLAGS) $(PKG)

# make soak HISTORIES=5000 SEED=200001. One process for each core, since a history seeds its process's randomness.
HISTORIES ?= 100000
SEED ?= 1
# InAWorkflow plays them with no server.
SOAK ?=
soak:
	go test $(race) -c -o bin/test/soak ./bot
	cd bot && seq 0 $$(($(CORES) - 1)) | GOMAXPROCS=1 xargs -n 1 -P $(CORES) ../bin/test/soak \
		-test.run '^TestRandomHistories$(SOAK)$$' -seed $(SEED) -histories $(HISTORIES) -shards $(CORES) -shard

# The linter's cache finds results by a file's content, but holds them under its
# full path. Those of another checkout would be judged by that checkout's nolint
# comments, if it still exists, so each path has a cache of its own.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache$(CURDIR)
lint:
	@unformatted=$$(gofmt -l .) && [ -z "$$unformatted" ] || { echo "run gofmt -w on:" $$unformatted >&2; exit 1; }
	go vet -tags spec ./...
	lint=$$(deploy/tool.sh golangci-lint) && "$$lint" run ./...

spec:
	deploy/spec.sh

# Not go run, which would turn Ctrl-C into a failure.
demo: build
	go build -o bin/demo ./deploy/demo
	@bin/demo bin/humangate

# make bench BENCH=Burst BASELINE=~/bin/humangate. The test runs in another folder, so it needs a full path.
BENCH ?= .
BASELINE ?=
bench: export HUMANGATE_TEST_BINARY := $(CURDIR)/bin/humangate
bench: build
	@baseline=$$BASELINE; case $$baseline in '' | /*) ;; '~/'*) baseline=$$HOME/$${baseline#??} ;; *) baseline=$$PWD/$$baseline ;; esac; \
	HUMANGATE_BENCH_BASELINE=$$baseline go test ./cmd/humangate/internal/bench -run '^$$' -bench '$(value BENCH)' -benchtime 1x -timeout 60m

# make measure CLONES=~/clones. docs/calibrate.md names the repositories.
measure: build
	go run ./cmd/humangate/internal/measure bin/humangate '$(patsubst ~/%,$(HOME)/%,$(CLONES))'

clean:
	rm -rf bin dist
