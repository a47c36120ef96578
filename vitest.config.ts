import { defineConfig } from "vitest/config";

// It replaces modules of the product, which other files must not see.
const MOCKING = "test/hooks/new-rules.test.ts";
// The default leaves one core free, which on two cores is half of them.
const fast = { testTimeout: 120_000, maxWorkers: "100%" };
// They drain the node and replace the installation, which the other end-to-end tests share.
const ALONE = ["test/e2e/runbooks.test.ts", "test/e2e/upgrade.test.ts"];
const e2e = { testTimeout: 600_000, hookTimeout: 300_000, maxWorkers: 2, globalSetup: "test/e2e/support/setup.ts" };

export default defineConfig({
  test: {
    globalSetup: "test/helpers/build-program.ts",
    projects: [
      {
        test: {
          ...fast,
          name: "fast",
          include: ["test/{unit,hooks,simulation}/**/*.test.ts"],
          exclude: [MOCKING],
          // Loading the schemas anew for each file takes longer than most files' tests.
          isolate: false,
          unstubEnvs: true,
        },
      },
      { test: { ...fast, name: "mocking", include: [MOCKING] } },
      { test: { name: "package", include: ["test/package/**/*.test.ts"], testTimeout: 300_000, hookTimeout: 300_000 } },
      {
        test: {
          name: "cluster",
          include: ["test/cluster/**/*.test.ts"],
          testTimeout: 240_000,
          hookTimeout: 240_000,
          fileParallelism: false,
        },
      },
      {
        test: {
          ...e2e,
          name: "e2e",
          include: ["test/e2e/*.test.ts"],
          exclude: ALONE,
          // Most of a test is waiting, so each worker runs several.
          maxConcurrency: 4,
          sequence: { groupOrder: 1 },
        },
      },
      { test: { ...e2e, name: "e2e-alone", include: ALONE, maxWorkers: 1, sequence: { groupOrder: 2 } } },
    ],
  },
});
