/** A failure that the user can put right, so it is printed without a stack. */
export class Refusal extends Error {}

/**
 * Runs a command's body, and turns a refusal into a message and exit code 1.
 * @param {() => Promise<void> | void} body
 */
export async function command(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    console.error(`editlock: ${error.message}`);
    process.exit(1);
  }
}

/**
 * The `code` of a system error, such as `EADDRINUSE`.
 * @param {unknown} error
 */
export const codeOf = (error) => /** @type {NodeJS.ErrnoException} */ (error).code;
