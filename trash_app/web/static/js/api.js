// Requests to the server.

export class Refusal extends Error {
  /** Status 0 means that the server did not answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body };
  let response, text;
  try {
    response = await fetch(`/api/${path}`, body === undefined ? {} : post);
    text = await response.text();
  } catch {
    throw new Refusal("The game does not answer. If it was stopped, start it again with “trash-env play”.", 0);
  }
  if (response.status >= 500) throw new Refusal("The server failed. Its terminal says why.", response.status);
  const answer = JSON.parse(text);
  if (!response.ok) throw new Refusal(answer.plain ?? answer.error, response.status);
  return response.status === 202 ? null : answer;
}

export const setup = () => request("setup");
export const matches = async () => (await request("matches")).matches;
export const match = (id) => request(`matches/${encodeURIComponent(id)}`);
/** An `automatic` deal is one that nobody asked for. */
export const newMatch = (rules, seats, automatic = false) => request("matches", JSON.stringify({ rules, seats, automatic }));
export const newReplay = (record) => request("replays", record);
export const replayOf = (state, position = 0) => change(state, "replay", { position });
export const remove = (id) => request(`matches/${id}/delete`, "{}");
export const recordAddress = (state) => `/api/matches/${state.id}/record`;

export const change = (state, kind, details = {}) =>
  request(`matches/${state.id}/${kind}`, JSON.stringify({ revision: state.revision, ...details }));

/** The chances, a hint or the review. Asks again while the server is not ready; null once it is not `wanted`. */
export async function advice(state, kind, wanted) {
  while (wanted()) {
    const answer = await request(`matches/${state.id}/${kind}`);
    if (answer) return wanted() ? answer : null;
    await new Promise((resolve) => setTimeout(resolve, 400));
  }
  return null;
}
