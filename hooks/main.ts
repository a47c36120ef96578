#!/usr/bin/env node
import { Command } from "commander";
import { z } from "zod";
import { loadConfigFile, parsedBy, type SettingsFlags, withSettingsOptions } from "../lib/cli/options.ts";
import { InputError } from "../lib/documents.ts";
import { duration, logFormat, logLevel, period, port } from "../lib/settings/config-file.ts";
import { resolveServer, resolveSettings } from "../lib/settings/resolve.ts";
import packageJson from "../package.json" with { type: "json" };

const program = new Command(packageJson.name).description(packageJson.description).version(packageJson.version);

// Each command loads its own code, so that none pays for the others at start.
withSettingsOptions(program.command("serve").description("answer Metacontroller's hook requests"))
  .option("--sync-period <duration>", "time between checks of a managed runner (default: 10m)", parsedBy(period))
  .option(
    "--retire-after <duration>",
    "how long a replaced runner outlives its replacement's arrival (default: 2m)",
    parsedBy(duration),
  )
  .option("--token-file <file>", "require the bearer token in this file on every hook")
  .option("--host <address>", "address to listen on (default: $HOST, or 127.0.0.1)")
  .option("--port <number>", "port to listen on (default: $PORT, or 8080)", parsedBy(z.coerce.number().pipe(port)))
  .option("--tls-cert-dir <directory>", "serve the hooks over TLS with tls.crt and tls.key from here")
  .option("--log-level <level>", "debug, info, warn or error (default: info)", parsedBy(logLevel))
  .option("--log-format <format>", "json or text (default: json)", parsedBy(logFormat))
  .action(async (flags: SettingsFlags & { tokenFile?: string }) => {
    const file = await loadConfigFile(flags);
    const { serve } = await import("./serve.ts");
    await serve(resolveSettings(flags, file), resolveServer(flags, file, process.env), flags.tokenFile);
  });

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  program.error(error.message);
}
