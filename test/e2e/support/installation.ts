// Installs, upgrades and removes the product with the commands of the manual.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { ROOT } from "../../helpers/processes.ts";
import { adapted, blocksByHeading } from "./manual.ts";
import { asAdministrator } from "./shell.ts";

const NAME = "gitlab-runner-hooks";
const BUILD_NAMESPACES = `--set-json 'settings.buildNamespaces=[{"name":"*","from":["*"]}]'`;
export const ROLLED_OUT = `
kubectl --namespace ${NAME} rollout status deployment/${NAME} --timeout=5m
kubectl --namespace ${NAME} rollout status statefulset/${NAME}-metacontroller --timeout=5m`;

const partsOf = (image) => /^(?<repository>.+):(?<tag>[^:/]+)$/.exec(image).groups;

/** Runs commands beside a copy of a checkout's chart. It has its dependency in place, so Helm fetches nothing. */
async function besideChart(checkout, commands) {
  const cwd = mkdtempSync(join(tmpdir(), "chart-"));
  const chart = join(cwd, "metacontroller/chart");
  try {
    cpSync(join(checkout, "metacontroller/chart"), chart, { recursive: true, filter: (at) => !at.endsWith("/charts") });
    cpSync(process.env.METACONTROLLER_CHART, join(chart, "charts/metacontroller-helm"), { recursive: true });
    return await asAdministrator(commands, { cwd });
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** The README's commands, but for building the image, which the cluster already has. */
export async function install({ checkout = ROOT, image = process.env.E2E_IMAGE } = {}) {
  const { repository, tag } = partsOf(image);
  const commands = adapted(blocksByHeading("README.md", "sh").Install[0].replace(/^docker .*\n/m, ""), {
    [`registry.example.com/${NAME}`]: repository,
    "--dependency-update": `--set-string image.tag=${tag} ${BUILD_NAMESPACES}`,
  });
  await besideChart(resolve(checkout), commands + ROLLED_OUT);
}

export async function upgrade() {
  const { repository, tag } = partsOf(process.env.E2E_IMAGE);
  const commands = adapted(blocksByHeading("docs/install.md", "sh").Upgrade[0], {
    "--dependency-update": `--set-string image.repository=${repository},image.tag=${tag}`,
  });
  await besideChart(ROOT, commands + ROLLED_OUT);
}

/** Leaves nothing of an earlier installation, not even what the chart keeps on purpose. */
export async function uninstall() {
  const releases = await asAdministrator(`helm list --namespace ${NAME} --short`);
  if (!releases.split("\n").includes(NAME)) return;
  await asAdministrator(`
    kubectl delete runners.gitlab.k8s.alekc.dev,multirunners.gitlab.k8s.alekc.dev --all --all-namespaces --timeout=2m
    manifests=$(helm get manifest ${NAME} --namespace ${NAME})
    helm uninstall ${NAME} --namespace ${NAME} --cascade=foreground --wait
    kubectl delete --ignore-not-found --filename=- <<<"$manifests"`);
}
