// A reporter for jest. Its own JSON is lost when a test ends the process.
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
    for (const test of result.testResults) {
      const counts = ["passed", "failed"].includes(test.status) && !test.failing;
      this.tell(file.path, [...test.ancestorTitles, test.title], counts ? test.status : "skipped", test.failureMessages.join("\n"));
    }
  }
};
