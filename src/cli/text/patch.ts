import { styled, verbatim, type Line, type Style } from "./line";

const HUNK_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

export function patchLine(line: string): Line {
  return verbatim(line.replaceAll("\t", "    "), HUNK_STYLES[line.charAt(0)]);
}

/** A patch for a person to read. Binary data is left out, and the lines are escaped like any others. */
export function readablePatch(patch: Uint8Array): Line[] {
  const lines: Line[] = [];
  let part: "header" | "hunks" | "binary" = "header";
  for (const line of new TextDecoder().decode(patch).split("\n").slice(0, -1)) {
    if (line.startsWith("diff --git ")) part = "header";
    else if (part === "header" && line.startsWith("@@")) part = "hunks";

    if (part === "hunks") {
      lines.push(patchLine(line));
    } else if (part === "header" && line === "GIT binary patch") {
      lines.push(styled("dim", "Binary data is left out on a terminal."));
      part = "binary";
    } else if (part === "header") {
      lines.push(verbatim(line, "bold"));
    }
  }
  return lines;
}
