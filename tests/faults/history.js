// Checks what clients saw, without trusting the service's own log.

/**
 * Each turn is one grant: `{counter, fence, asked, granted, heldUntil, wrote}`. The lock was asked for at `asked`,
 * and was certainly this client's from `granted` to `heldUntil`. `wrote` is the value that it committed, if any.
 * Returns every broken promise.
 */
export function violations(turns, finalValues) {
  const found = [];
  const byFence = turns.toSorted((a, b) => a.fence - b.fence);
  let latestAsked = -Infinity;
  for (const [n, turn] of byFence.entries()) {
    if (turn.fence === byFence[n - 1]?.fence) found.push(`repeated fence ${turn.fence}`);
    if (turn.granted < latestAsked) found.push(`falling fence after ${turn.fence}`);
    latestAsked = Math.max(latestAsked, turn.asked);
  }

  for (const [counter, final] of Object.entries(finalValues)) {
    const own = byFence.filter((turn) => turn.counter === counter);
    // A grant whose answer came late proves no time of holding.
    const proven = own.filter((turn) => turn.heldUntil > turn.granted);
    let busyUntil = -Infinity;
    for (const turn of proven.toSorted((a, b) => a.granted - b.granted)) {
      if (turn.granted < busyUntil) found.push(`two holders of ${counter} at fence ${turn.fence}`);
      busyUntil = Math.max(busyUntil, turn.heldUntil);
    }
    const values = own.flatMap((turn) => turn.wrote ?? []);
    if (values.length !== final || values.some((value, n) => value !== n + 1))
      found.push(`lost update of ${counter}`);
  }
  return found;
}
