import { Scratch, type Declared } from "../scratch";
import { Editor, type EditorOptions } from "./editor";

export { Editor, runCli, type EditorOptions } from "./editor";
export { eventually } from "./workbench";

/**
 * Call once in a `describe`. Scratch folders and editors are removed after each test, or after the
 * last one when `lifetime` is "suite". A failed test leaves a screenshot in .cache/screenshots.
 */
export function useEditor(lifetime: "test" | "suite" = "test") {
  const scratches: Scratch[] = [];
  const editors: Editor[] = [];

  afterEach("take a screenshot of a failure", async function () {
    if (this.currentTest.state === "failed") await photograph(this.currentTest.fullTitle());
  });
  (lifetime === "test" ? afterEach : after)("close the editor", async () => {
    await Promise.all(editors.splice(0).map((editor) => editor.stop()));
    scratches.splice(0).forEach((scratch) => scratch.dispose());
  });

  async function photograph(title: string) {
    const editor = editors.at(-1);
    if (!editor?.page || editor.page.isClosed()) return;
    const name = `failed-${title.replace(/\W+/g, "-").slice(0, 120)}`;
    console.log(`      Screenshot: ${await editor.screenshot(name)}`);
  }

  return {
    makeScratch(files: Record<string, Declared> = {}) {
      const scratch = new Scratch(files);
      scratches.push(scratch);
      return scratch;
    },
    async startEditor(scratch: Scratch, options?: EditorOptions) {
      const editor = new Editor(scratch, options);
      editors.push(editor);
      return editor.start();
    },
  };
}

/** For scripts outside mocha: runs `use` in an editor on a scratch folder, then removes both. */
export async function withEditor(
  scratch: Scratch,
  options: EditorOptions,
  use: (editor: Editor) => Promise<unknown>,
) {
  const editor = new Editor(scratch, options);
  try {
    await use(await editor.start());
  } catch (error) {
    if (editor.page) console.error(`Screenshot: ${await editor.screenshot("failed-script")}`);
    throw error;
  } finally {
    await editor.stop();
    scratch.dispose();
  }
}
