// Loaded with --require: logs each synchronous file call that names a path to the file in FILE_CALLS.
const fs = require("node:fs");

const log = fs.openSync(process.env.FILE_CALLS, "a");
const { writeSync } = fs;
const { O_WRONLY, O_RDWR } = fs.constants;
const opensToWrite = (flags = "r") =>
  typeof flags === "number" ? flags & (O_WRONLY | O_RDWR) : flags !== "r";

for (const name of Object.keys(fs).filter((key) => key.endsWith("Sync") || key === "watch")) {
  const real = fs[name];
  fs[name] = Object.assign((path, ...rest) => {
    const writes =
      name === "openSync" ? opensToWrite(rest[0]) : !/stat|read|realpath|exists|access|watch/.test(name);
    if (typeof path === "string") writeSync(log, `${writes ? "write" : name} ${path}\n`);
    return real(path, ...rest);
  }, real);
}
