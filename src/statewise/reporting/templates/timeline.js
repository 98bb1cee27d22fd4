// Zooms and pans each timeline. It draws into a copy of the chart, so that the original stays whole for print.
// The rows come from zooming.py. A row's "index" is its position among them, and a "place" is a value of their x.
"use strict";
const FEWEST_ROWS_IN_VIEW = 6;
const MOST_ROWS_LISTED = 200;
const MOST_POINTS_DRAWN = 3000;
const PIXELS_PER_TICK = 150;

// Appends a new element to the parent, and returns it.
function add(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// How many of the sorted values lie below this one.
function countBelow(sorted, value) {
  let low = 0, high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

// The indices to draw. Of many, the first, the lowest and the highest of each slice, so that no spike is lost.
function thinned(indices, values) {
  const size = Math.ceil(3 * indices.length / MOST_POINTS_DRAWN);
  if (size <= 3) return indices;
  const kept = new Set();
  for (let first = 0; first < indices.length; first += size) {
    const slice = indices.slice(first, first + size).sort((a, b) => values[a] - values[b]);
    kept.add(indices[first]).add(slice[0]).add(slice.at(-1));
  }
  return [...kept].sort((a, b) => a - b);
}

function runningTotals(steps) {
  const totals = [];
  for (const step of steps) totals.push(step + (totals.at(-1) ?? 0));
  return totals;
}

// The rows, from deflated JSON in base64.
async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), letter => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const rows = await new Response(stream).json();
  rows.row = runningTotals(rows.row);
  rows.x = runningTotals(rows.x);
  return rows;
}

// A time without a leading word or commas, so that "1200" finds "step 1,200".
function bare(time) {
  return time.replace(/^[a-z]+ |,/g, "");
}

// Whether the time begins with the text, and no digit follows it.
function beginsWith(time, text) {
  return time.startsWith(text) && !/\d/.test(time[text.length] ?? "");
}

// One timeline of the page. The places from `low` to `high` are in view.
class Timeline {
  constructor(root, rows) {
    this.root = root;
    this.rows = rows;
    this.stage = root.querySelector(".stage");
    this.status = root.querySelector("output");
    this.list = root.querySelector(".rows");
    this.live = this.stage.appendChild(root.querySelector(".chart").cloneNode(true));
    this.live.classList.add("live");
    this.ends = [rows.edges[0], rows.x.at(-1) + rows.edges[1]];
    root.querySelector(".controls").hidden = false;
    this.show(...this.ends);
    this.listenToKeys();
    this.listenToPointers();
    this.listenToTables();
    root.querySelector("input").addEventListener("change", event => this.find(event.target.value.trim()));
  }

  // The buttons do what their keys do.
  listenToKeys() {
    const actions = {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      ArrowLeft: () => this.pan(-0.25),
      ArrowRight: () => this.pan(0.25),
      Home: () => this.show(...this.ends),
    };
    for (const button of this.root.querySelectorAll("[data-key]")) {
      button.addEventListener("click", actions[button.dataset.key]);
    }
    this.stage.addEventListener("keydown", event => {
      if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      actions[event.key]();
    });
  }

  // One pointer drags, and two pinch.
  listenToPointers() {
    const stage = this.stage;
    const pressed = new Map();  // each pointer's share of the width
    stage.addEventListener("dblclick", event => this.zoom(0.25, this.pointerShare(event)));
    stage.addEventListener("wheel", event => {
      if (!event.ctrlKey && document.activeElement !== stage) return;  // the page scrolls
      event.preventDefault();
      this.zoom(1.4 ** Math.sign(event.deltaY), this.pointerShare(event));
    }, {passive: false});
    stage.addEventListener("pointerdown", event => {
      stage.setPointerCapture(event.pointerId);
      pressed.set(event.pointerId, this.pointerShare(event));
    });
    stage.addEventListener("lostpointercapture", event => pressed.delete(event.pointerId));
    stage.addEventListener("pointermove", event => {
      if (!pressed.has(event.pointerId)) return;
      const before = pressed.get(event.pointerId);
      const now = this.pointerShare(event);
      const other = [...pressed].find(([id]) => id !== event.pointerId)?.[1];
      pressed.set(event.pointerId, now);
      if (other === undefined) this.pan(before - now);
      else if (now !== other) this.zoom(Math.abs((before - other) / (now - other)), other);
    });
  }

