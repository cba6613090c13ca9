// A reporter for `node --test`.
import { resolve } from "node:path";
import { inspect } from "node:util";
import shared from "./report.cjs";

export default async function* (events) {
  const tell = shared.openReport("node");
  shared.exitQuietly();
  const names = [];
  let file;
  const output = new Map();
  for await (const { type, data } of events) {
    if (type === "test:stdout" || type === "test:stderr") {
      if (type === "test:stdout") file = resolve(data.file);
      const printed = output.get(resolve(data.file)) ?? "";
      output.set(resolve(data.file), (printed + data.message).slice(-4000));
      yield data.message;
    } else if (type === "test:start") {
      names.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:pass" || type === "test:fail") {
      const error = data.details.error;
      const text = error ? inspect(error.cause ?? error) : "";
      const excused = data.skip !== undefined || data.todo !== undefined;
      const state = excused ? "skipped" : error ? "failed" : "passed";
      if (data.nesting === 0 && resolve(data.name) === data.file) {
        // The file itself: it passes merely by having no tests.
        if (error) tell(data.file, [], "failed", `${output.get(data.file) ?? ""}\n${error.message}`);
      } else if (data.details.type !== "suite" || (state !== "passed" && error?.failureType !== "subtestsFailed")) {
        const full = [...names.slice(0, data.nesting), data.name];
        tell(file ?? data.file, full, state, text);
        yield `${state} ${full.join("::")}\n${text && text + "\n"}`;
      }
    }
  }
}
