import { INCLUSION_NOTE } from "../../model/inclusion";
import { Scope } from "../../model/paths";
import { clip, nameSome } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { skippedLines } from "../text/paths";

export const include: CommandDefinition<string[]> = {
  name: "include",
  operands: "<PATH...>",
  summary: "protect paths that an ignore rule or the size limit leaves out",
  json: "{include}",
  details: `It saves a checkpoint at once. ${INCLUSION_NOTE}\nTo see or change the list: checkpoint config include`,
  async run(invocation, operands) {
    const paths = await invocation.paths(operands);
    const config = await invocation.call("include", { paths });
    // Or the version that is there now could be overwritten before anything holds it.
    const { checkpoint, skipped } = await invocation.call("save", {
      label: `Included ${clip(nameSome(paths), 120)}`,
    });
    const scope = new Scope(paths);
    return {
      json: { include: config.include },
      text: [
        `Included ${nameSome(paths)}, and saved checkpoint ${checkpoint.shortId}.`,
        ...skippedLines(skipped.filter(({ path }) => scope.contains(path))),
        INCLUSION_NOTE,
      ],
    };
  },
};
