#!/usr/bin/env node
import { Command, CommanderError, Option } from "commander";
import { z } from "zod";
import { EFFECTS } from "../lib/cli/diff/effects.ts";
import type { SweepFlags } from "../lib/cli/jobs/sweep.ts";
import type { TopFlags } from "../lib/cli/jobs/top.ts";
import {
  allNamespaces,
  listOf,
  loadConfigFile,
  namespaceName,
  objectName,
  outputFormat,
  parsedBy,
  type SettingsFlags,
  withClusterOptions,
  withKubectlOptions,
  withSettingsOptions,
} from "../lib/cli/options.ts";
import { exitOnFailedWrites } from "../lib/cli/output.ts";
import { InputError } from "../lib/core/documents.ts";
import { duration, logFormat, logLevel, period, port } from "../lib/settings/config-file.ts";
import { resolveServer, resolveSettings } from "../lib/settings/resolve.ts";
import packageJson from "../package.json" with { type: "json" };

exitOnFailedWrites();

const program = new Command(packageJson.name)
  .description(packageJson.description)
  .version(packageJson.version)
  // Commander would exit right after printing its help, before a failed write is noticed.
  .exitOverride();

type Action<Operand, Flags> = (operand: Operand, flags: Flags) => Promise<void>;

/** Each command loads its own code, so that none pays for the others at start. */
function lazily<Operand, Flags>(load: () => Promise<Action<Operand, Flags>>): Action<Operand, Flags> {
  return async (operand, flags) => (await load())(operand, flags);
}

withSettingsOptions(program.command("serve").description("answer Metacontroller's hook requests"))
  .option("--sync-period <duration>", "time between checks of a managed runner (default: 10m)", parsedBy(period))
  .option(
    "--retire-after <duration>",
    "how long a manager gets to load a new configuration, and a replaced runner is kept (default: 2m)",
    parsedBy(duration),
  )
  .option("--gardener", "also serve Gardener's Extensions; only gitlab.com is then allowed by default")
  .option("--token-file <file>", "require the bearer token in this file on every hook")
  .option("--host <address>", "address to listen on (default: $HOST, or 127.0.0.1)")
  .option("--port <number>", "port to listen on (default: $PORT, or 8080)", parsedBy(z.coerce.number().pipe(port)))
  .option("--tls-cert-dir <directory>", "serve the hooks over TLS with the tls.crt and tls.key in this directory")
  .option("--log-level <level>", "debug, info, warn or error (default: info)", parsedBy(logLevel))
  .option("--log-format <format>", "json or text (default: json)", parsedBy(logFormat))
  .action(async (flags: SettingsFlags & { tokenFile?: string }) => {
    const file = await loadConfigFile(flags);
    const { serve } = await import("./serve.ts");
    await serve(resolveSettings(flags, file), resolveServer(flags, file, process.env), flags.tokenFile);
  });

withSettingsOptions(
  program.command("render").description("check manifests offline, and print the objects that they would get"),
)
  .argument("<file...>", "manifests, or - for standard input")
  .addOption(new Option("--toml", "print only config.toml").conflicts("payload"))
  .option("--payload", "print the request to send to /sync with curl")
  .option("--show-tokens", "do not mask credentials")
  .option("-n, --namespace <name>", "the namespace of objects that name none", parsedBy(namespaceName), "default")
  .action(lazily(async () => (await import("../lib/cli/render/render.ts")).render));

program
  .command("import")
  .description("turn a Helm release, a config.toml or a Runner of GitLab's operator into a Runner or MultiRunner")
  .argument("<file>", "the file, or - for standard input")
  .option(
    "--name <name>",
    "the object's name; also picks a release if the file has several (default: from the file)",
    parsedBy(objectName),
  )
  .option("-n, --namespace <name>", "the object's namespace (default: from the file)", parsedBy(namespaceName))
  .action(lazily(async () => (await import("../lib/cli/import/import.ts")).importFile));

withClusterOptions(
  program.command("adopt").description("take over the Go operator's objects, or objects restored from a backup"),
)
  .argument("[object...]", "NAME, runner/NAME or multirunner/NAME (default: all in the namespace)")
  .option("--apply", "carry the plan out; without it nothing is changed")
  .addOption(allNamespaces())
  .option(
    "--wait <duration>",
    "how long to wait for new managers to run and old ones to drain (default: 2m)",
    parsedBy(duration),
  )
  .action(lazily(async () => (await import("../lib/cli/adopt/adopt.ts")).adopt));

withClusterOptions(program.command("diff").description("say what applying manifests would do to managers and runners"))
  .argument("<file...>", "manifests, or - for standard input")
  .option("--from <file>", "compare with these manifests instead of the cluster")
  .option(
    "--fail-on <effects>",
    `exit with 1 on any of these comma-separated effects: ${EFFECTS.join(", ")}`,
    parsedBy(listOf(z.enum(EFFECTS))),
  )
  .addOption(outputFormat())
  .exitOverride((error) => {
    // 1 means that an effect was found.
    throw error.exitCode === 0 ? error : new CommanderError(2, error.code, error.message);
  })
  .action(lazily(async () => (await import("../lib/cli/diff/diff.ts")).diff));

withClusterOptions(program.command("doctor").description("find out why jobs fail or wait, without changing anything"))
  .argument("[object]", "NAME, runner/NAME or multirunner/NAME (default: all in the namespace)")
  .addOption(allNamespaces())
  .option(
    "--tags <tags>",
    "say which runners would take a job with these comma-separated tags",
    parsedBy(listOf(z.string())),
  )
  .addOption(outputFormat())
  .action(lazily(async () => (await import("../lib/cli/doctor/doctor.ts")).doctor));

withKubectlOptions(program.command("top").description("show how many jobs each object runs, and what they request"))
  .addOption(allNamespaces())
  .option("--class <name>", "only the objects that name this RunnerClass", parsedBy(objectName))
  .addOption(outputFormat())
  .action(async (flags: TopFlags) => (await import("../lib/cli/jobs/top.ts")).top(flags));

withClusterOptions(
  program.command("sweep").description("list the job pods that have lost their manager, or delete them"),
)
  .addOption(allNamespaces())
  .option(
    "--after <duration>",
    "the least time that a job pod may go on running without its manager (default: 1h)",
    parsedBy(duration),
  )
  .option("--apply", "delete the pods; without it nothing is changed")
  .addOption(outputFormat())
  .action(async (flags: SweepFlags) => (await import("../lib/cli/jobs/sweep.ts")).sweep(flags));

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode;
  else if (error instanceof InputError) {
    console.error(error.message);
    // Not `exitCode`: a listener that has started would keep the process alive.
    process.exit(1);
  } else throw error;
}