  // Each cell that names some rows becomes a button that shows them.
  listenToTables() {
    for (const cell of this.root.querySelectorAll("td[data-rows]")) {
      const [first, last] = cell.dataset.rows.split(" ").map(Number);
      const content = [...cell.childNodes];
      const button = add(cell, "button", {type: "button"});
      button.append(...content);
      button.addEventListener("click", () => {
        this.showRows(countBelow(this.rows.row, first), countBelow(this.rows.row, last));
        this.stage.scrollIntoView({block: "start"});
        this.stage.focus();
      });
    }
  }

  // How far across the panels the pointer is, from 0 to 1.
  pointerShare(event) {
    const visible = [...this.stage.querySelectorAll(".panel")].find(panel => panel.clientWidth);
    const {left} = visible.parentNode.getBoundingClientRect();
    return (event.clientX - left - parseFloat(getComputedStyle(visible).marginLeft)) / visible.clientWidth;
  }

  // How far across the panels a place is, from 0 to 1.
  placeShare(place) {
    return (place - this.low) / (this.high - this.low);
  }

  // Multiplies the width in view by the factor. What lies at `share` of the width stays there.
  zoom(factor, share = 0.5) {
    const width = this.high - this.low;
    const centre = this.low + share * width;
    const wanted = Math.max(factor * width, FEWEST_ROWS_IN_VIEW * this.rows.step);
    this.show(centre - share * wanted, centre + (1 - share) * wanted);
  }

  pan(share) {
    const shift = share * (this.high - this.low);
    this.show(this.low + shift, this.high + shift);
  }

  // Shows the first run of rows whose sequence has this name, or whose time begins with it. Else the next date.
  find(text) {
    if (!text) {
      this.show(...this.ends);
      return;
    }
    const {when, sequence} = this.rows;
    const wanted = bare(text);
    const isSequence = sequence?.includes(text);
    const matches = n => isSequence ? sequence[n] === text : beginsWith(bare(when[n]), wanted);
    let first = when.findIndex((_, n) => matches(n));
    if (first < 0 && /^\d{4}-/.test(text)) first = when.findIndex((moment, n) => when[n - 1] < text && text < moment);
    if (first < 0) {
      this.status.textContent = `No row is at ${text}. Write it as in ${when[0]}.`;
      return;
    }
    let last = first;
    while (last + 1 < when.length && matches(last + 1)) last++;
    this.showRows(first, last);
  }

  // Shows the rows between these indices, with a margin.
  showRows(first, last) {
    const {x, step} = this.rows;
    const low = x[Math.min(first, x.length - 1)];
    const high = x[Math.min(last, x.length - 1)];
    const margin = Math.max(step, FEWEST_ROWS_IN_VIEW * step - (high - low)) / 2;
    this.show(low - margin, high + margin);
  }

  // Shows the places from low to high, or as wide a view within the ends.
  show(low, high) {
    const [start, end] = this.ends;
    const width = Math.min(high - low, end - start);
    this.low = Math.max(start, Math.min(low, end - width));
    this.high = this.low + width;
    const isZoomed = width < 0.999 * (end - start);
    this.root.classList.toggle("zoomed", isZoomed);
    this.list.replaceChildren();
    this.status.textContent = "";
    if (!isZoomed) return;
    const first = countBelow(this.rows.x, this.low);
    const seen = Array.from({length: countBelow(this.rows.x, this.high) - first}, (_, n) => first + n);
    this.status.textContent = this.viewInWords(seen);
    this.draw(seen);
    if (seen.length <= MOST_ROWS_LISTED) this.tabulate(seen);
  }

  // Here and below, `seen` has the indices of the rows in view.
  viewInWords(seen) {
    const warning = this.rows.is_sample ? " The page holds only some of the rows here." : "";
    if (!seen.length) return "No rows." + warning;
    const first = seen[0], last = seen.at(-1);
    const words = `${this.rowInWords(first)} to ${this.rowInWords(last)}: ${seen.length.toLocaleString("en")} rows.`;
    const lacksSome = this.rows.row[last] - this.rows.row[first] >= seen.length;
    return lacksSome ? words + warning : words;
  }

  rowInWords(n) {
    const {sequence, when} = this.rows;
    return sequence ? `${sequence[n]}, ${when[n]}` : when[n];
  }

