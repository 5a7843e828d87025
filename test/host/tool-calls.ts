import * as vscode from "vscode";

/** In a test, the host answers yes to a tool's confirmation. */
export async function invoke(name: string, input: object = {}) {
  const result = await vscode.lm.invokeTool(`checkpoint_${name}`, { input, toolInvocationToken: undefined });
  return (result.content[0] as vscode.LanguageModelTextPart).value;
}
