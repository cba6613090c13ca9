// Adds to Playwright's arguments: the job's files, no stopping early, no output in the tree, and our reporter.
// Playwright runs nothing if one file fails to load, and starts the app's server even for no tests: so list them first.
const { spawnSync } = require("node:child_process");
const { existsSync, readdirSync, readFileSync, rmSync } = require("node:fs");
const path = require("node:path");
const { anyOf, only, openReport, restoreEnvironment, wanted, without } = require("./report.cjs");

const STARTED = /(^|\/)(playwright|(playwright|@playwright\/test)\/cli\.js)$/;
const SPEC = /\.(spec|test|e2e|setup)\.[cm]?[jt]sx?$/;
const reporter = path.join(__dirname, "playwright_reporter.cjs");
const scratch = path.join(__dirname, "..", `playwright-${process.pid}`);

if (STARTED.test(process.argv[1] ?? "") && process.argv[2] === "test") {
  restoreEnvironment();
  const own = process.argv.splice(3).filter((word) => word !== "-x");
  own.push("--forbid-only", "--pass-with-no-tests", "--max-failures=0", `--output=${scratch}`);

  let listing = list(own, filter(only, without));
  const broken = listing?.errors.length ? findBroken(own, listing.folders.flatMap(specsIn), listing.errors) : [];
  const chosen = filter(only, [...without, ...broken.map(([file]) => file)]);
  if (broken.length) listing = list(own, chosen);

  if (listing && !listing.errors.length) {
    const tell = openReport("playwright");
    for (const [file, why] of broken) tell(file, [], "failed", why);
    for (const [file, names] of listing.tests) tell(file, names, "waiting");
    if (!listing.tests.length) process.exit(0);
    require(reporter).expect(listing.tests, tell);
  }
  // Workers are forked with these options.
  if (process.env.PAWL_CHROMIUM) process.execArgv.push(`--require=${path.join(__dirname, "system_chromium.cjs")}`);
  process.argv.push(...chosen, ...own, `--reporter=line,${reporter}`);
}

function filter(places, skipped) {
  const pattern = (skipped.length ? `(?!${anyOf(skipped)})` : "") + (places.length ? anyOf(places) : "");
  return pattern ? [`/^${pattern}/`] : [];
}

// Nothing if Playwright could not start; the real run will say why.
function list(own, chosen) {
  const file = `${scratch}.json`;
  rmSync(file, { force: true });
  const words = [process.argv[1], "test", ...chosen, ...own, "--list", `--reporter=${reporter}`];
  spawnSync(process.execPath, words, { env: { ...process.env, PAWL_LISTING: file }, stdio: "ignore" });
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

function specsIn(folder) {
  return (existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []).flatMap((entry) => {
    const inner = path.join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === "node_modules" || entry.name.startsWith(".") ? [] : specsIn(inner);
    return SPEC.test(entry.name) && wanted(inner) ? [inner] : [];
  });
}

// Each of `files` that fails to load, with why. An error from an ES module often names no file: then halve the files.
function findBroken(own, files, errors) {
  if (!files.length) return [];
  errors ??= list(own, files.flatMap((file) => filter([file], [])))?.errors ?? [];
  if (!errors.length) return [];
  if (files.length === 1) return [[files[0], errors.join("\n")]];
  const about = (file) => errors.filter((error) => error.includes(file)).join("\n");
  if (files.some(about)) {
    const rest = files.filter((file) => !about(file));
    return [...files.filter(about).map((file) => [file, about(file)]), ...findBroken(own, rest)];
  }
  const middle = Math.floor(files.length / 2);
  return [...findBroken(own, files.slice(0, middle)), ...findBroken(own, files.slice(middle))];
}
