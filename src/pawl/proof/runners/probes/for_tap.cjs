// In node-tap's runner this prevents stopping early. In a test file's process it keeps a copy of the TAP.
const { openSync, writeSync } = require("node:fs");
const { join, resolve } = require("node:path");
const { isMainThread } = require("node:worker_threads");
const { exitQuietly, restoreEnvironment, started, takeArguments, wanted } = require("./report.cjs");

const open = (name) => openSync(join(__dirname, "..", name), "a");

if (started("tap")) {
  process.argv.push(...takeArguments(), "--no-bail");
  open("tap-started");
  exitQuietly();
} else if (process.env.TAP_CHILD_ID && isMainThread) {
  const file = resolve(process.argv[1]);
  if (!wanted(file)) {
    writeSync(1, "1..0\n");
    process.exit(0);
  }
  restoreEnvironment();
  const copy = open(`${process.pid}.tap`);
  writeSync(copy, `${file}\n`);
  const write = process.stdout.write;
  process.stdout.write = function (chunk, ...rest) {
    writeSync(copy, chunk);
    return write.call(this, chunk, ...rest);
  };
  process.on("uncaughtExceptionMonitor", (error) => writeSync(copy, `# ${error?.stack ?? error}\n`));
}
