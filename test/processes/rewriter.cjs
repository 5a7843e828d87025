// Rewrites files in place, in bursts: a count at the start of each, and then the same count at its end.
const fs = require("node:fs");

const files = process.argv.slice(2).map((path) => ({
  descriptor: fs.openSync(path, "r+"),
  end: fs.statSync(path).size - 4,
}));
const bytes = Buffer.alloc(4);
let count = 0;

(function burst(round) {
  for (const stop = performance.now() + (round % 40); performance.now() < stop;) {
    bytes.writeUInt32BE(++count);
    for (const { descriptor, end } of files) {
      fs.writeSync(descriptor, bytes, 0, 4, 0);
      fs.writeSync(descriptor, bytes, 0, 4, end);
    }
  }
  if (round === 1) console.log("writing");
  setTimeout(burst, (round * 7) % 40, round + 1);
})(1);
