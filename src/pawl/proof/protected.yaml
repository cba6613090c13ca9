# What a session may not change, as globs, under the reason that the model is given.

# Under any task.
kit:
  it is part of the agent's own set-up:
    [/agent.yaml, /init.sh, /.pawl/hooks/, /.pawl/phases/, /.pawl/stages/, /.pawl/tools/, /.pawl/prompts/, /.pawl/checks/,
     /.claude/settings*.json, /.mcp.json, /.worktreeinclude]
  Claude Code runs it: [/.pawl/claude-hook]
  it is a git hook, or configures one:
    [/.husky/, /.githooks/, /.pre-commit-config.yaml, /lefthook.yml, /.lefthook.yml, /.lintstagedrc*]

# While a feature is being built.
feature:
  it instructs the agent:
    [CLAUDE.md, CLAUDE.local.md, AGENTS.md, .claude/, /.agents/, "**/.agents/skills/", /skills/**/*.md, /.pawl/specs/]
  submodules are other repositories: [/.gitmodules]
  it defines the project's CI, which runs with its secrets:
    - /.{github,gitea,forgejo}/{workflows,actions}/
    - /.{circleci,buildkite,woodpecker,semaphore,teamcity,tekton,azure-pipelines,gitlab/ci}/
    - /.{travis,drone,cirrus,woodpecker,appveyor}.{yml,yaml}
    - /{azure-pipelines*,bitbucket-pipelines,appveyor,cloudbuild*,buildspec*}.{yml,yaml}
    - "*.gitlab-ci.yml"
    - Jenkinsfile*

# The same, but open to a feature of kind `setup`. New files of these names count too.
test_configuration:
  it configures the tools that run the tests: [noxfile.py, .npmrc, "**/.cargo/config*"]
  it would be imported in place of the test runner, or ahead of it:
    [/pytest.py, /pytest/, /_pytest/, /pluggy*, /unittest.py, /unittest/, sitecustomize*, usercustomize*]

# Likewise, and with `existing_tests: flag` also open to a session that writes tests.
test_setup:
  it configures the tests:
    - conftest.py
    - pytest.ini
    - .pytest.ini
    - pytest.toml
    - .pytest.toml
    - jest.config.*
    - jest.setup.*
    - vitest.config.*
    - vitest.setup.*
    - vitest.workspace.*
    - setupTests.*
    - .mocharc*
    - ava.config.*
    - .taprc
    - .rspec
    - "{spec,rails,test}_helper.rb"
    - playwright.config.*
    - "**/.config/nextest.toml"

# Only files that were there when the session began; test files are also known by their names.
existing:
  it is an existing test, or a test's data:
    [tests/, test/, __tests__/, testdata/, __snapshots__/, tap-snapshots/, __mocks__/, "*.snap", "*.ambr"]
