// Adds the job's files to AVA's arguments, and reports what each of its workers says.
const { ChildProcess } = require("node:child_process");
const { relative } = require("node:path");
const { inspect } = require("node:util");
const { Worker, isMainThread } = require("node:worker_threads");
const { exitQuietly, namesIn, only, openReport, restoreEnvironment, started, without } = require("./report.cjs");

const pattern = (place) => relative(".", place).replace(/[()[\]{}*?!+@]/g, "\\$&");
// Not every version can escape a character in a title, so a star stands for those that have a meaning.
const match = (name) => ["", "[*", "::*"].map((rest) => `--match=${name.replace(/[*!\\"']+/g, "*")}${rest}`);
const describe = ({ err = {} }) => {
  const details = (err.formattedDetails ?? err.values ?? []).map(({ label, formatted }) => `${label}\n${formatted}`);
  return [err.message, ...details, err.stack ?? inspect(err)].join("\n");
};

if (isMainThread && started("(ava|ava/cli|ava/entrypoints/cli)")) {
  restoreEnvironment();
  exitQuietly();
  process.argv.push("--no-fail-fast", ...only.map(pattern), ...without.map((place) => `!${pattern(place)}`));
  if (!process.argv.some((word) => /^(-m|--match)/.test(word))) process.argv.push(...only.flatMap(namesIn).flatMap(match));
  const tell = openReport("ava");

  function hear(worker, event) {
    const { file, chosen } = worker.pawl;
    const report = (state, text) => tell(file, [event.title], state, text);
    if (event.type === "declared-test") worker.pawl.declared.add(event.title);
    else if (event.type === "selected-test") {
      chosen.add(event.title);
      report(event.skip || event.todo ? "skipped" : "running");
    } else if (event.type === "test-passed") report(event.knownFailing ? "skipped" : "passed");
    else if (event.type === "test-failed") report("failed", describe(event));
    else if (event.err) tell(file, [], "failed", describe(event)); // a hook, or an error outside any test
  }

  // A worker is a thread or a process. It gets its file with its options.
  function listen(worker, options) {
    const { file, declared, chosen } = (worker.pawl = { file: options.file, declared: new Set(), chosen: new Set() });
    worker.on("message", (message) => message?.ava && hear(worker, message.ava));
    worker.on("exit", () => declared.forEach((title) => chosen.has(title) || tell(file, [title], "skipped"))); // `.only`
  }

  const plainSpawn = ChildProcess.prototype.spawn;
  ChildProcess.prototype.spawn = function (...values) {
    const result = plainSpawn.apply(this, values);
    const send = this.send;
    this.send &&= (message, ...rest) => {
      if (message?.ava?.type === "options") listen(this, message.ava.options);
      return send.call(this, message, ...rest);
    };
    return result;
  };
  require("node:worker_threads").Worker = class extends Worker {
    constructor(path, settings) {
      super(path, settings);
      if (settings?.workerData?.options?.file) listen(this, settings.workerData.options);
    }
  };
  require("node:module").syncBuiltinESMExports();
}
