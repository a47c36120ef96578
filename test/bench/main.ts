import { mkdirSync } from "node:fs";
import { DEFAULT_SETTINGS } from "../../lib/settings/settings.ts";
import { stopAll } from "./cleanup.ts";
import { describeMachine } from "./machine.ts";
import { parseOptions } from "./options.ts";
import { plan, TITLES } from "./plan.ts";
import { report, rounded } from "./report.ts";
import { SUBJECTS } from "./subjects.ts";

const options = parseOptions();
if (options.profile) mkdirSync(options.profile, { recursive: true });
let isInterrupted = false;
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, async () => {
    isInterrupted = true;
    await stopAll();
    process.exit(1);
  });
}

const missing = options.subjects.filter((name) => SUBJECTS[name].lack());
const present = options.subjects.filter((name) => !missing.includes(name));
const isRestShort = options.only.includes("rest") && options.rest < DEFAULT_SETTINGS.syncPeriod;
const notes = [
  ...(await describeMachine()),
  `Repeats: ${options.repeats}. Of kube-controller-manager, only the disruption controller runs.`,
  ...missing.map((name) => `Not measured: ${name}, since ${SUBJECTS[name].lack()}.`),
  isRestShort &&
    `The rest is shorter than the default sync period, so --sync-period is ${options.rest / 1000}s for it.`,
  options.metacontrollerFlag.length > 0 && `Beyond the shipped flags: ${options.metacontrollerFlag.join(" ")}`,
  options.profile && "The profilers ran, which adds to every time.",
].filter(Boolean);
console.log(notes.map((note) => `- ${note}`).join("\n"));

const samples = [];
const runs = plan(options, present);
for (const [index, { label, run }] of runs.entries()) {
  if (isInterrupted) break;
  const progress = (line) => console.error(`[${index + 1}/${runs.length}] ${line}`);
  const record = (work, subject, figures) => {
    samples.push({ work, subject, figures });
    const shown = Object.entries(figures).map(([name, value]) => `${name}=${rounded(value)}`);
    progress(`${work} ${subject}: ${shown.join(" ")}`);
  };
  try {
    await run({ ...options, label }, record);
  } catch (error) {
    // The other runs are still worth having.
    console.error([error.stack, error.cause?.stack].filter(Boolean).join("\ncaused by "));
    console.log(`- Failed, and left out of the figures: ${label}: ${error.message.split("\n")[0]}`);
    process.exitCode = 1;
  } finally {
    await stopAll();
  }
}

const titles = Object.entries(TITLES).filter(([work]) => options.only.includes(work));
console.log(`\n${report(samples, Object.fromEntries(titles.map(([work, title]) => [work, title(options)])), options)}`);
