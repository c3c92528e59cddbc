import { $, badge, call, element, filled, follow, onFiles } from "./page.js";

const form = $("#options");
const tally = { films: 0, finished: 0, unsent: 0 };
// Films are sent one at a time and followed one at a time, as a browser keeps few connections to a server.
let sending = Promise.resolve();
let following = Promise.resolve();

function count(name, step = 1) {
  tally[name] += step;
  $("#tally").textContent = `${tally.finished} of ${tally.films} finished.`;
}

function add(file, query) {
  const [status, result] = [element("td", {}, "Waiting"), element("td")];
  $("#uploads tbody").append(element("tr", {}, element("td", {}, file.name), status, result));
  const show = (state, ...words) => {
    status.replaceChildren(badge(state));
    result.replaceChildren(...words);
  };
  const fail = (error) => show("failed", error.message);
  const bar = (value) => element("progress", { value, ariaLabel: file.name });

  async function report(job) {
    job = await follow(job, (now) => show(now.state, bar(now.progress)));
    if (job.state !== "succeeded") return show(job.state, job.error?.message ?? "");
    if (!form.dataset.mayRead) return show(job.verdict);
    const { judgement, unit } = await call("GET", `/v1/jobs/${job.id}/review`);
    const link = element("a", { href: `/films/${job.id}` }, `${unit ?? "Unknown unit"}, ${job.phantom}`);
    show(judgement.drifting && job.verdict === "warning" ? "drifting" : job.verdict, link, element("p", {}, judgement.reason));
  }

  async function send() {
    if (file.size > form.dataset.limit) throw new Error(`The file is over the limit of ${form.dataset.limit / 2 ** 20} MB.`);
    const job = await call("POST", "/v1/jobs", { query, body: file, onProgress: (done) => show("sending", bar(done)) });
    show("queued");
    following = following.then(() => report(job).catch(fail)).then(() => count("finished"));
  }

  count("films");
  count("unsent");
  sending = sending
    .then(send)
    .catch((error) => {
      fail(error);
      count("finished");
    })
    .then(() => count("unsent", -1));
}

onFiles((files) => {
  if (!form.reportValidity()) return;
  $("#uploads").hidden = false;
  for (const file of files) add(file, [["analysis", "score"], ...filled(form)]);
});
form.onsubmit = (event) => event.preventDefault();
window.addEventListener("beforeunload", (event) => tally.unsent && event.preventDefault());
