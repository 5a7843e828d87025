declare module "*.css";

/** Provided by VS Code. It may be called only once. */
declare function acquireVsCodeApi(): { postMessage(message: unknown): void };
