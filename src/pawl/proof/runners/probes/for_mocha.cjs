// Makes mocha run the job's tests to the end, in one process, and report each one.
const { realpathSync } = require("node:fs");
const { resolve } = require("node:path");
const { inspect } = require("node:util");
const { exitQuietly, isNamed, leftOut, openReport, restoreEnvironment, script, wanted } = require("./report.cjs");

// Given flags for node, mocha starts a second process, from the last of these.
const home = /(^|\/)(_?mocha(\.js)?|mocha\/lib\/cli\/cli(\.js)?)$/.test(script)
  ? realpathSync(require.resolve(script)).match(/^(.*)\/(bin|lib\/cli)\/[^/]+$/)?.[1]
  : undefined;

const titles = (item) => (item.root ? [] : [...titles(item.parent), item.title]);

if (home) {
  const library = require(home);
  const { prototype } = library.default ?? library;
  const plain = { loadFiles: prototype.loadFiles, loadFilesAsync: prototype.loadFilesAsync, run: prototype.run };
  const version = parseInt(require(`${home}/package.json`).version);
  if (version >= 4) process.argv.push("--exit"); // a test that fails often leaves its server open
  if (version >= 8) process.argv.push("--no-parallel");
  exitQuietly();

  let tell;
  let broken = false;

  // Every file is loaded, since any may hold root hooks. One at a time, to know which of them fail.
  function* eachFile(mocha) {
    restoreEnvironment();
    tell = openReport("mocha");
    mocha.bail(false);
    const files = mocha.files.filter((file) => !leftOut(resolve(file)));
    for (const file of files) {
      mocha.files = [file];
      tell(resolve(file), [], "loading");
      yield (error) => {
        tell(resolve(file), [], error ? "loading" : "loaded", error ? inspect(error) : "");
        broken ||= Boolean(error);
      };
    }
    mocha.files = files;
    if (broken) process.exit(); // a `describe` that threw is left open. Pawl runs mocha again without these files
  }

  prototype.loadFilesAsync &&= async function (...options) {
    prototype.loadFilesAsync = plain.loadFilesAsync; // a test may start a mocha of its own
    prototype.loadFiles = plain.loadFiles;
    for (const loaded of eachFile(this)) await plain.loadFilesAsync.apply(this, options).then(() => loaded(), loaded);
    select(this.suite);
  };

  // What mocha called before version 7.
  prototype.loadFiles = function () {
    prototype.loadFiles = plain.loadFiles;
    for (const loaded of eachFile(this)) {
      try {
        plain.loadFiles.call(this);
        loaded();
      } catch (error) {
        loaded(error);
      }
    }
    select(this.suite);
  };

  prototype.run = function (...options) {
    prototype.run = plain.run;
    return watch(plain.run.apply(this, options));
  };

  const waiting = new Map(); // by name, since a test that is tried again is a new object

  function report(test, state, text) {
    if (state === "waiting") waiting.set(test.file + test.fullTitle(), test);
    else waiting.delete(test.file + test.fullTitle());
    tell(test.file, titles(test), state, text);
  }

  function select(suite) {
    suite.tests = suite.tests.filter((test) => wanted(test.file) && !leftOut(test.file, titles(test)));
    suite.tests = suite.tests.filter((test) => isNamed(test.file, titles(test)));
    for (const test of suite.tests) report(test, "waiting");
    suite.suites.forEach(select);
  }

  function watch(runner) {
    runner.on("test", (test) => report(test, "running"));
    runner.on("pass", (test) => report(test, "passed"));
    runner.on("pending", (test) => report(test, "skipped"));
    runner.on("end", () => waiting.forEach((test) => report(test, "skipped"))); // by --grep or `.only`
    runner.on("fail", (failed, error) => {
      const text = inspect(error);
      if (failed.type === "test") return report(failed, "failed", text);
      // A hook, or an error outside any test. One that cleans up fails the tests that have passed too.
      failed.parent?.eachTest((test) => {
        if (test.state !== "passed" || !failed.title.startsWith('"before')) {
          report(test, "failed", `${failed.title}\n${text}`);
        }
      });
    });
    return runner;
  }
}
