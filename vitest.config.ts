import { defineConfig } from "vitest/config";

// It replaces modules of the product, which other files must not see.
const MOCKING = "test/hooks/values-in-use.test.ts";
// The default leaves one core free, which on two cores is half of them.
const fast = { testTimeout: 120_000, maxWorkers: "100%" };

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
    ],
  },
});
