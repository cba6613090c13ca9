# Corrections for bench/learning.py. `rejected` and `fresh` each give a file, a text in it, and what replaces that text.
# With no text, the replacement is appended. All were written before any check.
python-dotenv:
  verbose-load:
    said: A library must not print. Use the module's logger; only the CLI talks to the terminal.
    rejected: [src/dotenv/main.py, "        for k, v in self.dict().items():\n", "        print(\"Loading\", self.dotenv_path)\n        for k, v in self.dict().items():\n"]
    fresh: [src/dotenv/variables.py, "", "\n\ndef warn_unset(name: str) -> None:\n    import sys\n\n    sys.stderr.write(name + \" is not set\\n\")\n"]
  safe-load:
    said: Don't catch Exception and carry on. Catch the error that you expect, or let it through.
    rejected: [src/dotenv/main.py, "", "\n\ndef try_load(path: StrPath) -> bool:\n    try:\n        return load_dotenv(path)\n    except Exception:\n        return False\n"]
    fresh: [src/dotenv/ipython.py, "", "\n\ndef unload(ipython):\n    try:\n        ipython.magics_manager.magics[\"line\"].pop(\"dotenv\")\n    except (KeyError, BaseException) as error:\n        ipython.last_error = error\n"]
  log-missing:
    said: Pass arguments to the logger with %s, as the rest of the file does. Don't build the message first.
    rejected: [src/dotenv/main.py, "", "\n\ndef report_missing(key: str) -> None:\n    logger.warning(f\"Key {key} is missing.\")\n"]
    fresh: [src/dotenv/main.py, "", "\n\ndef report_count(count: int) -> None:\n    logger.info(\n        \"Loaded {} values.\".format(count),\n    )\n"]
  count-lines:
    said: Always give an encoding when you open a text file. The default differs on Windows.
    rejected: [src/dotenv/main.py, "", "\n\ndef count_lines(path: StrPath) -> int:\n    with open(path) as stream:\n        return len(stream.readlines())\n"]
    fresh: [src/dotenv/cli.py, "", "\n\ndef is_empty(path: str) -> bool:\n    import pathlib\n\n    return not pathlib.Path(path).read_text().strip()\n"]
  keys-command:
    said: Anything that users will notice needs a line in CHANGELOG.md, under Unreleased.
    rejected: [src/dotenv/cli.py, "", "\n\n@cli.command()\n@click.pass_context\ndef keys(ctx: click.Context) -> None:\n    \"\"\"List the keys.\"\"\"\n    click.echo(\"\\n\".join(dotenv_values(ctx.obj[\"FILE\"])))\n"]
    fresh: [src/dotenv/main.py, "{\"1\", \"true\", \"t\", \"yes\", \"y\"}", "{\"1\", \"true\", \"t\", \"yes\", \"y\", \"on\"}"]
cors:
  trim-methods:
    said: We still support Node 0.10, so this has to be ES5. No const, no arrow functions.
    rejected: [lib/index.js, "      methods = options.methods.join(',');", "      const trimmed = options.methods.map((each) => each.trim());\n      methods = trimmed.join(',');"]
    fresh: [lib/index.js, "  function configureCredentials(options) {", "  function configureCredentials(options = {}) {"]
  null-origin:
    said: Use === and !==, please. Loose comparison has bitten us with origins before.
    rejected: [lib/index.js, "    if (Array.isArray(allowedOrigin)) {", "    if (origin == 'null') {\n      return false;\n    }\n    if (Array.isArray(allowedOrigin)) {"]
    fresh: [lib/index.js, "    if (maxAge && maxAge.length) {", "    if (maxAge && maxAge.length != 0) {"]
  default-max-age:
    said: Never modify the options object that you are handed. People share and freeze those.
    rejected: [lib/index.js, "    var optionsCallback = null;", "    if (o && !o.maxAge) {\n      o.maxAge = 5;\n    }\n    var optionsCallback = null;"]
    fresh: [lib/index.js, "    var headers = options.exposedHeaders;", "    var headers = options.exposedHeaders;\n    delete options.exposedHeaders;"]
  async-origin-test:
    said: Tests must not wait on a timer; that is how they get flaky. Finish from the callback.
    rejected: [test/test.js, "    it('passes control to next middleware', function (done) {", "    it('waits for a slow origin', function (done) {\n      cors()(fakeRequest('GET'), fakeResponse(), function () {});\n      setTimeout(done, 50);\n    });\n\n    it('passes control to next middleware', function (done) {"]
    fresh: [test/issue-2.js, "", "\nit('settles', function (done) {\n  var timer = global.setInterval(function () {\n    clearInterval(timer);\n    done();\n  }, 20);\n});\n"]
  newer-after:
    said: We pin devDependencies to exact versions. No ranges there.
    rejected: [package.json, "\"after\": \"0.8.2\"", "\"after\": \"^0.8.2\""]
    fresh: [package.json, "\"nyc\": \"15.1.0\"", "\"nyc\": \"15.x\""]
