BIN := $(CURDIR)/.venv/bin
PYTEST := "$(BIN)/python" -m pytest -q -n auto --dist worksteal

.PHONY: help agent demo smoke test test-slow lint bench lock setup

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

agent: setup ## Work through feature_list.json: here, or in REPO=path after dropping the kit in. ARGS= passes flags
ifdef REPO
	@repo="$$REPO"; case "$$repo" in "~/"*) repo="$$HOME/$${repo#??}";; esac; \
	"$(BIN)/pawl" init "$$repo" && cd "$$repo" && exec "$(BIN)/pawl" run $(ARGS)
else
	@exec "$(BIN)/pawl" run $(ARGS)
endif

demo: ## The main job on an example, with a small local model; MODEL=name uses that one, and may cost money
	@./init.sh local
	@"$(BIN)/python" examples/demo.py $(if $(filter command line,$(origin MODEL)),"$(MODEL)")

smoke: setup ## Try Pawl's assumptions on your real model service, for under $0.50. ARGS= passes flags
	@exec "$(BIN)/pawl" smoke $(ARGS)

test: setup ## The tests that need only Python and git
	$(PYTEST) -m "not slow"

test-slow: ## Real toolchains, servers and models, and the longer runs, in the sandbox; .ci/run installs what they need
	@./init.sh local
	$(PYTEST) -m slow --sandbox=required

lint: ## ruff, strict mypy and the direction of imports
	@./init.sh local # mypy reads the types of its libraries
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/mypy" --explicit-package-bases kits phases stages
	"$(BIN)/lint-imports" --no-logo

bench: setup ## The figures in bench/README.md, on Linux with node and go; ONLY="peers scaling" chooses
	for name in $(or $(ONLY),peers scaling stress parallel checkouts soak hook_start feature_list skills browser injection wrong); do \
		"$(BIN)/python" bench/$$name.py || exit 1; done

lock: setup ## Resolve requirements.lock again
	"$(BIN)/uv" pip compile --quiet --universal --all-extras --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --output-file requirements.lock

setup:
	@./init.sh
