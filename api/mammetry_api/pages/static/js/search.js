import { $, call, complain, element, filled, onFiles, resultOf, say } from "./page.js";
import { Viewer, caption, ring } from "./viewer.js";

const form = $("#options");
const NUMBERED = 10;
let [viewer, film, examples, running, searches] = [null, null, [], null, 0];

const markSize = () => viewer.film.width / 150;
const exampleMarks = () => examples.map((place) => ring(place, markSize(), "chosen"));

async function open(id) {
  await cancel();
  [film, examples] = [id, []];
  $("#work").hidden = false;
  $("#found").hidden = true;
  $(".drop").classList.add("used");
  viewer ??= new Viewer((place) => search(place).catch(complain));
  await viewer.open(`/view/films/${id}`);
  viewer.setOverlayOpacity(+$("#opacity").value);
  form.elements.pixel_size.required = !viewer.film.pixel_size;
  say(viewer.film.pixel_size ? "Click a structure." : "Give this film's pixel size, then click a structure.");
}

async function cancel() {
  searches += 1;
  $("#running").hidden = true;
  const job = running;
  running = null;
  if (job) await call("POST", `/v1/jobs/${job.id}/cancel`).catch(() => {}); // it may just have finished
}

async function search(place) {
  if (!form.reportValidity()) return;
  cancel();
  examples = $("#adding").checked ? [...examples, place] : [place];
  const query = [["analysis", "match"], ["film", film], ...filled(form), ...examples.map(({ x, y }) => ["at", `${x},${y}`])];
  if ($("#in-view").checked) query.push(["region", Object.values(viewer.inView()).join(",")]);
  await show(call("POST", "/v1/jobs", { query }));
}

/** Show a job's matches, unless another search has begun by the time that it ends. */
async function show(submitted) {
  const mine = searches;
  viewer.setOverlay(null);
  viewer.draw(exampleMarks());
  $("#found").hidden = true;
  $("#running").hidden = false;
  say(`Searching for places like ${examples.map(({ x, y }) => `(${x}, ${y})`).join(", ")}…`);
  try {
    const job = (running = await submitted);
    const result = await resultOf(job, ({ progress }) => ($("#running progress").value = progress));
    if (mine === searches) present(job, result);
  } catch (error) {
    if (mine === searches) throw error;
  } finally {
    if (mine === searches) [running, $("#running").hidden] = [null, true];
  }
}

function present(job, { matches, clusters }) {
  const file = (name) => `/v1/jobs/${job.id}/files/${name}`;
  history.replaceState(null, "", `?job=${job.id}`);
  viewer.setOverlay(file("similarity.png"));
  viewer.draw([
    ...clusters.map((cluster) => ring(cluster, cluster.radius, "absent")),
    ...matches.slice(0, NUMBERED).flatMap((match, n) => [ring(match, markSize()), caption(match, markSize(), n + 1)]),
    ...exampleMarks(),
  ]);
  list("#matches", matches, (match) => match.distance);
  list("#clusters", clusters, (cluster) => cluster.score);
  $("#files").replaceChildren(...["matches.csv", "clusters.csv", "overlay.png"].map((name) => element("a", { href: file(name) }, name)));
  $("#found").hidden = false;
  say(`${matches.length} matches, best first. Dashed rings are clusters. The brighter the map, the more alike.`);
}

function list(table, places, figure) {
  const rows = places.map((place, n) => {
    const onclick = () => viewer.zoomTo(place, Math.max(1.5 * (place.radius ?? 0), 8 * markSize()));
    const button = element("button", { className: "plain", ariaLabel: `Show number ${n + 1}`, onclick }, n + 1);
    const cells = [place.x, place.y, figure(place).toPrecision(3)].map((text) => element("td", { className: "number" }, text));
    return element("tr", {}, element("td", {}, button), ...cells);
  });
  $(`${table} tbody`).replaceChildren(...rows);
}

async function reopen(id) {
  const job = await call("GET", `/v1/jobs/${encodeURIComponent(id)}`);
  if (job.analysis !== "match") throw new Error("That job is not a search.");
  if (job.others.length > 1) throw new Error("That search covers several films. Fetch its result from the API.");
  await open(job.others[0] ?? job.film);
  const { at, pixel_size, method } = job.request.options;
  examples = job.others.length ? [] : at.map(([x, y]) => ({ x, y }));
  [form.elements.pixel_size.value, form.elements.method.value] = [pixel_size ?? "", method];
  await show(job);
}

onFiles(([file]) => {
  const onProgress = (done) => say(`Sending the film: ${Math.round(100 * done)}%`);
  call("POST", "/v1/films", { body: file, onProgress }).then(({ id }) => open(id)).catch(complain);
});
form.onsubmit = (event) => event.preventDefault();
$("#opacity").oninput = ({ target }) => viewer.setOverlayOpacity(+target.value);
$("#running button").onclick = () => cancel().then(() => say("The search was cancelled."));
const earlier = new URLSearchParams(location.search).get("job");
if (earlier) reopen(earlier).catch(complain);
