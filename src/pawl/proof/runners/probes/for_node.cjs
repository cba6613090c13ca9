// Under `node --test` each file has a process of its own. This selects those, and notices one that stops early.
const { spawnSync } = require("node:child_process");
const { writeSync } = require("node:fs");
const { isMainThread } = require("node:worker_threads");
const { namesIn, openReport, restoreEnvironment, wanted } = require("./report.cjs");

const FILTER = "--test-name-pattern";

// Node matches a test's own title, and then runs all that is inside it. A title may itself hold "::".
function filter(name) {
  const parts = name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").split("::");
  return `${FILTER}=^(${parts.map((_, index) => parts.slice(index).join("::")).join("|")})($|::|\\[)`;
}

if (process.env.NODE_TEST_CONTEXT && isMainThread) {
  const file = require("node:path").resolve(process.argv[1]);
  if (!wanted(file)) process.exit(0);
  if (namesIn(file).length && !process.execArgv.some((word) => word.startsWith(FILTER))) {
    // Node reads the flag only as it starts, and Node 20 refuses it in NODE_OPTIONS.
    const words = [...process.execArgv, ...namesIn(file).map(filter), ...process.argv.slice(1)];
    process.exit(spawnSync(process.execPath, words, { stdio: "inherit" }).status ?? 1);
  }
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
