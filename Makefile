# Each target first installs the tools that it lacks: see scripts/with-tools.sh.
WITH := sh scripts/with-tools.sh
FOLDERS := $(sort $(patsubst tests/%/,%,$(dir $(wildcard tests/*/*.test.js))))

.NOTPARALLEL:
.PHONY: help demo serve build demo-backend tools test lint format test-rust contract bench simulate mutants

help: ## list the targets
	@sed -n 's/^\([a-z%-]*\):.* ## /\1|/p' Makefile | awk -F '|' '{ printf "make %-10s %s\n", $$1, $$2 }'

demo: build ## start the service and the demo, and print the URL
	@exec $(WITH) rust node -- node scripts/demo.js

serve: build ## start the service alone; needs EDITLOCK_SECRET
	@exec $(WITH) node -- node cli/editlock.js serve

build: ## build the Worker, the widget and the console into dist/
	@$(WITH) rust node wasm -- node scripts/build.js

demo-backend:
	@$(WITH) rust -- cargo build --locked -p editlock-demo

# All at the start, so that a missing tool stops the run before the tests and not among them.
tools:
	@$(WITH) rust node browsers dotnet schemathesis wasm -- true

test: tools lint test-rust $(addprefix test-,$(FOLDERS)) ## run the linters, the type checks and every test

lint: ## run rustfmt, clippy, eslint, prettier and tsc
	$(WITH) rust -- cargo fmt --all --check
	$(WITH) rust clippy -- cargo clippy --locked --workspace --all-targets --all-features
	$(WITH) rust clippy -- cargo clippy --locked --target wasm32-unknown-unknown -p edge-worker -p editlock-console
	$(WITH) rust clippy -- cargo clippy --locked --target wasm32-unknown-unknown -p client-wasm
	$(WITH) node -- eslint --max-warnings 0 .
	$(WITH) node -- prettier --check .
	$(WITH) node -- tsc

format: ## format all source
	$(WITH) rust -- cargo fmt --all
	$(WITH) node -- prettier --write --log-level warn .

test-rust: ## run the Rust tests, with the quick simulation
	$(WITH) rust -- cargo test --locked --workspace --all-features

TOOLS_browser := browsers
TOOLS_console := browsers
TOOLS_contract := schemathesis
TOOLS_demo := browsers
TOOLS_example := browsers dotnet
TOOLS_faults := browsers
TOOLS_package := browsers

# These mostly wait for leases, so several of their files run at once.
AT_ONCE_api := 4
AT_ONCE_browser := 2

test-demo test-faults: demo-backend

test-%: build ## run one folder of tests/, as in test-api or test-example
	@test -n "$(wildcard tests/$*/*.test.js)" || { echo "Choose from: $(addprefix test-,rust $(FOLDERS))" >&2; exit 1; }
	$(WITH) rust node $(TOOLS_$*) -- node --test --test-concurrency=$(or $(AT_ONCE_$*),1) --test-reporter=spec 'tests/$*/*.test.js'

contract: test-contract ## check the service against its OpenAPI document with schemathesis

bench: build ## run the benchmark; ONLY="calls relay" picks sections
	@exec $(WITH) node browsers -- node tests/bench/run.js $(ONLY)

simulate: ## run a million simulated schedules
	$(WITH) rust -- cargo run --locked --profile simulation -p editlock-simulation -- 1000000

mutants: ## run cargo-mutants on lock-core
	$(WITH) rust mutants -- cargo mutants -p lock-core
