import { clusterRoleName, ROLES } from "../../api/names.ts";
import { GROUP } from "../../api/spec.ts";
import { clusterObject, type Kubectl, list } from "../kubectl.ts";
import { attempt, type ByKind, getNamed, listKinds, type Reading } from "./reading.ts";

export const SERVICE_NAME = "gitlab-runner-hooks";
/** As its manifests and its Helm chart label it. */
export const METACONTROLLER_NAMES = ["metacontroller", "metacontroller-helm"];
export const NAME_LABEL = "app.kubernetes.io/name";
export const CRDS = ["runners", "multirunners", "runnerclasses"].map((plural) => `${plural}.${GROUP}`);
export const CLUSTER_ROLES = ROLES.map(clusterRoleName);

const CONTROLLER_RESOURCES = "compositecontrollers.metacontroller.k8s.io,decoratorcontrollers.metacontroller.k8s.io";

export interface Installation {
  crds: Reading;
  roles: Reading;
  controllers: Reading;
  /** What runs the service and Metacontroller, in whichever namespace. */
  programs: ByKind<"Deployment" | "StatefulSet" | "Service" | "Pod">;
}

export async function readInstallation(kubectl: Kubectl): Promise<Installation> {
  const filter = `--selector=${NAME_LABEL} in (${[SERVICE_NAME, ...METACONTROLLER_NAMES].join()})`;
  const [crds, roles, controllers, programs] = await Promise.all([
    getNamed(kubectl, { customresourcedefinitions: CRDS }),
    getNamed(kubectl, { clusterroles: CLUSTER_ROLES }),
    attempt("list Metacontroller's controllers", list(kubectl, clusterObject, [CONTROLLER_RESOURCES])),
    listKinds(kubectl, ["Deployment", "StatefulSet", "Service", "Pod"], { namespace: undefined, filter }),
  ]);
  return { crds, roles, controllers, programs };
}
