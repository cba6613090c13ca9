// A reporter for Playwright. With PAWL_LISTING it writes there what `--list` found.
const { writeFileSync } = require("node:fs");
const { exitQuietly } = require("./report.cjs");

let expected = [];
let tell;

const describe = (error) => {
  const where = error.location && `${error.location.file}:${error.location.line}`;
  return [error.stack ?? error.message ?? error.value, error.snippet, where].filter(Boolean).join("\n");
};

// The file that was loaded, which need not be where the test is defined. A project is a parameter of the test.
function place(test) {
  let file = test.parent;
  while (file.parent.parent.parent) file = file.parent; // above it are a project and the root
  const [, project, , ...titles] = test.titlePath();
  const names = titles.filter(Boolean);
  return [file.location.file, project ? [...names.slice(0, -1), `${names.at(-1)}[${project}]`] : names];
}

module.exports = class {
  static expect(tests, report) {
    expected = tests;
    tell = report;
  }

  errors = [];
  folders = [];
  tests = [];

  onBegin(config, suite) {
    this.folders = [...new Set(config.projects.map((project) => project.testDir))];
    this.tests = suite.allTests();
  }

  onError(error) {
    this.errors.push(describe(error));
  }

  onTestEnd(test, result) {
    if (result.status !== test.expectedStatus && result.retry < test.retries) return; // it will be tried again
    if (result.status === "skipped" || test.expectedStatus !== "passed") tell?.(...place(test), "skipped");
    else tell?.(...place(test), result.status === "passed" ? "passed" : "failed", result.errors.map(describe).join("\n"));
  }

  onEnd() {
    const { errors, folders, tests } = this;
    if (process.env.PAWL_LISTING) {
      writeFileSync(process.env.PAWL_LISTING, JSON.stringify({ errors, folders, tests: tests.map(place) }));
    } else if (tell) {
      exitQuietly();
      // The server or the global set-up failed.
      const noneRan = errors.length && !tests.some((test) => test.results.length);
      for (const test of noneRan ? expected : []) tell(...test, "failed", errors.join("\n"));
    }
  }
};
