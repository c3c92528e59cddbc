// What the pages' scripts share. Text only ever reaches the page as text nodes.

export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function label(status) {
  return status === "ok" ? "OK" : status[0].toUpperCase() + status.slice(1).replace("_", " ");
}

export const badge = (status) => element("span", { className: `status ${status}` }, label(status));

export const plural = (kind) => (kind.endsWith("ss") ? `${kind}es` : kind.endsWith("s") ? kind : `${kind}s`);

/** Put words in the page's message line, or clear it. */
export function say(...words) {
  const line = $("#message");
  line.replaceChildren(...words);
  line.hidden = words.length === 0;
  line.classList.toggle("problem", false);
}

export function complain(error) {
  say(error.message);
  $("#message").classList.add("problem");
  $("#message").scrollIntoView({ block: "nearest" });
}

/** A form's filled fields. */
export const filled = (form) => [...new FormData(form)].filter(([, value]) => value.trim());

/** Call the API. A problem document becomes an Error that carries its sentence. */
export function call(method, url, { query = [], body = null, onProgress } = {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // fetch cannot report an upload's progress
    request.open(method, query.length ? `${url}?${new URLSearchParams(query)}` : url);
    request.setRequestHeader("X-CSRFToken", $("meta[name=csrf-token]").content);
    if (body instanceof File) request.setRequestHeader("Content-Type", "application/octet-stream");
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
    request.onerror = () => reject(new Error("The service cannot be reached. Try again."));
    request.onload = () => {
      if (request.status < 300) resolve(request.response);
      else if (request.status === 401) reject(new Error("You are no longer signed in. Reload the page."));
      else reject(new Error(request.response?.detail ?? `The service answered with status ${request.status}.`));
    };
    request.send(body);
  });
}

/** Follow a job to its end. `wait` is how long the server may hold each answer back. */
export async function follow(job, onChange = () => {}, wait = 1) {
  while (job.state === "queued" || job.state === "running") {
    onChange(job);
    job = await call("GET", `/v1/jobs/${job.id}`, { query: [["wait", wait]] });
  }
  return job;
}

export async function resultOf(job, onChange) {
  job = await follow(job, onChange);
  if (job.state !== "succeeded") throw new Error(job.error?.message ?? "It was cancelled.");
  return call("GET", `/v1/jobs/${job.id}/result`);
}

/** Take files that are chosen in the page's drop zone, or dropped anywhere on the page. Folders are walked. */
export function onFiles(take) {
  const zone = $(".drop");
  const input = $("input", zone);
  const give = (files) => {
    if (files.length) take(files.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true })));
  };
  input.onchange = () => {
    give([...input.files]);
    input.value = "";
  };
  if (input.files.length) queueMicrotask(input.onchange); // chosen while the script was still loading
  document.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  document.ondragleave = () => zone.classList.remove("over");
  document.ondrop = async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => (item.webkitGetAsEntry() ? filesIn(item.webkitGetAsEntry()) : item.getAsFile()));
    give((await Promise.all(found)).flat());
  };
}

async function filesIn(entry) {
  if (entry.name.startsWith(".") || entry.name === "DICOMDIR") return [];
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const files = [];
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    files.push(...(await Promise.all(batch.map(filesIn))).flat());
  }
  return files;
}
