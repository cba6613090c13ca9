# The programs that only check or format, each under the words that start it. Nothing else is taken from a CI.
#
#   check    the words in its form that writes nothing, if they differ
#   fix      the words in its form that formats
#   modes    its own flags that choose between those two
#   package  what installs it from PyPI. Other tools come with the project's own packages, or with a toolchain
#   config   the files that configure it, besides those with a usual name such as .TOOLrc or TOOL.toml
#   keys     its keys in package.json, besides its name
tools:
  black: {check: black --check, fix: black, package: black}
  isort: {check: isort --check, fix: isort, modes: [-c], package: isort}
  ruff format: {check: ruff format --check, fix: ruff format, package: ruff}
  ruff check: {package: ruff}
  flake8: {package: flake8, venv_flag: --extend-exclude=.venv}
  pylint: {package: pylint, config: [pylintrc], venv_flag: --ignore=.venv}
  pycodestyle: {package: pycodestyle}
  pydocstyle: {package: pydocstyle}
  mypy: {package: mypy}
  pyright: {package: pyright, config: [pyrightconfig.json]}
  basedpyright: {package: basedpyright, config: [pyrightconfig.json]}
  ty check: {package: ty}
  pyrefly check: {package: pyrefly}
  bandit: {package: bandit}
  lint-imports: {package: import-linter, config: [.importlinter]}
  codespell: {modes: [-w], package: codespell}
  typos: {modes: [-w], package: typos, config: [_typos.toml]}
  doc8: {package: doc8}
  yamllint: {package: yamllint}
  cog: {check: cog --check, modes: [-r], package: cogapp}
  poetry check: {}
  pre-commit run: {fix: pre-commit run --files, package: pre-commit}

  prettier: {check: prettier --check, fix: prettier --write, modes: [-c, -l, -w], node: true, config: [.editorconfig]}
  biome format: {fix: biome format --write, node: true, config: [biome.json*, .editorconfig]}
  biome check: {fix: biome check --write, node: true, config: [biome.json*, .editorconfig]}
  biome ci: {fix: biome check --write, node: true, config: [biome.json*, .editorconfig]}
  biome lint: {node: true, config: [biome.json*]}
  eslint: {node: true, keys: [eslintConfig, eslintIgnore]}
  oxlint: {node: true}
  stylelint: {node: true}
  standard: {node: true}
  xo: {node: true}
  tsc: {node: true, config: [tsconfig*.json, jsconfig.json]}
  vue-tsc: {node: true, config: [tsconfig*.json]}
  svelte-check: {node: true, config: [tsconfig*.json]}
  tsd: {node: true}
  knip: {node: true}

  cargo fmt: {check: cargo fmt --check, fix: cargo fmt, config: [rustfmt.toml, .rustfmt.toml]}
  cargo clippy: {config: [clippy.toml, .clippy.toml]}
  gofmt: {check: gofmt -l, fix: gofmt -w, modes: [-l, -w, -d], only_lists: true}
  gofumpt: {check: gofumpt -l, fix: gofumpt -w, modes: [-l, -w, -d], only_lists: true}
  go vet: {}
  staticcheck: {config: [staticcheck.conf]}
  golangci-lint run: {config: [.golangci.*]}
  rubocop: {modes: [-a, -A], config: [.rubocop*.yml]}
  shellcheck: {}
  actionlint: {}

# Flags with which any tool chooses between checking and writing.
modes: [--check, --check-only, --diff, --list-different, --write, --write-changes, --fix, --unsafe-fixes, --unsafe, --apply,
        --exit-non-zero-on-fix, --exit-non-zero-on-format]
