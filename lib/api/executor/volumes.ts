import { z } from "zod";
import { flag, listOf, requiredText, text, textMap, titled } from "../fields.ts";

// Plain strings, not `requiredText`: an object stored with an empty one must stay writable.
const mount = {
  name: text("The volume's name; for a Secret, ConfigMap or claim also that object's name."),
  mount_path: text("Where the job's containers see it."),
  sub_path: text("Mount only this path of the volume."),
};
const read_only = flag("Mount it read-only.");
const mount_propagation = text("`None`, `HostToContainer` or `Bidirectional`.");
const keyed = z.object({ ...mount, read_only, items: textMap("Keys to mount, each with its file name.") });

export const volumes = titled("JobVolumes", {
  host_path: listOf(
    z.object({
      ...mount,
      read_only,
      mount_propagation,
      host_path: text("Path on the node; `mount_path` if left out."),
    }),
    "Paths of the node.",
  ),
  pvc: listOf(z.object({ ...mount, read_only, mount_propagation }), "PersistentVolumeClaims."),
  config_map: listOf(keyed, "ConfigMaps of the job namespace."),
  secret: listOf(keyed, "Secrets of the job namespace."),
  empty_dir: listOf(
    z.object({
      ...mount,
      mount_propagation,
      medium: text("`Memory` for a tmpfs."),
      size_limit: text("Its largest size, as a quantity."),
    }),
    "Scratch space that lasts one job.",
  ),
  csi: listOf(
    z.object({
      ...mount,
      read_only,
      driver: text("The CSI driver."),
      fs_type: text("The file system."),
      volume_attributes: textMap("Passed to the driver."),
    }),
    "Inline CSI volumes.",
  ),
  nfs: listOf(
    z.object({
      name: requiredText("The volume's name."),
      mount_path: requiredText("Where the job's containers see it."),
      sub_path: mount.sub_path,
      server: requiredText("The NFS server."),
      path: requiredText("The exported path."),
      read_only,
    }),
    "NFS shares.",
  ),
});
