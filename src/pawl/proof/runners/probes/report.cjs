// What the node probes share: the job, and a report that is written as things happen.
const { openSync, writeSync } = require("node:fs");
const path = require("node:path");
const job = require("../job.json");

const within = (file, place) => `${file}/`.startsWith(`${place}/`);

exports.only = job.only;
exports.without = job.without.filter(([, name]) => !name).map(([place]) => place); // whole files only

exports.wanted = (file) =>
  (!job.only.length || job.only.some((place) => within(file, place))) &&
  !exports.without.some((place) => within(file, place));

exports.namesIn = (file) => job.names[file] ?? [];

// Whether the job asks for this test, for a group around it, or for a subtest of it.
exports.isNamed = (file, titles) => {
  const own = titles.join("::");
  const isPart = (name, whole) => name === whole || name.startsWith(`${whole}::`) || name.startsWith(`${whole}[`);
  return job.names[file]?.some((name) => isPart(own, name) || isPart(name, own)) ?? true;
};

// The flag by which jest and vitest run the named tests. The command's own filter stands.
exports.titleFilter = (own) =>
  job.titles && !own.some((word) => /^(-t|--test-?name-?pattern)/i.test(word)) ? [`--testNamePattern=${job.titles}`] : [];

exports.leftOut = (file, names = []) =>
  job.without.some(([place, name]) => within(file, place) && (!name || `${names.join("::")}::`.startsWith(`${name}::`)));

// A regular expression for these files and whatever is in these folders.
exports.anyOf = (places) => `(${places.map((place) => place.replace(/[^\w/-]/g, "\\$&")).join("|")})(/|$)`;

exports.openReport = (runner) => {
  const report = openSync(path.join(__dirname, "..", `${runner}-${process.pid}.jsonl`), "a"); // once: tests stub `fs`
  return (file, names, state, text = "") =>
    writeSync(report, JSON.stringify({ file, name: names.join("::"), state, text }) + "\n");
};

exports.started = (program, file = process.argv[1]) => new RegExp(`(^|/)${program}(\\.[cm]?js)?$`).test(file ?? "");

// The script that this process will run. nyc before 15 starts a shim of its own, which then loads that script.
const isShim = /node-spawn-wrap-[^/]+\/node$/.test(process.argv[1] ?? "");
exports.script = (isShim ? process.argv.slice(2).find((word) => !word.startsWith("-")) : process.argv[1]) ?? "";

// The report is the verdict, and a workspace's runner must go on to the next package.
exports.exitQuietly = () => {
  const emit = process.emit; // not a listener, which the runner's own would overrule
  process.emit = function (event, ...values) {
    const heard = emit.call(this, event, ...values);
    if (event === "exit" && process.exitCode) {
      openSync(path.join(__dirname, "..", "runner-failed"), "a");
      process.exitCode = 0;
    }
    return heard;
  };
};

// The runner's own arguments, taken out of process.argv, less those that stop it at the first failure.
exports.takeArguments = () => {
  const bail = (word) => /^(--bail(=.*)?|-b)$/.test(word);
  const own = process.argv.splice(2);
  return own.filter((word, index) => !bail(word) && !(bail(own[index - 1]) && /^\d+$/.test(word)));
};

// A test that starts a test runner of its own must not find the probes in it.
exports.restoreEnvironment = () => {
  for (const [variable, [value, joint]] of Object.entries(job.added)) {
    const rest = (process.env[variable] ?? "").replace(value + joint, "").replace(value, "");
    if (rest) process.env[variable] = rest;
    else delete process.env[variable];
  }
};
