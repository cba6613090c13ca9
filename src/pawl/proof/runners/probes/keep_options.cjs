// A package script that sets NODE_OPTIONS would hide the probes. In the package manager, this makes it add to them.
const { prototype } = require("node:child_process").ChildProcess;

const spawn = prototype.spawn;
prototype.spawn = function (options) {
  const keep = (word, index) =>
    options.args[index - 1] === "-c" ? word.replace(/\bNODE_OPTIONS=/g, 'NODE_OPTIONS="$NODE_OPTIONS "') : word;
  return spawn.call(this, Object.assign(options, { args: options.args.map(keep) }));
};
