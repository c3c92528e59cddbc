import { $ } from "./page.js";
import { Viewer, caption, ring, shape } from "./viewer.js";

const { groups, marks } = JSON.parse($("#marks").textContent);
const viewer = await new Viewer().open();

const groupShapes = (group) => [
  ring(group, group.radius, group.grades ? "" : "absent"),
  caption(group, group.radius, `${group.name}: ${group.grades?.join(" ") ?? "not measured"}`),
  ...group.details.flatMap((detail) =>
    detail.ends ? detail.ends.map(([x, y]) => ring({ x, y }, 2, "detail")) : ring(detail, detail.radius + 5, "detail"),
  ),
];
const markShapes = (mark) => [
  mark.points.length
    ? shape("polyline", { points: mark.points.join(" "), class: "artefact" })
    : ring(mark, mark.radius + 6, "artefact"),
  ...(marks.length <= 12 ? [caption(mark, mark.radius + 6, mark.kind.replace("_", " "))] : []),
];
viewer.draw([...groups.flatMap(groupShapes), ...marks.flatMap(markShapes)]);
if (groups.length) viewer.frameAll(groups, 2 * Math.max(...groups.map(({ radius }) => radius)));

for (const button of document.querySelectorAll("[data-show]")) {
  const group = groups.find(({ kind, name }) => `${kind}/${name}` === button.dataset.show);
  button.onclick = () => {
    $(".stage").scrollIntoView({ block: "center" });
    viewer.osd.canvas.focus({ preventScroll: true });
    viewer.windowTo(viewer.zoomTo(group, 1.3 * group.radius));
  };
}
