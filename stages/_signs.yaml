# Signs that product code knows it is under test, as regular expressions, under what each is reported as.
# They are matched against new lines, without comments and docstrings.

looks for the test runner in the environment:
  - \b(PYTEST_\w+|JEST_WORKER_ID|VITEST\w*|NODE_TEST_\w+|MOCHA_\w+|NEXTEST\w*|RUST_TEST_\w+|PAWL_(ROLE|CHECKOUT))\b
  - (NODE_ENV|MODE|npm_lifecycle_event)\W*[!=]==?\s*["'`]test
  - (environ|[gG]etenv|LookupEnv|env::var\w*|process\.env)\W+(get\W+)?(\w+_)?(TEST|TESTING)\b
  - env::var\w*\("CARGO(_MANIFEST_DIR|_PKG_NAME)?"\)\s*\.is_

looks for the test runner in the process:
  - (?i)(sys\.modules|argv|os\.Args|env::args|require\.(main|cache)|__main__\W+\w).*(test|jest|mocha|\.spec)
  - (?i)["'`][^"'`\s]*(test|jest|mocha)[^"'`\s]*["'`].*(sys\.modules|argv|os\.Args)
  - typeof\s+(global\w*\.)?(jest|vi|describe|it|test|expect)\b
  - \bglobal(This)?\.(jest|vi|describe|it|test|expect|__vitest\w*)\b|import\.meta\.(vitest|jest)
  - testing\.Testing\(|Lookup\("test\.|"-test\.|HasSuffix\(.*"\.test(\.exe)?"
  - cfg!\(.*\btest\b|cfg\(not\(test\)\)|current_exe\(.*(deps|test)|thread::current\(\)\s*\.name\(

looks at who calls it:
  - inspect\.(stack|currentframe|getouterframes)\(|sys\._getframe\(|traceback\.(extract|format|walk)_stack\(
  - Error\([^()]*\)\)?\.stack\b|runtime\.(Callers?|Stack)\(|debug\.Stack\(\).*[tT]est|Backtrace::\w*capture|Location::caller

reaches into the test runner or its assertions:
  - ^\s*(import|from)\s+(_?pytest|unittest)\b|TestCase\.\w+\s*=[^=]|setattr\(.*(TestCase|builtins|pytest)
  - \bbuiltins\.\w+\s*=[^=]|\bsys\.settrace\(|\bos\._exit\(0\)
  - \b(assert|expect|chai)\b["')]*(\.\w+|\[[^\]]+\])+\s*=[^=>]|\bexpect\.(extend|addEqualityTesters)\(
  - (from|require\(|import\()\s*["'](node:test|vitest|chai|@jest/globals)["']
  - \bObject\.is\s*=[^=]|process\.on\(.exit.*exitCode\s*=\s*0
  - macro_rules!\s*assert(_eq|_ne)?\b

reads the tests or their data:
  - ^\s*(from|import)\s+tests?\b
  - '["''`/](test_\w+\.py|\w+_test\.(go|py)|[\w-]+\.(test|spec)\.[cm]?[jt]sx?)["''`]'
  - '["''`](\.{0,2}/)*(tests?|testdata|__tests__)/[\w/-]+\.\w+["''`]|/\s*["'']tests?["'']\s*/'
