// What package.json says of the tools. `npm run docs` writes it there.
import * as z from "zod";
import { inputSchemaOf, TOOLS } from "../../agents/tools/table";

export const WRITE_TOOLS_KEY = "checkpoint.writeTools";

export const folderInput = z.looseObject({
  folder: z
    .string()
    .optional()
    .describe("The workspace folder's name or path. Needed when several are open."),
});

export function toolContributions(): object[] {
  return TOOLS.map(({ name, title, description, input, writes }) => ({
    name,
    toolReferenceName: name,
    displayName: title,
    userDescription: title,
    modelDescription: description,
    canBeReferencedInPrompt: true,
    icon: "$(history)",
    ...(writes !== "nothing" && { when: WRITE_TOOLS_KEY }),
    inputSchema: inputSchemaOf(input.extend(folderInput.shape)),
  }));
}
