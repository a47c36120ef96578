import { titleOf } from "../objects/objects.ts";
import { printable, printableJson } from "../printable.ts";
import type { DoctorReport } from "./examine.ts";
import type { Finding, Level } from "./findings.ts";
import type { JobReport } from "./job.ts";
import type { MarkedRunners } from "./unowned.ts";

const LABEL_WIDTH = "unchecked".length;
/** More `unchecked` findings than this would bury the rest, so they share one line. */
const MOST_UNCHECKED = 2;
/** What that line calls each check. */
const TOPICS: Record<string, string> = {
  Objects: "some objects",
  Events: "Events",
  Deployment: "the Deployment",
  ManagerPods: "pods",
  JobPods: "job pods",
  Log: "the manager's log",
  Rights: "the manager's rights",
  JobPodNeeds: "some objects that job pods name",
  Policies: "Pod Security and quotas",
  DryRun: "a dry run of a job's pod",
  GitLab: "GitLab",
  Contact: "GitLab",
  Unowned: "runners without an object",
};

/** A label, and text that is not yet fit to print. */
type Row = [label: string, text: string];
type Section = [heading: string, rows: Row[]];

export function countOf(level: Level, { installation, selection, objects, job, unowned }: DoctorReport): number {
  const ofSections = [...objects, job, unowned].flatMap((section) => section?.findings ?? []);
  return [...installation, ...selection, ...ofSections].filter((finding) => finding.level === level).length;
}

export function formatJson(report: DoctorReport, secrets: string[]): string {
  return printableJson({ faults: countOf("fault", report), ...report }, secrets);
}

export function formatText(report: DoctorReport, secrets: string[]): string {
  const sections: Section[] = [
    ["Installation", rowsOf(report.installation)],
    ["Objects", rowsOf(report.selection)],
    ...report.objects.map((object): Section => [titleOf(object), rowsOf(object.findings)]),
    ...(report.job ? [jobSection(report.job)] : []),
    unownedSection(report.unowned),
  ];
  const line = ([label, text]: Row): string => `  ${label.padEnd(LABEL_WIDTH)}  ${printable(text, secrets)}`;
  const isFolded = countOf("unchecked", report) > MOST_UNCHECKED;
  const blocks = sections
    .map(([heading, rows]): Section => [heading, rows.filter(([label]) => !isFolded || label !== "unchecked")])
    .filter(([, rows]) => rows.length > 0)
    .map(([heading, rows]) => [printable(heading, secrets), ...rows.map(line)].join("\n"));
  return `${[...blocks, ...(isFolded ? [foldedLine(report)] : []), summaryOf(report)].join("\n\n")}\n`;
}

function foldedLine({ installation, selection, objects, unowned }: DoctorReport): string {
  const isUnchecked = ({ level }: Finding): boolean => level === "unchecked";
  const others = [...selection, ...[...objects, unowned].flatMap(({ findings }) => findings)].filter(isUnchecked);
  const ofInstallation = installation.every(isUnchecked) ? "the installation" : "parts of the installation";
  const topics = new Set([
    ...(installation.some(isUnchecked) ? [ofInstallation] : []),
    ...others.map(({ reason }) => TOPICS[reason] ?? reason),
  ]);
  return `Not checked (-o json says why): ${[...topics].join(", ")}.`;
}

function rowsOf(findings: Finding[]): Row[] {
  return findings.flatMap(({ level, reason, message, fix }): Row[] => {
    if (level === "ok" || level === "unchecked") return [[level, message]];
    const row: Row = [level === "fault" ? "FAULT" : level, `${reason}: ${message}`];
    return fix === undefined ? [row] : [row, ["", `Fix: ${fix}`]];
  });
}

function jobSection({ tags, runners, findings }: JobReport): Section {
  const rows = runners.map(({ takes, reasons, entry, ...object }): Row => {
    const title = object.kind === "MultiRunner" ? `${titleOf(object)}, entry ${entry}` : titleOf(object);
    return [takes, reasons.length === 0 ? title : `${title}: ${reasons.join("; ")}`];
  });
  const job = tags.length === 0 ? "an untagged job" : `a job tagged ${tags.join(", ")}`;
  return [`Who would take ${job}`, [...rows, ...rowsOf(findings)]];
}

function unownedSection({ runners, findings }: MarkedRunners): Section {
  const rows = runners.map(({ id, url, description, lastContact }): Row => {
    const contact = lastContact === null ? "never in contact" : `last contact ${lastContact}`;
    return ["note", `runner ${id} at ${url}, ${contact}: ${description}`];
  });
  const advice: Row[] =
    rows.length > 0 ? [["", "Another cluster may own these. If none does, delete them in GitLab."]] : [];
  return ["Runners in GitLab that have lost their object", [...rows, ...advice, ...rowsOf(findings)]];
}

function summaryOf(report: DoctorReport): string {
  const [faults, left] = [countOf("fault", report), countOf("unchecked", report)];
  const found = faults === 0 ? "No fault found" : `${faults} ${faults === 1 ? "fault" : "faults"} found`;
  return left === 0 ? `${found}.` : `${found}; ${left} ${left === 1 ? "check" : "checks"} could not be made.`;
}
