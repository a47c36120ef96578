import { existsSync } from "node:fs";
import { isOnPath } from "../../processes.ts";
import { metacontrollerLack } from "../install.ts";

/** Why the tests with a seed and a shoot cannot run, or undefined if they can. */
export function gardenerLack() {
  const lacks = [
    metacontrollerLack(),
    ...["gardener-resource-manager", "helm"].map((program) => !isOnPath(program) && `${program} is not on PATH`),
    !existsSync(process.env.GARDENER_CRDS ?? "") && "GARDENER_CRDS does not name a folder with Gardener's CRDs",
  ];
  return lacks.filter(Boolean).join(", ") || undefined;
}
