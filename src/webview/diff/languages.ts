import type { LanguageFn } from "highlight.js";
import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import dart from "highlight.js/lib/languages/dart";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import kotlin from "highlight.js/lib/languages/kotlin";
import lua from "highlight.js/lib/languages/lua";
import makefile from "highlight.js/lib/languages/makefile";
import markdown from "highlight.js/lib/languages/markdown";
import php from "highlight.js/lib/languages/php";
import powershell from "highlight.js/lib/languages/powershell";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import scss from "highlight.js/lib/languages/scss";
import sql from "highlight.js/lib/languages/sql";
import swift from "highlight.js/lib/languages/swift";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { baseName } from "../../model/paths";

/** Each grammar, with the extensions or whole names of its files. */
const LANGUAGES: Record<string, [LanguageFn, ...string[]]> = {
  bash: [bash, "sh", "bash", "zsh", "bashrc", "zshrc", "profile"],
  c: [c, "c"],
  cpp: [cpp, "cpp", "cc", "cxx", "h", "hpp", "hh"],
  csharp: [csharp, "cs"],
  css: [css, "css"],
  dart: [dart, "dart"],
  dockerfile: [dockerfile, "dockerfile", "containerfile"],
  go: [go, "go"],
  ini: [ini, "ini", "toml", "cfg", "env", "editorconfig", "properties"],
  java: [java, "java"],
  javascript: [javascript, "js", "jsx", "mjs", "cjs"],
  json: [json, "json", "jsonc", "json5", "jsonl", "ipynb"],
  kotlin: [kotlin, "kt", "kts"],
  lua: [lua, "lua"],
  makefile: [makefile, "makefile", "mk"],
  markdown: [markdown, "md", "mdx", "markdown"],
  php: [php, "php"],
  powershell: [powershell, "ps1", "psm1"],
  python: [python, "py", "pyi"],
  ruby: [ruby, "rb", "gemfile", "rakefile"],
  rust: [rust, "rs"],
  scss: [scss, "scss", "less"],
  sql: [sql, "sql"],
  swift: [swift, "swift"],
  typescript: [typescript, "ts", "tsx", "mts", "cts"],
  xml: [xml, "xml", "html", "htm", "svg", "vue", "svelte", "csproj", "plist"],
  yaml: [yaml, "yaml", "yml"],
};

const languageByEnding = new Map<string, string>();
for (const [name, [grammar, ...endings]] of Object.entries(LANGUAGES)) {
  hljs.registerLanguage(name, grammar);
  for (const ending of endings) languageByEnding.set(ending, name);
}

export function languageOf(path: string): string | undefined {
  const name = baseName(path).toLowerCase();
  return languageByEnding.get(name.slice(name.lastIndexOf(".") + 1));
}
