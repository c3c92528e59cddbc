import { $ } from "./page.js";
import { Viewer, caption, ring, shape } from "./viewer.js";

const groups = JSON.parse($("#marks").textContent);
const boxes = [...document.querySelectorAll(".grades input")];
const ready = new Viewer().open();
let shown = null;

/** A detail's number: above a disk, or on past the outer end of a filament. */
function number(group, detail, index) {
  if (!detail.ends) return caption(detail, 1.3 * detail.radius, index + 1);
  const out = ([x, y]) => Math.hypot(x - group.x, y - group.y);
  const [inner, outer] = [...detail.ends].sort((a, b) => out(a) - out(b));
  const [x, y] = outer.map((end, axis) => end + 0.15 * (end - inner[axis]));
  return shape("text", { x, y, dy: "0.35em" }, index + 1);
}

boxes.forEach((box, index) => {
  const group = groups.find(({ kind, name }) => `${kind}/${name}` === box.parentElement.dataset.group);
  box.onfocus = async () => {
    box.select();
    if (group === shown) return;
    shown = group;
    const viewer = await ready;
    viewer.draw([ring(group, group.radius, "detail"), ...(group.details ?? []).map((each, n) => number(group, each, n))]);
    viewer.windowTo(viewer.zoomTo(group, 1.4 * group.radius));
  };
  box.oninput = () => {
    if (!box.validity.valid) box.value = "";
    else if (box.value) (boxes[index + 1] ?? $("button", box.form)).focus();
  };
});
