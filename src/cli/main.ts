// The executable. A hook runs on every tool call and must never fail, so it is all that this file holds: the
// commands and the engine are another bundle, which is loaded only when it is needed.
import { runHookProcess } from "../agents/hooks/hook-process";
import { loadProgram } from "./load-program";

const args = process.argv.slice(2);

if (args[0] === "hook" && !args.includes("--help") && !args.includes("-h")) {
  const named = args.slice(1).find((word) => !word.startsWith("-"));
  const connectedOnly = args.includes("--connected-only");
  const checkOnly = args.includes("--check-only");
  let loaded: ReturnType<typeof loadProgram> | undefined;
  const program = (): ReturnType<typeof loadProgram> => (loaded ??= loadProgram(process.env));
  void runHookProcess({
    named,
    connectedOnly,
    checkOnly,
    loadEngine: () => program().loadEngine(),
    loadRouter: () => program().loadRouter(),
  });
} else {
  // The exit code is set, not forced, so that everything written still reaches a slow pipe.
  void loadProgram(process.env)
    .runCommandLine(args)
    .then((exitCode) => (process.exitCode = exitCode));
}
