// A reporter for jest. Its own JSON is lost when a test ends the process.
const { readFileSync } = require("node:fs");
const { exitQuietly, openReport } = require("./report.cjs");

module.exports = class {
  onRunStart() {
    this.tell = openReport("jest");
    exitQuietly();
  }

  onTestFileStart(file) {
    this.tell(file.path, [], "running");
  }

  onTestFileResult(file, result) {
    this.tell(file.path, [], result.testExecError ? "failed" : "loaded", result.failureMessage ?? "");
    const lines = readFileSync(file.path, "utf8").split("\n");
    for (const test of result.testResults) {
      const meantToFail = test.failing ?? /\.failing\b/.test(lines[test.location?.line - 1]); // jest 29 doesn't say
      const state = ["passed", "failed"].includes(test.status) && !meantToFail ? test.status : "skipped";
      this.tell(file.path, [...test.ancestorTitles, test.title], state, test.failureMessages.join("\n"));
    }
  }
};
