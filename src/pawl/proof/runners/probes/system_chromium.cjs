// Loaded into Playwright's workers. Where its own Chromium was never downloaded, the one on PATH takes its place.
const { createRequire } = require("node:module");
const { isMainThread } = require("node:worker_threads");

if (isMainThread) {
  // A process that a test forks must not load this.
  process.execArgv = process.execArgv.filter((option) => option !== `--require=${__filename}`);
  // The worker's script belongs to the Playwright that the project installed.
  const { chromium } = createRequire(process.argv[1])("playwright-core");
  const launch = chromium.launch.bind(chromium);
  chromium.launch = (options) =>
    launch(options).catch((error) => {
      if (!/Executable doesn't exist|distribution .* is not found/.test(error.message)) throw error;
      return launch({ ...options, executablePath: process.env.PAWL_CHROMIUM });
    });
}
