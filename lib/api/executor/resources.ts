import type { z } from "zod";
import { text } from "../fields.ts";

const EVERY_RESOURCE = ["cpu", "memory", "ephemeral_storage"];
const CONSUMERS = [
  { prefix: "", whose: "the build container", resources: EVERY_RESOURCE },
  { prefix: "service_", whose: "each service container", resources: EVERY_RESOURCE },
  { prefix: "helper_", whose: "the helper container", resources: EVERY_RESOURCE },
  { prefix: "pod_", whose: "the job pod as a whole", resources: ["cpu", "memory"] },
];

/** Each of these has a `_request` and a `_limit` field, and each of those an `_overwrite_max_allowed`. */
export const RESOURCE_STEMS: string[] = CONSUMERS.flatMap(({ prefix, resources }) =>
  resources.map((resource) => prefix + resource),
);

export const resourceFields: Record<string, z.ZodOptional<z.ZodString>> = Object.fromEntries(
  CONSUMERS.flatMap(({ prefix, whose, resources }) =>
    resources.flatMap((resource) =>
      ["request", "limit"].flatMap((bound) => {
        const key = `${prefix}${resource}_${bound}`;
        return [
          [key, text(`The ${resource.replace("_", " ")} ${bound} of ${whose}, as a quoted quantity.`)],
          [`${key}_overwrite_max_allowed`, text(`Lets a job choose its own \`${key}\`, up to this.`)],
        ];
      }),
    ),
  ),
);
