import { requireTrust } from "../agents/trust";

export function requireTrustForRemotes(): void {
  requireTrust("a remote exchanges this folder's history with another machine");
}
