// Requests to the server.

/** The server would not do what was asked, and says why. */
export class Refusal extends Error {}

/** The server does not answer. */
export class Silence extends Error {}

/** The answer, which may hold an `error`. */
export async function request(name, body = {}) {
  let response;
  try {
    response = await fetch(`api/${name}`, { method: "POST", body: JSON.stringify(body) });
    if (response.ok) return await response.json();
  } catch {
    throw new Silence();
  }
  if (response.status === 403) throw new Silence(); // another editor has taken over the port
  return { error: "That failed, and nothing was changed. The terminal says why." };
}

/** Like `request`, but an error is thrown. */
export async function ask(name, body) {
  const answer = await request(name, body);
  if (answer.error) throw new Refusal(answer.error);
  return answer;
}
