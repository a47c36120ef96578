import { z } from "zod";
import { flag, integer, listOf, optional, requiredText, text, textMap, titled } from "../fields.ts";
import { fieldRef, quantity, resourceFieldRef } from "./container.ts";

const path = requiredText("The file's path in the volume.");
const mode = integer("The file's permission bits.");
const defaultMode = integer("Permission bits of files that set none.");
const readOnly = flag("Attach it read-only.");
const name = requiredText("An object in this namespace.");

const keys = {
  items: listOf(titled("KeyToPath", { key: requiredText("The key."), path, mode }), "Mount only these keys."),
  optional: flag("Start even if the object or a key is missing."),
};

const podFields = {
  items: listOf(
    titled("PodFieldFile", {
      path,
      mode,
      fieldRef: optional(fieldRef, "From the pod."),
      resourceFieldRef: optional(resourceFieldRef, "From the container's resources."),
    }),
    "The files.",
  ),
};

const projection = titled("Projection", {
  configMap: optional(z.object({ name, ...keys }), "Keys of a ConfigMap."),
  secret: optional(z.object({ name, ...keys }), "Keys of a Secret."),
  downwardAPI: optional(z.object(podFields), "Facts about the pod."),
  serviceAccountToken: optional(
    z.object({ path, audience: text("Who the token is for."), expirationSeconds: integer("Its lifetime.") }),
    "A token of the manager's ServiceAccount.",
  ),
});

export const volume = titled("Volume", {
  name: requiredText("What `runner_volume_mounts` calls it."),
  configMap: optional(z.object({ name, ...keys, defaultMode }), "Keys of a ConfigMap."),
  secret: optional(z.object({ secretName: name, ...keys, defaultMode }), "Keys of a Secret."),
  emptyDir: optional(
    z.object({ medium: text("`Memory` for a tmpfs."), sizeLimit: optional(quantity, "Its largest size.") }),
    "Scratch space.",
  ),
  hostPath: optional(
    z.object({ path: requiredText("The path."), type: text("What must be there, such as `Directory`.") }),
    "A path of the node.",
  ),
  persistentVolumeClaim: optional(z.object({ claimName: name, readOnly }), "A PersistentVolumeClaim."),
  nfs: optional(
    z.object({ server: requiredText("The server."), path: requiredText("The exported path."), readOnly }),
    "An NFS share.",
  ),
  csi: optional(
    z.object({
      driver: requiredText("The CSI driver."),
      fsType: text("The file system."),
      readOnly,
      volumeAttributes: textMap("Passed to the driver."),
      nodePublishSecretRef: optional(z.object({ name }), "A Secret for the driver."),
    }),
    "An inline CSI volume.",
  ),
  image: optional(
    z.object({ reference: requiredText("The image."), pullPolicy: text("When to pull it.") }),
    "The files of an image.",
  ),
  downwardAPI: optional(z.object({ ...podFields, defaultMode }), "Facts about the pod."),
  projected: optional(
    z.object({ sources: listOf(projection, "The sources."), defaultMode }),
    "Several sources in one.",
  ),
});

export const volumeMount = titled("VolumeMount", {
  name: requiredText("One of `runner_volumes`."),
  mountPath: requiredText("Where the manager sees it."),
  readOnly: flag("Mount it read-only."),
  recursiveReadOnly: text("`Disabled`, `IfPossible` or `Enabled`."),
  subPath: text("Mount only this path of the volume."),
  subPathExpr: text("Like `subPath`, with `$(VARIABLE)` expanded."),
  mountPropagation: text("`None`, `HostToContainer` or `Bidirectional`."),
});
