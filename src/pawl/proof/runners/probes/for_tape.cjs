// Makes tape run the job's tests, go on after a file or a test that throws, and report each one.
const { existsSync, realpathSync } = require("node:fs");
const Module = require("node:module");
const { dirname, isAbsolute } = require("node:path");
const { inspect } = require("node:util");
const { exitQuietly, isNamed, leftOut, openReport, restoreEnvironment, script, started, wanted } = require("./report.cjs");

if (started("tape", script)) {
  restoreEnvironment();
  exitQuietly();
  const tell = openReport("tape");
  const program = realpathSync(script);
  const bin = dirname(program);
  let current; // the file that is being loaded

  function load(file, plain) {
    if (leftOut((current = file))) return undefined;
    const failed = (error) => void tell(file, [], "failed", inspect(error));
    try {
      const loaded = plain(file);
      return loaded instanceof Promise ? loaded.catch(failed) : loaded;
    } catch (error) {
      return failed(error);
    }
  }

  // Before version 5.2 it loads each file with a plain `require`.
  const imports = existsSync(`${bin}/import-or-require.js`);
  const plainLoad = Module._load;
  Module._load = function (request, parent, ...rest) {
    const plain = () => plainLoad.call(this, request, parent, ...rest);
    if (parent?.filename !== program) return plain();
    if (request === "./import-or-require") return (file) => load(file, plain());
    return isAbsolute(request) && !imports ? load(request, plain) : plain();
  };

  function watch(test, file, names) {
    const failures = [];
    let isSkipped = test._skip || test._todo || !test._cb;
    test.on("prerun", () => tell(file, names, "running"));
    test.on("test", (inner) => watch(inner, file, [...names, inner.name]));
    test.on("result", (result) => {
      if (result.ok !== false) return;
      isSkipped ||= result.todo || result.skip;
      if (result.todo || result.skip) return;
      const { name, expected, actual, error } = result;
      failures.push(inspect({ name, expected, actual, error }));
      tell(file, names, "failed", failures.join("\n")); // also one that comes after the test's end
    });
    test.on("end", () => failures.length || tell(file, names, isSkipped ? "skipped" : "passed"));
    const run = test.run;
    test.run = () => {
      try {
        run.call(test);
      } catch (error) {
        test.error(error || "It threw.");
        if (!test.ended) test.end();
      }
    };
  }

  const { prototype } = require(`${bin}/../lib/results`);
  const push = prototype.push;
  prototype.push = function (test) {
    if (!wanted(current) || !isNamed(current, [test.name]) || leftOut(current, [test.name])) return;
    tell(current, [test.name], "waiting");
    watch(test, current, [test.name]);
    push.call(this, test);
  };
}
