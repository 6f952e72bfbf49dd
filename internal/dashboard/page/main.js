/** @import { View } from "./dom.js" */
import { call, isSignedIn, reasonOf, Refusal, signIn, signOut } from "./client.js";
import { clusterPage } from "./cluster.js";
import { h, patch } from "./dom.js";
import { jobPage } from "./job.js";
import { submitPage } from "./submit.js";
import { Action, field } from "./widgets.js";

/** @typedef {{load: () => Promise<void>, view: (overview: import("./api.js").Overview) => View, title: () => string}} Page */

const refreshEvery = 1000;
const signing = new Action();

/** @type {import("./api.js").Overview | undefined} */
let overview;
let page = clusterPage();
let shown = "";
let problem = "";
let timer = 0;

async function navigate() {
  const ticket = /^#ticket=(.*)/.exec(location.hash)?.[1];
  if (ticket !== undefined) {
    history.replaceState(null, "", "#/");
    await signing.run(() => enter(ticket, "That link has expired. 'sluice dashboard' prints a new one."));
  }
  const [, section = "", id = ""] = location.hash.split("/");
  if (shown !== `${section}/${id}`) {
    shown = `${section}/${id}`;
    page = section === "jobs" ? jobPage(id) : section === "submit" ? submitPage() : clusterPage();
  }
  draw();
  await refresh();
}

/** @param {string} credential @param {string} refusal */
async function enter(credential, refusal) {
  await signIn(credential).catch((error) => {
    throw error instanceof Refusal && error.status === 401 ? new Error(refusal) : error;
  });
}

async function refresh() {
  if (isSignedIn() && !document.hidden) {
    try {
      [overview] = await Promise.all([call("GET", "overview"), page.load()]);
      problem = "";
    } catch (error) {
      problem = error instanceof Refusal ? reasonOf(error)
        : overview?.embedded ? "The job's process has ended. This is how it stood last."
        : "The JobManager does not answer. This is how things stood last.";
    }
    draw();
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, refreshEvery);
}

function draw() {
  const signedIn = isSignedIn();
  document.title = `${signedIn ? page.title() : "Sign in"} · Sluice`;
  patch(document.body, [
    h("header", {},
      h("a.brand", { href: "#/" }, h("img", { src: "page/icon.svg", alt: "" }), "Sluice"),
      signedIn && h("nav", {},
        h("a", { href: "#/" }, "Cluster"),
        overview && !overview.embedded && h("a", { href: "#/submit" }, "Submit a job"),
        h("span.address", {}, overview?.embedded ? "embedded run" : overview?.address),
        h("button", { onclick: () => { signOut(); draw(); } }, "Sign out"))),
    signedIn ? h("main", { id: `page ${shown}` }, problem && h("p.notice.bad", { role: "alert" }, problem), overview && page.view(overview)) : signInView(),
  ]);
}

function signInView() {
  return h("main.narrow", { id: "sign-in" }, h("section.card", {},
    h("h1", {}, "Sign in"),
    h("p", {}, "Open the link that ", h("code", {}, "sluice dashboard"), " prints, or give the cluster's token."),
    signing.form("token", (value) => enter(value("token"), "That is not the cluster's token.").then(refresh),
      field("Token", h("input", { name: "token", type: "password", required: true, autofocus: true, autocomplete: "off" }), "It is exchanged for a pass that lasts 12 hours, and is not kept."),
      "Sign in"),
    signing.notice()));
}

addEventListener("redraw", draw);
addEventListener("resize", draw);
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", refresh);
navigate();
