// Adds to jest's arguments: the job's files, no stopping early, and our reporter.
const { anyOf, only, openReport, restoreEnvironment, started, takeArguments, titleFilter, without } = require("./report.cjs");

if (started("jest")) {
  restoreEnvironment();
  const own = takeArguments();
  const pattern = "^(?=/)" + (without.length ? `(?!${anyOf(without)})` : "") + (only.length ? anyOf(only) : "");
  const reporters = ["--reporters=default", `--reporters=${__dirname}/jest_reporter.cjs`];
  const flags = ["--bail=0", "--passWithNoTests", "--testLocationInResults", ...reporters];
  process.argv.push(...(only.length || without.length ? [pattern] : []), ...own, ...titleFilter(own), ...flags);
  process.on("exit", (code) => code || openReport("jest")); // with no tests, jest starts no reporter
}
