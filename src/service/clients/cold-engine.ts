// What a hook needs only when no warm engine answers.
export { startWarmEngine, warmSecondsOf } from "./background";
export { connectFolder } from "./connect";
