// The tree's picture. Its cards, labels and their places from left to right come ready-made; what is left to do here
// is to stack whichever are unfolded, and to join them with ribbons.
const MARGIN = 14, LEAST_ZOOM = 0.62, MOST_FITTED_ZOOM = 1.15;

class Canvas {
  constructor(frame, picture, tree, onSelect) {
    Object.assign(this, { frame, tree, onSelect, ...picture, zoom: 1, trail: null, selected: null });
    this.svg = frame.querySelector("svg");
    this.unfolded = new Set();
    for (const [index, item] of this.items.entries()) {
      item.index = index;
      item.children = item.children.map((child) => this.items[child]);
    }
    this.byNode = new Map(this.items.map((item) => [item.node, item]));
    this.listen();
  }

  listen() {
    const act = ({ target }) => {
      const item = this.items[target.closest("[data-item]")?.dataset.item];
      if (!item || item.node < 0) return;
      const toggles = target.closest(".toggle"), drawn = () => this.svg.querySelector(`[data-item="${item.index}"]`);
      if (toggles) {
        const before = drawn().getScreenCTM().f;
        if (!this.unfolded.delete(item)) this.unfolded.add(item);
        this.draw();
        // The node stays where it was, as far as scrolling allows, and what it opens comes into view.
        const beyond = (Math.max(...[item, ...item.children].map((one) => this.rightOf(one))) + 2 * MARGIN) * this.zoom;
        const hidden = this.isOpen(item) ? beyond - this.frame.scrollLeft - this.frame.clientWidth : 0;
        this.frame.scrollBy(Math.max(hidden, 0), drawn().getScreenCTM().f - before);
      } else this.onSelect(item.node);
      drawn().querySelector(toggles ? ".toggle" : ".card").focus({ preventScroll: true });
    };
    this.svg.addEventListener("click", act);
    this.svg.addEventListener("keydown", (event) => {
      if (event.key === "Enter" || event.key === " ") event.preventDefault(), act(event);
    });
    this.frame.addEventListener("wheel", (event) => {
      if (event.ctrlKey) event.preventDefault(), this.zoomTo(this.zoom * Math.exp(-event.deltaY / 300));
    }, { passive: false });
    this.frame.addEventListener("pointermove", (event) => {
      if (event.buttons === 1 && event.pointerType === "mouse") this.frame.scrollBy(-event.movementX, -event.movementY);
    });
  }

  cutTo(step) {
    this.step = step;
    this.leaves = leavesBelow(this.tree, step);
  }

  splits(item) { return item.node >= 0 && !isLeaf(this.tree, item.node, this.step); }
  isOpen(item) { return this.splits(item) && item.children.length > 0 && this.unfolded.has(item); }
  cardOf(item) { return this.isOpen(item) ? item.open : item.closed; }
  leavesText(item) { return `${this.leaves[item.node].toLocaleString("en")} leaves`; }

  rightOf(item) {
    const isFolded = this.splits(item) && !this.isOpen(item);
    return item.x + this.cardOf(item).width + (isFolded ? 4 + 6 * this.leavesText(item).length : 0);
  }

  // The zoom at which all that is unfolded is in view.
  fittedZoom() {
    const tallest = parseFloat(getComputedStyle(this.frame).maxHeight) - 2;
    return Math.min(MOST_FITTED_ZOOM, (this.frame.offsetWidth - 2) / this.width, tallest / this.height);
  }

  // Unfold the heaviest splits, as far as they can be read without scrolling.
  unfoldToFit() {
    const legible = this.frame.offsetWidth < 600 ? 0.66 : 0.82, reached = new Set([this.items[0]]);
    this.unfolded.clear();
    for (const item of this.heaviest.map((node) => this.byNode.get(node))) {
      if (!reached.has(item)) continue;
      this.unfolded.add(item);
      this.stack();
      if (item.index && this.fittedZoom() < legible) this.unfolded.delete(item);
      else item.children.forEach((child) => reached.add(child));
    }
    this.stack();
  }

  stack() {
    const shown = [this.items[0]];
    for (const item of shown) if (this.isOpen(item)) shown.push(...item.children);
    for (const item of [...shown].reverse()) {
      const half = this.cardOf(item).height / 2;
      [item.up, item.down] = [Math.max(item.above, half), Math.max(item.below, half)];
      if (!this.isOpen(item)) continue;
      let bottom = -this.spacing;
      for (const child of item.children) bottom = (child.y = bottom + this.spacing + child.up) + child.down;
      const middle = (item.children[0].y + item.children.at(-1).y) / 2;
      for (const child of item.children) child.y -= middle;
      [item.up, item.down] = [Math.max(item.up, middle), Math.max(item.down, bottom - middle)];
    }
    shown[0].y = shown[0].up;
    for (const item of shown) if (this.isOpen(item)) for (const child of item.children) child.y += item.y;
    this.width = Math.max(...shown.map((item) => this.rightOf(item))) + 2 * MARGIN;
    this.height = shown[0].up + shown[0].down + 2 * MARGIN;
    return shown;
  }

