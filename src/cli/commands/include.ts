import { INCLUSION_NOTE } from "../../model/inclusion";
import { nameSome } from "../../model/wording";
import type { CommandDefinition } from "../command";

export const include: CommandDefinition<string[]> = {
  name: "include",
  operands: "<PATH...>",
  summary: "protect paths that an ignore rule or the size limit leaves out",
  json: "{include}",
  details: `${INCLUSION_NOTE}\nTo see or change the list: checkpoint config include`,
  async run(invocation, operands) {
    const paths = await invocation.paths(operands);
    const config = await invocation.call("include", { paths });
    return {
      json: { include: config.include },
      text: [
        `Included ${nameSome(paths)}. Protection starts with the next save: ${invocation.spell("save")}`,
        INCLUSION_NOTE,
      ],
    };
  },
};
