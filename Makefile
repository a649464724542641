# `go test ./...` needs none of this. .ci/run installs the tools that these targets use.
.PHONY: build test generate lint campaigns fuzz chaos bench

build:
	go build -o lossless ./cmd/lossless

test:
	go test ./...

generate:
	sqlc generate
	go generate ./...
	go test ./internal/audit/rule -update

lint:
	go vet ./...
	golangci-lint run ./...
	tsc -p web
	shellcheck .ci/run deploy/*.sh examples/*/*.sh

# The seeded property tests and lab comparisons at their full size.
campaigns:
	LOSSLESS_LONG=1 go test -timeout 2h ./...

FUZZTIME ?= 3m
FUZZ = internal/importer:FuzzImport internal/document:FuzzDocuments internal/textfile:FuzzClean internal/portname:FuzzExpand \
	internal/quickjson:FuzzPlain drivers:FuzzSavedFile $(foreach p,nxos cumulus sonic connectx winof,drivers/$(p):FuzzDecode)

# Each parser in turn. Minimising is cut short, or it would take the whole time.
fuzz:
	for f in $(FUZZ); do go test ./$${f%:*} -run '^$$' -fuzz "^$${f#*:}$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1x || exit; done

# At least 1,000 seeded faults against the real binary, on SQLite and on a Postgres server of its own.
# SEED=2 draws other faults.
chaos: build
	LOSSLESS_CHAOS=$(CURDIR)/lossless go test -v -count=1 -parallel 4 -timeout 2h -run TestCampaign ./e2e/chaos

# The table of docs/performance.md. BENCH takes flags and rows, such as BENCH='-pods 2 rollout'.
bench: build
	@go run ./bench $(BENCH)

.PHONY: static dist check-install check-client stored-database
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
OUT ?= lossless

# A binary that needs no C library, as the archives and the container image hold.
static:
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X github.com/lossless-fabric/lossless/internal/version.release=$(VERSION)' -o $(OUT) ./cmd/lossless

dist:
	deploy/dist.sh $(VERSION) $(PLATFORMS)

# Runs the demo from this machine's archive, and from a go install of the last commit.
check-install:
	deploy/dist.sh $(VERSION) $$(go env GOOS)/$$(go env GOARCH)
	deploy/check-install.sh

# Drives the binary with a client that oapi-codegen makes from api/openapi.yaml.
check-client: build
	cd e2e/generated && go generate && LOSSLESS_BINARY=$(CURDIR)/lossless go test -count=1 -v

# Stores a database of the present schema, with a rollout in flight, for the upgrade test.
stored-database:
	go test ./internal/server -run TestStoredDatabases -update
