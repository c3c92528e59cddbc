// A film in OpenSeadragon. The server windows each tile from the film's full depth, and marks are drawn over it
// as SVG. Places are the film's own: x = column, y = row, with pixel centres at whole numbers.
import { $, call } from "./page.js";

export function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

export const ring = ({ x, y }, r, style = "") => shape("circle", { cx: x, cy: y, r, class: style });

/** Words just above a ring. */
export const caption = ({ x, y }, r, text) => shape("text", { x, y: y - r, dy: "-0.35em" }, text);

export class Viewer {
  #root = $(".viewer");
  #layers = [];
  #overlay = null;

  constructor(onPick) {
    this.osd = OpenSeadragon({
      element: $(".film", this.#root),
      drawer: "canvas",
      showNavigationControl: false,
      maxZoomPixelRatio: 12,
      minPixelRatio: 0.8,
      immediateRender: true,
      animationTime: matchMedia("(prefers-reduced-motion)").matches ? 0 : 0.4,
      gestureSettingsMouse: { clickToZoom: false, dblClickToZoom: !onPick },
    });
    Object.assign(this.osd.canvas, { role: "application", ariaLabel: "The film" });
    this.osd.addHandler("update-viewport", () => this.#moveMarks());
    this.osd.addHandler("canvas-key", (event) => {
      // OpenSeadragon would turn and flip the film under its marks.
      event.preventDefaultAction = /^[rf]$/i.test(event.originalEvent.key);
      if (onPick && event.originalEvent.key === "Enter") this.#pick(this.osd.viewport.getCenter(), onPick);
    });
    this.osd.canvas.addEventListener("keyup", () => this.#root.classList.add("keyed"));
    this.osd.addHandler("canvas-click", ({ quick, position }) => {
      this.#root.classList.remove("keyed");
      if (onPick && quick) this.#pick(this.osd.viewport.pointFromPixel(position, true), onPick);
    });
    const actions = {
      in: () => this.osd.viewport.zoomBy(1.6).applyConstraints(),
      out: () => this.osd.viewport.zoomBy(1 / 1.6).applyConstraints(),
      fit: () => this.osd.viewport.goHome() && this.#setWindow(this.film.window),
      window: () => this.windowTo(this.inView()),
    };
    for (const button of this.#root.querySelectorAll("[data-do]")) button.onclick = actions[button.dataset.do];
    this.#control("level").onchange = this.#control("width").onchange = () => this.#load();
    this.#control("overlay").onchange = ({ target }) => {
      $(".marks", this.#root).style.visibility = target.checked ? "" : "hidden";
      this.setOverlayOpacity(this.opacity);
    };
  }

  async open(source = this.#root.dataset.source) {
    this.film = await call("GET", source);
    this.source = source;
    this.#layers = [];
    this.#overlay = null;
    this.osd.world.removeAll();
    this.draw([]);
    await this.#setWindow(this.film.window);
    this.osd.viewport.goHome(true);
    return this;
  }

  draw(shapes) {
    $(".marks g", this.#root).replaceChildren(...shapes);
  }

  /** Lay a picture over the whole film, or take it away. */
  setOverlay(url) {
    if (this.#overlay) this.osd.world.removeItem(this.#overlay);
    this.#overlay = null;
    if (!url) return;
    const success = ({ item }) => {
      this.#overlay = item;
      this.setOverlayOpacity(this.opacity);
    };
    this.osd.addSimpleImage({ url, width: 1, success });
  }

  setOverlayOpacity(opacity = 1) {
    this.opacity = opacity;
    this.#overlay?.setOpacity(this.#control("overlay").checked ? opacity : 0);
  }

  /** Zoom to a circle, and return the square about it. */
  zoomTo({ x, y }, radius) {
    return this.#frame(x - radius, y - radius, x + radius, y + radius);
  }

  /** Show some places at once, with room round them, and return the rectangle that holds them. */
  frameAll(places, room) {
    const [xs, ys] = [places.map(({ x }) => x), places.map(({ y }) => y)];
    const [left, top, right, bottom] = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
    this.#frame(left - room, top - room, right + room, bottom + room, true);
    return this.#within(left, top, right, bottom);
  }

  #frame(left, top, right, bottom, immediately = false) {
    const bounds = new OpenSeadragon.Rect(left + 0.5, top + 0.5, right - left, bottom - top);
    this.osd.viewport.fitBounds(bounds.times(1 / this.film.width), immediately);
    return this.#within(left, top, right, bottom);
  }

  inView() {
    const { x, y, width, height } = this.osd.viewport.getBounds().times(this.film.width);
    return this.#within(x, y, x + width, y + height);
  }

  async windowTo(region) {
    const asked = (this.lastRegion = region);
    const window = await call("GET", `${this.source}/window`, { query: Object.entries(region) });
    if (asked === this.lastRegion) await this.#setWindow(window);
  }

  #within(left, top, right, bottom) {
    const clamp = (value, most) => Math.min(Math.max(Math.round(value), 0), most);
    const [x, y] = [clamp(left, this.film.width - 1), clamp(top, this.film.height - 1)];
    const [width, height] = [clamp(right, this.film.width) - x, clamp(bottom, this.film.height) - y];
    return { x, y, width: Math.max(width, 1), height: Math.max(height, 1) };
  }

  #control(name) {
    return $(`[data-set=${name}]`, this.#root);
  }

  #setWindow(window) {
    this.window = window;
    this.#control("level").value = this.#control("width").value = 0;
    return this.#load();
  }

  /** Show the film in the present window, over the last one until it has arrived. */
  #load() {
    const [low, high] = this.window;
    const level = (low + high) / 2 + (high - low) * this.#control("level").value;
    const half = ((high - low) / 2) * 2 ** this.#control("width").value;
    const query = new URLSearchParams({ low: level - half, high: level + half });
    const { width, height, tile, levels } = this.film;
    const getTileUrl = (depth, column, row) => `${this.source}/${depth}/${column}/${row}.png?${query}`;
    return new Promise((resolve) => {
      const success = ({ item }) => {
        this.#layers.push(item);
        item.addOnceHandler("fully-loaded-change", () => {
          const older = this.#layers.splice(0, Math.max(this.#layers.indexOf(item), 0));
          for (const layer of older) this.osd.world.removeItem(layer);
          this.#root.dataset.window = query;
        });
        resolve();
      };
      const tileSource = { width, height, tileSize: tile, minLevel: 0, maxLevel: levels - 1, getTileUrl };
      this.osd.addTiledImage({ tileSource, index: this.#layers.length, success });
    });
  }

  #pick(point, onPick) {
    const [x, y] = [Math.floor(point.x * this.film.width), Math.floor(point.y * this.film.width)];
    if (x >= 0 && y >= 0 && x < this.film.width && y < this.film.height) onPick({ x, y });
  }

  #moveMarks() {
    if (!this.film) return;
    const viewport = this.osd.viewport;
    const corner = viewport.pixelFromPointNoRotate(new OpenSeadragon.Point(0, 0), true);
    const scale = (viewport.getZoom(true) * viewport.getContainerSize().x) / this.film.width;
    const marks = $(".marks g", this.#root);
    marks.setAttribute("transform", `translate(${corner.x} ${corner.y}) scale(${scale}) translate(0.5 0.5)`);
    marks.style.setProperty("--pixel", 1 / scale);
  }
}
