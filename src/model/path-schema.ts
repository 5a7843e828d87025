import * as z from "zod";

/** Relative to the folder, with `/`. "" or "." is the folder itself. */
export const folderPath = z
  .string()
  .refine(
    (given) => !/^\/|\0/.test(given) && !given.split("/").includes(".."),
    "must be a path inside the folder",
  )
  .transform((given) =>
    given
      .split("/")
      .filter((name) => name !== "" && name !== ".")
      .join("/"),
  );
