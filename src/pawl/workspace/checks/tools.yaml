# The programs that only check or format, each under the words that start it.
#
#   check       the words of its form that writes nothing, if they differ
#   fix         the words of its form that formats
#   modes       its own flags that choose between those two
#   only_lists  it exits with 0 even when it names files
#   package     what installs it from PyPI
#   venv_flag   keeps it out of .venv, which a CI does not have
#   node        it comes with the project's Node packages
#   config      the files that configure it, besides those with a usual name such as .TOOLrc or TOOL.toml
#   keys        its parts of pyproject.toml, package.json and their like, besides the one with its name
tools:
  black: {check: black --check, fix: black, package: black}
  isort: {check: isort --check, fix: isort, modes: [-c], package: isort, config: [.isort.cfg]}
  ruff format: {check: ruff format --check, fix: ruff format, package: ruff}
  ruff check: {package: ruff}
  flake8: {package: flake8, config: [.flake8], venv_flag: --extend-exclude=.venv}
  pylint: {package: pylint, config: [pylintrc], venv_flag: --ignore=.venv}
  pycodestyle: {package: pycodestyle}
  pydocstyle: {package: pydocstyle, config: [.pydocstyle]}
  mypy: {package: mypy}
  pyright: {package: pyright, config: [pyrightconfig.json]}
  basedpyright: {package: basedpyright, config: [pyrightconfig.json], keys: [pyright]}
  ty check: {package: ty}
  pyrefly check: {package: pyrefly}
  bandit: {package: bandit, config: [.bandit]}
  lint-imports: {package: import-linter, config: [.importlinter], keys: [importlinter]}
  codespell: {modes: [-w], package: codespell}
  typos: {modes: [-w], package: typos, config: [_typos.toml]}
  doc8: {package: doc8}
  yamllint: {package: yamllint, config: [.yamllint*]}
  cog: {check: cog --check, modes: [-r], package: cogapp}
  poetry check: {}
  pre-commit run: {package: pre-commit}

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
  tsgo: {node: true, config: [tsconfig*.json, jsconfig.json]}
  vue-tsc: {node: true, config: [tsconfig*.json]}
  svelte-check: {node: true, config: [tsconfig*.json]}
  tsd: {node: true}
  knip: {node: true}

  cargo fmt: {check: cargo fmt --check, fix: cargo fmt, config: [rustfmt.toml, .rustfmt.toml]}
  cargo clippy: {config: [clippy.toml, .clippy.toml], keys: [lints]}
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
# With one of these, a tool checks nothing.
idle: [--version, -V, --help, --watch, --exit-zero, --init]
# Variables of a CI step that change what a tool finds.
variables: [RUSTFLAGS, MYPYPATH, PYTHONPATH, DJANGO_SETTINGS_MODULE]

# GitHub actions that run a tool. {args} is the action's `args` or `options`, and {src} its `src`.
actions:
  astral-sh/ruff-action: {run: "ruff {args} {src}", args: check}
  psf/black: {run: "black {args} {src}"}
  crate-ci/typos: {run: typos}
  golangci/golangci-lint-action: {run: "golangci-lint run {args}"}
  pre-commit/action: {run: pre-commit run}
  j178/prek-action: {run: pre-commit run}

# Targets of make, just, tox and nox, and package scripts, that are looked into though no CI calls them.
targets: [lint, check, typecheck, type-check, check-types, type, typing, mypy, flake8, style, vet, clippy,
          format-check, check-format, "format:check", fmt-check, "fmt:check", format, fmt]

# The rest are regular expressions, in which white space does not count.
# A target with such a name is run whole if it holds a command that is no tool, and none that is `never` run.
checking_name: (?!.*(fix|write|watch|staged|test|update)) (.*[\W_])? (lint|(type|spell)?check)s? ([\W_]|$)
# Commands that test, install, publish or reach another machine.
never: >-
  (?!test\s) ((python3?|node|bash|sh|pnpm|yarn|bun)\s)? (\S*[/._-])?
  ( (py|unit|run|vi|c)? (tests?|specs?|publish|release|deploy|upload|install) ([._-]\S*)?
    | rspec|jest|mocha|ava|tap|c8|nyc|coverage|twine|gh|docker|sudo|curl|wget|ssh|scp|rsync|aws|kubectl|terraform|helm
    | codecov|coveralls|apt|apt-get|apk|brew|corepack|rustup|tox|nox ) (\s|$)
  | \S+ (\s+(-\S+|tool|pip|python|mod|run|\S+\.py))*
    \s+ (-*test|nextest|install|i|ci|sync|add|get|download|uninstall|publish|deploy|release|upload|push) (\s|$)
# Commands that decide nothing.
inert: (echo|printf|set|source|\.|true|exit|break|continue|return|ls|pwd)(\s|$)
# Other commands of a CI that are not worth naming as checks that Pawl leaves out.
plumbing: >-
  (test|\[+|git|cat|cp|mv|rm|ln|mkdir|touch|chmod|tar|zip|unzip|sed|awk|tee|jq|tr|cut|head|tail|sort|find|date|uname
   |which|sleep|build|unset|pushd|popd|gzip|basename|dirname|base64|cksum|tree|nvm) (\s|$)
  | (npm|pnpm|yarn|poetry) (\s+-\S+)* \s+ (config|ls|rm|remove) (\s|$)
  | (python3?|sh|bash) (\s-|$) | .*\s(build|--version|-V|freeze|list|cache|metadata|venv)(\s|$)
# A finding of mypy, pyright, ty, pylint or tsc that a name or a module does not exist.
missing_name: >-
  .*\b(attr-defined|import-not-found|reportAttributeAccessIssue|reportMissingImports|unresolved-(attribute|import)
       |E0401|E0611|E1101|TS230[57]|TS2339|TS2614|TS2724)\b
  |.*_test\.go:.*\bundefined\b
