import { $ } from "./page.js";
import { Viewer, ring, shape } from "./viewer.js";

const groups = JSON.parse($("#marks").textContent);
const boxes = [...document.querySelectorAll(".grades input")];
const ready = new Viewer().open();
let shown = null;

/** A detail's number, set outside the group's ring so that it hides nothing and points at nothing. */
function number(group, detail, index) {
  const offsets = (detail.ends ?? [[detail.x, detail.y]]).map(([x, y]) => [x - group.x, y - group.y]);
  const [x, y] = offsets.sort((a, b) => Math.hypot(...b) - Math.hypot(...a))[0];
  const reach = (1.15 * group.radius) / (Math.hypot(x, y) || 1);
  return shape("text", { x: group.x + x * reach, y: group.y + y * reach, dy: "0.35em" }, index + 1);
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
