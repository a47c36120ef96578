import { z } from "zod";
import { tokenSource } from "./credentials.ts";
import { completable, count, flag, optional, type Rule, requiredText, text, titled, withRules } from "./fields.ts";

function together<Key extends string>(first: Key, second: Key): Rule<Partial<Record<Key, unknown>>> {
  return {
    cel: `has(self.${first}) == has(self.${second})`,
    message: `${first} and ${second} go together; leave both out to use workload identity`,
    holds: (store) => (store[first] === undefined) === (store[second] === undefined),
    afterMerge: true,
  };
}

const s3 = withRules(
  completable(
    titled("S3Cache", {
      bucket_name: requiredText("The bucket."),
      server_address: text("`host[:port][/path]` of the store, without a scheme; AWS when left out."),
      bucket_location: text("The bucket's region; looked up when left out."),
      authentication_type: optional(
        z.enum(["iam", "access-key"]),
        "`access-key` is implied by giving keys. `iam` uses the manager pod's own identity.",
      ),
      access_key: optional(tokenSource, "The access key id."),
      secret_key: optional(tokenSource, "The secret access key."),
      session_token: optional(tokenSource, "The session token of temporary keys."),
      server_side_encryption: optional(
        z.enum(["S3", "KMS", "DSSE-KMS", "AES256", "aws:kms", "aws:kms:dsse"]),
        "How the store encrypts uploads. The last three are AWS's names for the first three.",
      ),
      server_side_encryption_key_id: text("The KMS key to encrypt with."),
      role_arn: text("A role to assume for cache transfers."),
      upload_role_arn: text("A role to assume for uploads only."),
      assume_role_max_concurrency: count("How many role assumptions may be under way at once."),
      disable_assume_role_credentials_caching: flag("Assume the role afresh for each transfer."),
      insecure: flag("Talk plain HTTP to the store."),
      accelerate: flag("Use S3 Transfer Acceleration."),
      dual_stack: flag("Use endpoints with both IPv4 and IPv6; on when left out."),
      path_style: flag("Put the bucket in the path, not the host name; detected when left out."),
    }),
  ),
  [together("access_key", "secret_key")],
);

const gcs = withRules(
  completable(
    titled("GcsCache", {
      bucket_name: requiredText("The bucket."),
      access_id: optional(tokenSource, "E-mail address of the service account that signs URLs."),
      private_key: optional(tokenSource, "That account's PEM private key."),
      credentials_file: text("Path of a JSON key on the manager, mounted with `runner_volumes`."),
      universe_domain: text("The Google Cloud universe, where it is not `googleapis.com`."),
    }),
  ),
  [together("access_id", "private_key")],
);

const azure = completable(
  titled("AzureCache", {
    account_name: requiredText("The storage account."),
    container_name: requiredText("The blob container."),
    account_key: optional(tokenSource, "The account's shared key; without it the manager pod's identity is used."),
    storage_domain: text("The blob endpoint's domain, outside Azure's public cloud."),
  }),
);

export const CACHE_TYPES = ["s3", "gcs", "azure"] as const;

export const cache = withRules(
  completable(
    titled("Cache", {
      type: z.enum(CACHE_TYPES).describe("The kind of store; the section of the same name configures it."),
      path: text("A prefix for every object name."),
      shared: flag("Share caches between runners. Without it a replaced runner starts with an empty cache."),
      max_uploaded_archive_size: count("Largest archive to upload, in bytes."),
      s3: optional(s3, "Amazon S3 or a compatible store."),
      gcs: optional(gcs, "Google Cloud Storage."),
      azure: optional(azure, "Azure Blob Storage."),
    }),
    ...CACHE_TYPES.map((type) => [type]),
  ),
  CACHE_TYPES.map((type) => ({
    cel: `!has(self.type) || self.type != '${type}' || has(self.${type})`,
    message: `a cache of type ${type} needs the ${type} section`,
    holds: (value) => value.type !== type || value[type] !== undefined,
    afterMerge: true,
  })),
);

export type Cache = z.output<typeof cache>;
