import { writeFile } from "node:fs/promises";
import got from "got";

const SLICE_SECONDS = 3;

/**
 * Profiles a Go program while `work` runs. Its endpoint wants the length in advance, so the profile comes in
 * slices, which `go tool pprof <stem>-*.pprof` merges.
 */
export async function withPprof({ address, stem, timeout }, work) {
  let isWorking = true;
  const record = async () => {
    const url = `http://${address}/debug/pprof/profile?seconds=${SLICE_SECONDS}`;
    for (let slice = 0; isWorking && slice * SLICE_SECONDS * 1000 < timeout; slice++) {
      await writeFile(`${stem}-${slice}.pprof`, await got(url, { timeout: { request: 60_000 } }).buffer());
    }
  };
  const working = work().finally(() => {
    isWorking = false;
  });
  return (await Promise.all([working, record()]))[0];
}
