/** Runs a fit, and keeps the checkpoints that it saved and the progress that it reported. */
export async function watched(fit, checkpoint?) {
  const [checkpoints, shares] = [[], []];
  const result = await fit({
    checkpoint,
    saveCheckpoint: async (bytes) => void checkpoints.push(bytes),
    reportProgress: (share) => shares.push(share),
  });
  return { result, checkpoints, firstShare: shares[0] };
}
