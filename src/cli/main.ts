const args = process.argv.slice(2);

// A hook runs on every tool call and must never fail, so it neither loads nor passes through the parser.
if (args[0] === "hook" && !args.includes("--help") && !args.includes("-h")) {
  const named = args.slice(1).find((word) => !word.startsWith("-"));
  const options = { named, connectedOnly: args.includes("--connected-only") };
  void import("../agents/hooks/hook-process").then(({ runHookProcess }) => runHookProcess(options));
} else {
  void Promise.all([import("./program"), import("./commands")]).then(
    async ([{ runProgram }, { COMMANDS }]) => {
      // The exit code is set, not forced, so that everything written still reaches a slow pipe.
      process.exitCode = await runProgram(COMMANDS, args);
    },
  );
}

export {};