  // The first panel is the strip of states, and each later one has a column.
  draw(seen) {
    const {colours, columns} = this.rows;
    const panels = [...this.live.querySelectorAll(".panel")];
    const bands = this.bands(seen);
    panels.forEach((panel, position) => {
      panel.replaceChildren();
      const marks = add(panel, "svg", {viewBox: "0 0 1 1", preserveAspectRatio: "none"});
      const column = columns[position - 1];
      bands.forEach((d, state) => add(marks, "path", {d, fill: colours[state], "fill-opacity": column ? 0.16 : 1}));
      if (column) this.drawColumn(panel, marks, column, seen);
    });
    this.drawTimes(panels.at(-1), seen);
  }

  // The place at which a row's band begins, which is halfway from the row before.
  edgeBefore(n) {
    const {x, step} = this.rows;
    if (n === 0) return x[0] - step / 2;
    if (n === x.length) return x[n - 1] + step / 2;
    return (x[n - 1] + x[n]) / 2;
  }

  // For each state, an SVG path of its episodes. The rows just outside the view count, as their bands reach into it.
  bands(seen) {
    const {x, state, colours} = this.rows;
    const paths = colours.map(() => "");
    if (!seen.length) return paths;
    const last = Math.min(seen.at(-1) + 1, x.length - 1);
    let start = Math.max(0, seen[0] - 1);
    for (let n = start; n <= last; n++) {
      if (n < last && state[n + 1] === state[n]) continue;
      const left = Math.max(0, this.placeShare(this.edgeBefore(start)));
      const right = Math.min(1, Math.max(0, this.placeShare(this.edgeBefore(n + 1))));
      paths[state[n]] += `M${left} 0V1H${right}V0z`;
      start = n + 1;
    }
    return paths;
  }

  // Draws the column's line and points into `marks`, and labels its lowest and highest value on the panel.
  drawColumn(panel, marks, column, seen) {
    const {x, state, colours, sequence} = this.rows;
    const drawn = thinned(seen.filter(n => column.values[n] !== null), column.values);
    const values = drawn.map(n => column.values[n]);
    const low = Math.min(...values), high = Math.max(...values);
    const height = value => high > low ? 0.92 - 0.84 * (value - low) / (high - low) : 0.5;
    const point = n => `${this.placeShare(x[n])} ${height(column.values[n])}`;
    if (drawn.length) {
      for (const value of new Set([low, high])) {
        const label = column.symbols?.[value].slice(0, 14) ?? Number(value.toPrecision(4));
        add(panel, "text", {class: "y", x: -5, y: `${100 * height(value)}%`}, label);
      }
    }
    const line = drawn.map((n, k) => {
      const isJoined = drawn[k - 1] === n - 1 && sequence?.[n] === sequence?.[n - 1];
      return (isJoined ? "L" : "M") + point(n);
    });
    add(marks, "path", {class: "line", stroke: "#8a93a0", "stroke-width": 0.7, d: line.join("")});
    const size = seen.length > MOST_ROWS_LISTED ? 2.5 : 5.5;
    colours.forEach((stroke, coloured) => {
      const dots = drawn.filter(n => state[n] === coloured).map(n => `M${point(n)}h1e-5`);
      add(marks, "path", {class: "points", stroke, "stroke-width": size, d: dots.join("")});
    });
  }

  // Writes times under the panel, as many as have room.
  drawTimes(panel, seen) {
    const {x, when} = this.rows;
    const room = PIXELS_PER_TICK / panel.clientWidth;
    let firstFree = room / 2.5;
    for (const n of seen) {
      const share = this.placeShare(x[n]);
      if (share < firstFree || share > 1 - room / 3) continue;
      add(panel, "text", {x: `${100 * share}%`, y: "100%", dy: 12}, when[n].slice(0, 23));
      firstFree = share + room;
    }
  }

  // Lists the rows in a table below the chart.
  tabulate(seen) {
    const {columns, state, names, colours, title} = this.rows;
    const table = add(this.list, "table");
    const head = add(table, "tr");
    for (const name of [title, "state", ...columns.map(column => column.name)]) add(head, "th", {}, name);
    for (const n of seen) {
      const line = add(table, "tr");
      add(line, "td", {}, this.rowInWords(n));
      const cell = add(line, "td");
      add(cell, "i", {class: "swatch", style: `background:${colours[state[n]]}`});
      cell.append(names[state[n]]);
      for (const {values, symbols} of columns) add(line, "td", {}, symbols?.[values[n]] ?? values[n] ?? "");
    }
  }
}

for (const root of document.querySelectorAll(".timeline")) {
  unpacked(root.dataset.packed).then(rows => new Timeline(root, rows));
}
