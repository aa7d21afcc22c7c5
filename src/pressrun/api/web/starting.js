// Starts an export once, even if the answer is lost and the user starts it again, after a reload too.

const CONFLICT = 409;

/** Calls `send(headers)` with the idempotency key that `starter` has had since its last answered start. */
export async function startOnce(starter, send) {
  const storedAs = `pressrun.unanswered.${starter}`;
  const sendWith = async (key) => {
    sessionStorage.setItem(storedAs, key);
    const answer = await send({ "Idempotency-Key": key });
    sessionStorage.removeItem(storedAs);
    return answer;
  };
  const unanswered = sessionStorage.getItem(storedAs);
  try {
    return await sendWith(unanswered ?? newKey());
  } catch (error) {
    if (error.isOutage) error.message += "\nYou can start it again: it will not run twice.";
    if (!unanswered || error.status !== CONFLICT) throw error;
    // The key went with another request, so this is no repeat.
    return sendWith(newKey());
  }
}

// Not `randomUUID`, which a page that is served over plain HTTP lacks.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
