// Under `node --test` each file has a process of its own. This selects those, and notices one that stops early.
const { writeSync } = require("node:fs");
const { isMainThread } = require("node:worker_threads");
const { openReport, restoreEnvironment, wanted } = require("./report.cjs");

if (process.env.NODE_TEST_CONTEXT && isMainThread) {
  const file = require("node:path").resolve(process.argv[1]);
  if (!wanted(file)) process.exit(0);
  restoreEnvironment();
  const tell = openReport("node");
  tell(file, [], "running");
  writeSync(1, `# ${file}\n`); // tells the reporter whose tests follow: it sees only where each one was defined

  const exit = process.exit;
  let cutShort = false;
  process.exit = (code) => {
    cutShort = !/node:internal\/test_runner/.test(new Error().stack.split("\n")[2]); // that is --test-force-exit
    exit.call(process, code);
  };
  process.on("exit", () => {
    if (cutShort) tell(file, [], "failed", "process.exit() was called before the file's tests had finished.");
    else tell(file, [], "loaded");
  });
}
