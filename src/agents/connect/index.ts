// Connects coding agents to a folder. docs/reference/agents.md describes the files.
export { applyPlan } from "./apply";
export { agentFindings, connectionWarnings, describeLastHeard } from "./findings";
export { installLauncher } from "./launcher";
export { withoutLauncherVariables } from "./launcher-scripts";
export { planConnect, planDisconnect } from "./plan";
export { isConnected } from "./connected";
export { connectedAgents, hookFilesOf } from "./record";
export { watchHookFile } from "./watch-hooks";
export type { ConfigChange, ConnectPlace, ConnectPlan, Runtime } from "./types";
