import type { ConnectPlace } from "../../agents/connect";

export function placeOfFolder({ folder }: { folder: string }): ConnectPlace {
  return { folder, environment: process.env };
}
