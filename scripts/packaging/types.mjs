// Writes the declarations of the package's entries, and of the files that those declarations import.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { root } from "../setup/places.mjs";

const ENTRIES = { library: "service/library/library", langgraph: "langgraph/saver" };

/** Twice, since LangGraph's own types differ between `import` and `require`. */
export async function writeTypes(outdir) {
  const { default: ts } = await import("typescript");
  const modules = new Set(Object.values(ENTRIES));
  for (const name of modules) {
    const fileName = join(root, "src", `${name}.ts`);
    const { outputText, diagnostics } = ts.transpileDeclaration(readFileSync(fileName, "utf8"), {
      fileName,
      reportDiagnostics: true,
    });
    if (diagnostics.length > 0)
      throw new Error(`${fileName}: ${ts.flattenDiagnosticMessageText(diagnostics[0].messageText, "\n")}`);
    for (const kind of ["c", "m"]) {
      const text = outputText.replace(/from "(\.[^"]+)"/g, (_, path) => {
        modules.add(posix.join(posix.dirname(name), path));
        return `from "${path}.${kind}js"`;
      });
      const target = join(outdir, "types", `${name}.d.${kind}ts`);
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, text);
    }
  }
}
