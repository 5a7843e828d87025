import { chromium } from "playwright-core";
import { ensureChromium } from "./programs.mjs";

/** Headless Chromium that can reach nothing but loopback. */
export async function launchBrowser(env) {
  return chromium.launch({
    executablePath: await ensureChromium(),
    env,
    // Playwright still ends the browser on exit; the signals belong to processes.mjs.
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--no-proxy-server",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}

/** For `newContext` and `newPage`. Compressing the workbench for loopback would take the server seconds. */
export const pageOptions = { reducedMotion: "reduce", extraHTTPHeaders: { "accept-encoding": "identity" } };
