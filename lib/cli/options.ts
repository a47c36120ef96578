import { type Command, InvalidArgumentError, Option } from "commander";
import { z } from "zod";
import { DNS_LABEL, DNS_SUBDOMAIN } from "../api/parent.ts";
import { readText } from "../core/documents.ts";
import { gitLabUrl } from "../core/url.ts";
import { buildNamespaceName, type ConfigFile, parseConfigFile } from "../settings/config-file.ts";
import type { Flags } from "../settings/resolve.ts";
import type { Settings } from "../settings/settings.ts";

export interface SettingsFlags extends Flags {
  config?: string;
}

export const namespaceName = z.string().regex(DNS_LABEL, "must be a namespace name");
export const objectName = z.string().regex(DNS_SUBDOMAIN, "must be lower-case letters, digits, - and .");

export function parsedBy<Value>(schema: z.ZodType<Value>): (text: string) => Value {
  return (text) => {
    const parsed = schema.safeParse(text);
    if (!parsed.success) throw new InvalidArgumentError(`(${parsed.error.issues[0]?.message})`);
    return parsed.data;
  };
}

export function listOf<Value>(item: z.ZodType<Value, string>): z.ZodType<Value[]> {
  const split = (text: string): string[] => text.split(",").flatMap((part) => part.trim() || []);
  return z.string().transform(split).pipe(z.array(item));
}

/** The options that change what children an object gets, for every command that works them out. */
export function withSettingsOptions(command: Command): Command {
  return command
    .option("--config <file>", "the service's configuration file; flags override it")
    .option(
      "--allowed-gitlab-urls <urls>",
      "comma-separated GitLab URLs that specs may name (default: any)",
      parsedBy(listOf(gitLabUrl)),
    )
    .option(
      "--allowed-build-namespaces <names>",
      "comma-separated namespaces where any Runner may run its jobs, or * for all but the class namespace",
      parsedBy(listOf(buildNamespaceName)),
    )
    .option(
      "--class-namespace <name>",
      "the namespace of the RunnerClasses' Secrets and ConfigMaps (default: gitlab-runner-hooks)",
      parsedBy(namespaceName),
    );
}

export interface KubectlFlags {
  namespace?: string;
  context?: string;
  kubeconfig?: string;
}

export interface ClusterFlags extends SettingsFlags, KubectlFlags {}

export function withClusterOptions(command: Command): Command {
  return withKubectlOptions(withSettingsOptions(command));
}

/** For the commands that read the cluster through kubectl. */
export function withKubectlOptions(command: Command): Command {
  return command
    .option("-n, --namespace <name>", "the namespace (default: kubectl's)", parsedBy(namespaceName))
    .option("--context <name>", "the kubeconfig context")
    .option("--kubeconfig <file>", "the kubeconfig file");
}

export function allNamespaces(): Option {
  return new Option("-A, --all-namespaces", "look in every namespace").conflicts("namespace");
}

export function outputFormat(): Option {
  return new Option("-o, --output <format>", "the output format").choices(["text", "json"]).default("text");
}

export async function loadConfigFile({ config }: SettingsFlags): Promise<ConfigFile> {
  return config === undefined ? {} : parseConfigFile(await readText(config), config);
}

/** Allows every build namespace, unless the flags say which ones the service allows. */
export function withAssumedBuildNamespaces(settings: Settings, flags: SettingsFlags): Settings {
  const areKnown = flags.config !== undefined || flags.allowedBuildNamespaces !== undefined;
  return areKnown ? settings : { ...settings, buildNamespaces: [{ name: "*", from: ["*"] }] };
}
