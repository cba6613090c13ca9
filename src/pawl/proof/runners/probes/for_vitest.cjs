// Adds to vitest's arguments: the job's files, no stopping early, no cache in the tree, and our reporter.
const { dirname } = require("node:path");
const { only, restoreEnvironment, started, takeArguments, titleFilter, without } = require("./report.cjs");

if (started("vitest")) {
  restoreEnvironment();
  const own = takeArguments();
  const command = ["run", "watch", "dev"].includes(own[0]) ? own.splice(0, 1) : [];
  const flags = ["--bail=0", "--reporter=default", `--reporter=${dirname(__dirname)}/node_modules/reporter.mjs`];
  if (!own.some((word) => /^--(no-)?cache/.test(word))) flags.push("--no-cache");
  if (!own.some((word) => word.startsWith("--passWithNoTests"))) flags.push("--passWithNoTests");
  flags.push(...titleFilter(own));
  process.argv.push(...command, ...only, ...own, ...flags, ...without.map((place) => `--exclude=${place}{,/**}`));
}
