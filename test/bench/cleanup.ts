const pending = [];

/** Has `stop` called by the next `stopAll`. One measurement runs at a time, so one list serves them all. */
export function stopLater(stop) {
  pending.push(stop);
}

/** Stops the newest first, and goes on past one that fails. */
export async function stopAll() {
  for (const stop of pending.splice(0).reverse()) {
    try {
      await stop();
    } catch (error) {
      console.error(`while stopping: ${error.message}`);
    }
  }
}
