// Preloaded into a real process. It lists the process's file-system steps, such as "write /a/b", and
// signals the process itself at the Nth that matches. A kill at a write lets half of the bytes through.
const fs = require("node:fs");

const { match, nth, signal = "SIGKILL", log } = JSON.parse(process.env.TRIPWIRE);
const pattern = new RegExp(match);
const real = { ...fs };
const paths = new Map();
const steps = [];

function writeLog() {
  const descriptor = real.openSync(log, "w");
  real.writeSync(descriptor, JSON.stringify(steps));
  real.closeSync(descriptor);
}

function describe(call, [first, second]) {
  if (call === "open") return `${second & fs.constants.O_CREAT ? "create" : "open"} ${first}`;
  if (call === "rename" || call === "symlink") return `${call} ${second}`;
  return `${call} ${paths.get(first) ?? first}`;
}

for (const call of "open write fsync ftruncate rename unlink mkdir rmdir chmod symlink".split(" ")) {
  fs[`${call}Sync`] = (...args) => {
    const step = describe(call, args);
    if (pattern.test(step) && steps.push(step) === nth) {
      if (call === "write" && signal === "SIGKILL")
        real.writeSync(args[0], args[1], 0, args[3] >> 1, args[4]);
      writeLog();
      process.kill(process.pid, signal);
    }
    const result = real[`${call}Sync`](...args);
    if (call === "open") paths.set(result, args[0]);
    return result;
  };
}

process.on("exit", writeLog);
