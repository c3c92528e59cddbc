import { $, call, complain, element, filled, label, onFiles, plural, resultOf, say } from "./page.js";
import { Viewer, caption, ring } from "./viewer.js";

const LAYOUTS = {
  tormam: { particles: "ABCDEF", filament: "ABCDEF", disk: "ABCDEF" },
  "acr-small": { fibre: "ABCDEF", specks: "ABCDE", mass: "ABCDE" },
};
const [source, form] = [$("#films"), $("#groups")];
const clicks = new Map(); // by "kind,group", as the CSV has it
let [viewer, films] = [null, []];

const radios = () => [...form.elements.group];
const options = () => filled(source);

const millimetres = (length) => length / (source.elements.pixel_size.value || viewer.film.pixel_size || 0.1);

function show() {
  viewer.draw(
    [...clicks].flatMap(([key, place]) => [
      ring(place, millimetres(6), key === form.elements.group.value ? "chosen" : ""),
      caption(place, millimetres(6), key.replace(/icles|ament/, ".").replace(",", " ")),
    ]),
  );
  for (const radio of radios()) radio.parentElement.classList.toggle("placed", clicks.has(radio.value));
}

function place(at) {
  clicks.set(form.elements.group.value, at);
  const next = radios().find((radio) => !clicks.has(radio.value));
  if (next) next.checked = true;
  show();
}

function offerGroups() {
  const choice = (kind, name) =>
    element("label", {}, element("input", { type: "radio", name: "group", value: `${kind},${name}`, ariaLabel: `${label(plural(kind))} ${name}` }), name);
  $("#choices").replaceChildren(
    ...Object.entries(LAYOUTS[source.elements.kind.value]).map(([kind, names]) =>
      element("fieldset", { className: "choices" }, element("legend", {}, label(plural(kind))), ...[...names].map((name) => choice(kind, name))),
    ),
  );
}

async function propose() {
  clicks.clear();
  offerGroups();
  say("Looking for the groups…");
  try {
    const query = [["analysis", "propose"], ["film", films[0]], ...options()];
    const proposal = await resultOf(await call("POST", "/v1/jobs", { query }));
    for (const { kind, group, x, y } of proposal.clicks) clicks.set(`${kind},${group}`, { x, y });
    if (clicks.size) viewer.frameAll([...clicks.values()], millimetres(20));
    const missing = proposal.missing.length ? ` Too faint to find: ${proposal.missing.join(", ")}.` : "";
    say(`${clicks.size} groups are proposed. Check each one's place and letter.${missing}`);
  } catch (error) {
    say(`No groups could be proposed, so click on each one. ${error.message}`);
  }
  (radios().find((radio) => !clicks.has(radio.value)) ?? radios()[0]).checked = true;
  show();
}

async function take(files) {
  films = [];
  for (const [index, file] of files.entries()) {
    const onProgress = (done) => say(`Sending film ${index + 1} of ${files.length}: ${Math.round(100 * done)}%`);
    films.push((await call("POST", "/v1/films", { body: file, onProgress })).id);
  }
  $(".drop").classList.add("used");
  $("#work").hidden = false;
  viewer ??= new Viewer(place);
  await viewer.open(`/view/films/${films[0]}`);
  const { width, height } = viewer.film;
  await viewer.windowTo({ x: width >> 2, y: height >> 2, width: width >> 1, height: height >> 1 });
  await propose();
}

async function enrol() {
  const lines = [...clicks].map(([key, { x, y }]) => `${key},${x},${y}\n`);
  const body = new FormData();
  body.append("regions", new Blob(["kind,group,x,y\n", ...lines]), "regions.csv");
  const name = form.elements.name.value;
  const query = [["name", name], ...options(), ...films.map((film) => ["film", film])];
  say("Enrolling…");
  const job = await call("POST", "/v1/phantoms", { query, body });
  const { notes = [] } = await resultOf(job);
  const link = (href, text) => element("a", { href }, text);
  say(`${name} is enrolled. `, ...notes.map((note) => `${note} `), link(`/v1/jobs/${job.id}/files/enrolment.png`, "See what was found"), ", or ", link("/upload", "upload films of it"), ".");
  $("#message").scrollIntoView({ block: "nearest" });
}

onFiles((files) => take(files).catch(complain));
source.onsubmit = (event) => event.preventDefault();
source.onchange = ({ target }) => target.name && viewer?.film && propose();
form.onchange = ({ target }) => target.name === "group" && show();
$("#clear").onclick = () => {
  clicks.delete(form.elements.group.value);
  show();
};
form.onsubmit = async (event) => {
  event.preventDefault();
  event.submitter.disabled = true;
  await enrol().catch(complain);
  event.submitter.disabled = false;
};
