import { styled, type Line, type Style } from "./line";

const HUNK_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

/** A patch for a person to read. Binary data is left out, and the lines are escaped like any others. */
export function readablePatch(patch: Uint8Array): Line[] {
  const lines: Line[] = [];
  let part: "header" | "hunks" | "binary" = "header";
  for (const line of new TextDecoder().decode(patch).split("\n").slice(0, -1)) {
    if (line.startsWith("diff --git ")) part = "header";
    else if (part === "header" && line.startsWith("@@")) part = "hunks";

    if (part === "hunks") {
      const style = HUNK_STYLES[line.charAt(0)];
      const text = line.replaceAll("\t", "    ");
      lines.push(style ? styled(style, text) : text);
    } else if (part === "header" && line === "GIT binary patch") {
      lines.push(styled("dim", "Binary data is left out on a terminal."));
      part = "binary";
    } else if (part === "header") {
      lines.push(styled("bold", line));
    }
  }
  return lines;
}
