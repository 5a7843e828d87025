import { unescape } from "node:querystring";

/** Takes a password out of a URL. What is no URL, such as a path, is left to the engine. */
export function readTypedUrl(typed: string): { url: string; password?: string } {
  const text = typed.trim();
  if (!URL.canParse(text)) return { url: text };
  const url = new URL(text);
  // Not `searchParams`, which would turn a + into a space.
  const password = unescape(url.password || (/[?&]password=([^&]*)/.exec(url.search)?.[1] ?? ""));
  if (!password) return { url: text };
  url.password = "";
  url.search = url.search
    .slice(1)
    .split("&")
    .filter((pair) => !pair.startsWith("password="))
    .join("&");
  // Redis takes a lone word before the @ for a password, so there the user is a parameter.
  if (url.protocol.startsWith("redis") && url.username) {
    url.search += `${url.search ? "&" : ""}user=${url.username}`;
    url.username = "";
  }
  return { url: url.href, password };
}
