// The pass is sent in a header, never as a cookie, so no other site can have the browser use it.
const passKey = "sluice-pass";

export class Refusal extends Error {
  /** @param {number} status @param {string} reason */
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

export const isSignedIn = () => localStorage.getItem(passKey) !== null;

export const signOut = () => localStorage.removeItem(passKey);

/** Keeps a pass in place of the credential. @param {string} credential the token, or a link's ticket */
export async function signIn(credential) {
  if (!/^[!-~]+$/.test(credential)) throw new Refusal(401, "it is malformed");
  /** @type {import("./api.js").Session} */
  const session = await (await send("POST", "session", undefined, credential)).json();
  localStorage.setItem(passKey, session.pass);
}

/** @param {string} method @param {string} path @param {BodyInit} [body] */
export async function send(method, path, body, credential = localStorage.getItem(passKey)) {
  const response = await fetch(`v1/${path}`, { method, body, headers: { Authorization: `Bearer ${credential}` } });
  if (response.ok) return response;
  if (response.status === 401 && credential === localStorage.getItem(passKey)) signOut();
  /** @type {import("./api.js").Problem} */
  const problem = await response.json().catch(() => ({ errors: [response.statusText] }));
  throw new Refusal(response.status, problem.errors.join("; "));
}

/** @template Answer @param {string} method @param {string} path @param {object} [question] @returns {Promise<Answer>} */
export const call = async (method, path, question) => (await send(method, path, question && JSON.stringify(question))).json();

/** @param {string} id */
export const jobPath = (id) => `jobs/${encodeURIComponent(id)}`;

/** @param {string} path @param {string} name */
export async function download(path, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(await (await send("GET", path)).blob()), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}

/** @param {unknown} error */
export const reasonOf = (error) => (error instanceof TypeError ? "there is no answer" : error instanceof Error ? error.message : String(error));
