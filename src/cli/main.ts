import { COMMANDS } from "./commands";
import { runProgram } from "./program";

// The exit code is set, not forced, so that everything written still reaches a slow pipe.
void runProgram(COMMANDS, process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
