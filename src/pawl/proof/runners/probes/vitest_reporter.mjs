// A reporter for vitest. Its own JSON counts `test.fails` as passing, and is lost when a run is killed.
import shared from "./report.cjs";

const describe = (errors = []) =>
  errors.map((error) => [error.stack ?? error.message, error.diff].join("\n")).join("\n");

export default class {
  onInit(vitest) {
    vitest.config.coverage.reportOnFailure = true; // or another feature's red test would hide a missed threshold
    this.tell = shared.openReport("vitest");
    shared.exitQuietly();
  }

  onTestModuleQueued(module) {
    this.tell(module.moduleId, [], "running");
  }

  onTestModuleEnd(module) {
    if (["passed", "failed", "skipped"].includes(module.state())) this.tell(module.moduleId, [], "loaded");
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  // What vitest called before version 3.
  onFinished(files = [], errors = []) {
    for (const file of files) this.walk(file.filepath, file, []);
    for (const error of errors) {
      const guilty = error.VITEST_TEST_PATH;
      if (guilty) this.tell(guilty, [], "failed", describe([error]));
    }
  }

  walk(file, task, names) {
    const { state, errors } = task.result ?? {};
    if (task.tasks) {
      if (errors?.length) this.tell(file, names, "failed", describe(errors));
      for (const inner of task.tasks) this.walk(file, inner, [...names, inner.name]);
    } else if (task.fails || ["skip", "todo"].includes(state ?? task.mode)) {
      this.tell(file, names, "skipped");
    } else {
      this.tell(file, names, state === "pass" ? "passed" : "failed", describe(errors) || "It never finished.");
    }
  }
}