  ribbons(item) {
    const left = item.x + item.open.width, right = left + item.bend;
    let top = item.y - item.thickness / 2;
    return item.children.map((child) => {
      const start = (top += child.thickness) - child.thickness / 2, thickness = Math.max(child.thickness, this.thinnest);
      const lean = Math.tan(Math.atan2(2 * (child.y - start), item.bend) / 2);
      const edge = (offset) => {
        const middle = (left + right) / 2 - lean * offset;
        return [[left, start + offset], [middle, start + offset], [middle, child.y + offset], [right, child.y + offset]];
      };
      const curve = ([first, ...rest]) => `${first}C${rest.join(" ")}`;
      let offset = -thickness / 2;
      const stripes = child.stripes.map(([colour, share], i) => {
        const far = offset + (share + (child.stripes[i + 1]?.[1] ?? 0) / 2) * thickness;
        const path = `M${curve(edge(offset))}H${child.x}V${child.y + far}L${curve(edge(far).reverse())}Z`;
        offset += share * thickness;
        return `<path d="${path}" fill="${colour}"/>`;
      });
      return `<g class="ribbon${this.faded(child)}">${stripes.join("")}</g>`;
    }).join("");
  }

  faded(item) { return this.trail && !this.trail.has(item.node) ? " faded" : ""; }

  node(item) {
    const card = this.cardOf(item), open = this.isOpen(item);
    const ring = `<rect class="ring" x="-2" y="${-card.height / 2 - 2}" width="${card.width + 4}" height="${card.height + 4}" rx="7"/>`;
    let extra = "";
    if (this.splits(item) && item.children.length) {
      extra = `<g class="toggle" role="button" tabindex="0" aria-label="${open ? "Fold" : "Unfold"} node ${item.node}"
        transform="translate(${card.width + (open ? -2 : 13)} ${open ? 3 - card.height / 2 : -7})">
        <circle r="14" fill="transparent"/><circle class="knob" r="8"/><path d="M-4 0h8${open ? "" : "M0 -4v8"}"/></g>`;
    }
    if (this.splits(item) && !open) {
      extra += `<text class="more" x="${card.width + 4}" y="${item.children.length ? 14 : 4}">${this.leavesText(item)}</text>`;
    }
    return `<g class="node${this.faded(item)}${item.node === this.selected ? " selected" : ""}" data-item="${item.index}"
      data-node="${item.node}" transform="translate(${item.x} ${item.y})">${item.label}
      <g class="card" role="button" tabindex="0">${card.svg}${ring}</g>${extra}</g>`;
  }

  // The markup here is numbers, and cards whose text was escaped when they were drawn.
  draw() {
    const shown = this.stack();
    this.svg.setAttribute("viewBox", `${-MARGIN} ${-MARGIN} ${this.width} ${this.height}`);
    const ribbons = shown.filter((item) => this.isOpen(item)).map((item) => this.ribbons(item));
    this.svg.innerHTML = [...ribbons, ...shown.map((item) => this.node(item))].join("");
    this.resize();
  }

  resize() {
    this.svg.setAttribute("width", Math.floor(this.width * this.zoom));
    this.svg.setAttribute("height", Math.floor(this.height * this.zoom));
  }

  zoomTo(zoom) {
    const { frame } = this, growth = (zoom = Math.min(Math.max(zoom, 0.1), 3)) / this.zoom;
    const [x, y] = [frame.scrollLeft + frame.clientWidth / 2, frame.scrollTop + frame.clientHeight / 2];
    this.zoom = zoom;
    this.resize();
    frame.scrollTo(x * growth - frame.clientWidth / 2, y * growth - frame.clientHeight / 2);
  }

  // Show as much as can be, with this node in view.
  fit(node = 0, least = LEAST_ZOOM) {
    this.draw();
    this.zoomTo(Math.max(least, this.fittedZoom()));
    this.reveal(node);
  }

  reveal(node) {
    const { frame, zoom } = this, item = this.byNode.get(node);
    frame.scrollTo((item.x + this.cardOf(item).width / 2) * zoom - frame.clientWidth / 2, item.y * zoom - frame.clientHeight / 2);
  }
}
