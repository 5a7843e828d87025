import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const inText = (pattern) =>
  `:matches(Literal[value=${pattern}], TemplateElement[value.cooked=${pattern}], JSXText[value=${pattern}])`;

// Only the command line may name a command or a flag. Elsewhere advice is data, which each front end words itself.
const NO_COMMANDS = [
  {
    selector: inText(/(`|[Rr]un |[Uu]se )checkpoint [a-z-]/),
    message: "Name no command here. Use advise`...` with a remedy from src/model/remedy.ts.",
  },
  {
    selector: ":matches(MemberExpression > .property[name=hint], ObjectPattern > Property[key.name=hint])",
    message: "`hint` has terminal commands in it. Use `advice`, adviceOf() or explain().",
  },
];
const NO_FLAGS = {
  selector: inText(/[ (`]--[a-z]/),
  message: "Name no flag here. Use advise`...` with a remedy from src/model/remedy.ts.",
};

export default defineConfig(
  globalIgnores(["dist/", ".cache/", ".vscode-test/", "test/fixtures/"]),
  { linterOptions: { reportUnusedDisableDirectives: "error" } },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-unused-vars": ["error", { ignoreRestSiblings: true }] } },
  { files: ["**/*.{js,mjs,cjs}"], languageOptions: { globals: globals.node } },
  {
    files: ["**/*.{ts,tsx}"],
    extends: [typescript.configs.recommended],
    rules: {
      "no-unused-vars": "off",
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
    },
  },
  {
    files: ["src/**/*.{ts,tsx}"],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      "@typescript-eslint/await-thenable": "error",
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      // Advice in a plain template would print as [object Object].
      "@typescript-eslint/no-base-to-string": ["error", { checkUnknown: false }],
      "@typescript-eslint/no-explicit-any": "error",
      // The VS Code API returns Thenables, which can reject like any promise.
      "@typescript-eslint/no-floating-promises": ["error", { checkThenables: true }],
      "@typescript-eslint/no-misused-promises": "error",
    },
  },
  {
    files: ["src/**/*.{ts,tsx}"],
    ignores: ["src/cli/**", "src/model/errors.ts"],
    rules: { "no-restricted-syntax": ["error", ...NO_COMMANDS, NO_FLAGS] },
  },
  {
    // These write or recognise command lines, which are no advice.
    files: [
      "src/workflow/commands/**",
      "src/model/agents.ts",
      "src/agents/connect/commands.ts",
      "src/agents/tools/diff-tool.ts",
      "src/history/patch/git-patch.ts",
    ],
    rules: { "no-restricted-syntax": ["error", ...NO_COMMANDS] },
  },
);
