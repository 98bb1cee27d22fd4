// Zooms and pans each timeline. It draws into a copy of the chart, so that the original stays whole for print.
"use strict";
const FEWEST_ROWS = 6, MOST_LISTED = 200, MOST_POINTS = 3000, TICK_PIXELS = 150;

function add(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// How many of the sorted values lie below this one.
function below(sorted, value) {
  let low = 0, high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1; else high = middle;
  }
  return low;
}

// Of many rows, the first, the lowest and the highest of each slice, so that no spike is lost.
function thinned(rows, values) {
  const size = Math.ceil(3 * rows.length / MOST_POINTS), kept = new Set();
  if (size <= 3) return rows;
  for (let first = 0; first < rows.length; first += size) {
    const slice = rows.slice(first, first + size).sort((a, b) => values[a] - values[b]);
    kept.add(rows[first]).add(slice[0]).add(slice.at(-1));
  }
  return [...kept].sort((a, b) => a - b);
}

async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), letter => letter.charCodeAt(0));
  const rows = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  for (const steps of [rows.row, rows.x]) steps.forEach((step, n) => steps[n] = step + (steps[n - 1] ?? 0));
  return rows;
}

class Timeline {
  constructor(root, rows) {
    const whole = root.querySelector(".chart"), part = name => root.querySelector(name);
    Object.assign(this, {root, rows, stage: part(".stage"), status: part("output"), list: part(".rows")});
    this.live = this.stage.appendChild(whole.cloneNode(true));
    this.live.classList.add("live");
    this.ends = [rows.edges[0], rows.x.at(-1) + rows.edges[1]];
    part(".controls").hidden = false;
    this.show(...this.ends);
    this.listenToKeys();
    this.listenToPointers();
    part("input").addEventListener("change", event => this.find(event.target.value.trim()));
    for (const cell of root.querySelectorAll("td[data-rows]")) {
      const button = add(cell, "button", {type: "button"}), [first, last] = cell.dataset.rows.split(" ");
      button.append(...[...cell.childNodes].filter(node => node !== button));
      button.addEventListener("click", () => {
        this.showRows(below(rows.row, +first), below(rows.row, +last));
        this.stage.scrollIntoView({block: "start"});
        this.stage.focus();
      });
    }
  }

  listenToKeys() {
    const actions = {
      "+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2),
      ArrowLeft: () => this.pan(-0.25), ArrowRight: () => this.pan(0.25), Home: () => this.show(...this.ends),
    };
    for (const button of this.root.querySelectorAll("[data-key]")) button.addEventListener("click", actions[button.dataset.key]);
    this.stage.addEventListener("keydown", event => {
      if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      actions[event.key]();
    });
  }

  listenToPointers() {
    const stage = this.stage, down = new Map();
    stage.addEventListener("dblclick", event => this.zoom(0.25, this.share(event)));
    stage.addEventListener("wheel", event => {
      if (!event.ctrlKey && document.activeElement !== stage) return;  // the page scrolls
      event.preventDefault();
      this.zoom(1.4 ** Math.sign(event.deltaY), this.share(event));
    }, {passive: false});
    stage.addEventListener("pointerdown", event => {
      stage.setPointerCapture(event.pointerId);
      down.set(event.pointerId, this.share(event));
    });
    stage.addEventListener("lostpointercapture", event => down.delete(event.pointerId));
    stage.addEventListener("pointermove", event => {
      if (!down.has(event.pointerId)) return;
      const before = down.get(event.pointerId), now = this.share(event);
      const other = [...down].find(([id]) => id !== event.pointerId)?.[1];
      down.set(event.pointerId, now);
      if (other === undefined) this.pan(before - now);
      else if (now !== other) this.zoom(Math.abs((before - other) / (now - other)), other);
    });
  }

  share(event) {
    const box = [...this.stage.querySelectorAll(".panel")].find(panel => panel.clientWidth), {left} = box.parentNode.getBoundingClientRect();
    return (event.clientX - left - parseFloat(getComputedStyle(box).marginLeft)) / box.clientWidth;
  }

  zoom(factor, share = 0.5) {
    const width = this.high - this.low, centre = this.low + share * width;
    const wanted = Math.max(factor * width, FEWEST_ROWS * this.rows.step);
    this.show(centre - share * wanted, centre + (1 - share) * wanted);
  }

  pan(share) {
    const shift = share * (this.high - this.low);
    this.show(this.low + shift, this.high + shift);
  }

  // The first run of rows whose time begins with the text, or whose sequence has that name. Else the next date.
  find(text) {
    const {when, sequence} = this.rows, bare = words => words.replace(/^[a-z]+ |,/g, ""), wanted = bare(text);
    const begins = n => bare(when[n]).startsWith(wanted) && !/\d/.test(bare(when[n])[wanted.length] ?? "");
    const matches = sequence?.includes(text) ? n => sequence[n] === text : begins;
    if (!text) return this.show(...this.ends);
    let first = when.findIndex((_, n) => matches(n));
    if (first < 0 && /^\d{4}-/.test(text)) first = when.findIndex((moment, n) => when[n - 1] < text && text < moment);
    if (first < 0) return void (this.status.textContent = `No row is at ${text}. Write it as in ${when[0]}.`);
    let last = first;
    while (last + 1 < when.length && matches(last + 1)) last++;
    this.showRows(first, last);
  }

  showRows(first, last) {
    const {x, step} = this.rows, low = x[Math.min(first, x.length - 1)], high = x[Math.min(last, x.length - 1)];
    const margin = Math.max(step, FEWEST_ROWS * step - (high - low)) / 2;
    this.show(low - margin, high + margin);
  }

  show(low, high) {
    const [start, end] = this.ends, width = Math.min(high - low, end - start), {x, row} = this.rows;
    this.low = Math.max(start, Math.min(low, end - width));
    this.high = this.low + width;
    const isZoomed = this.root.classList.toggle("zoomed", width < 0.999 * (end - start));
    this.list.replaceChildren();
    this.status.textContent = "";
    if (!isZoomed) return;
    const first = below(x, this.low), seen = Array.from({length: below(x, this.high) - first}, (_, n) => first + n);
    const lacksSome = !seen.length || row[seen.at(-1)] - row[first] >= seen.length;
    this.status.textContent = (seen.length ? `${this.place(first)} to ${this.place(seen.at(-1))}: ${seen.length.toLocaleString("en")} rows.` : "No rows.")
      + (lacksSome && this.rows.is_sample ? " The page holds only some of the rows here." : "");
    this.draw(seen);
    if (seen.length <= MOST_LISTED) this.tabulate(seen);
  }

  place(n) {
    return (this.rows.sequence ? `${this.rows.sequence[n]}, ` : "") + this.rows.when[n];
  }

  draw(seen) {
    const {x, state, colours, columns, when, step, sequence} = this.rows, panels = [...this.live.querySelectorAll(".panel")];
    const share = place => (place - this.low) / (this.high - this.low);
    const edge = n => n === 0 ? x[0] - step / 2 : n === x.length ? x[n - 1] + step / 2 : (x[n - 1] + x[n]) / 2;
    const bands = colours.map(() => "");
    for (let n = Math.max(0, (seen[0] ?? 0) - 1), first = n; seen.length && n <= Math.min(seen.at(-1) + 1, x.length - 1); n++) {
      if (state[n + 1] === state[n] && n <= seen.at(-1)) continue;
      bands[state[n]] += `M${Math.max(0, share(edge(first)))} 0V1H${Math.min(1, Math.max(0, share(edge(n + 1))))}V0z`;
      first = n + 1;
    }
    panels.forEach((panel, p) => {
      panel.replaceChildren();
      const marks = add(panel, "svg", {viewBox: "0 0 1 1", preserveAspectRatio: "none"}), column = columns[p - 1];
      bands.forEach((d, s) => add(marks, "path", {d, fill: colours[s], "fill-opacity": column ? 0.16 : 1}));
      if (!column) return;
      const known = thinned(seen.filter(n => column.values[n] !== null), column.values), values = known.map(n => column.values[n]);
      const low = Math.min(...values), high = Math.max(...values);
      const height = value => high > low ? 0.92 - 0.84 * (value - low) / (high - low) : 0.5;
      const at = n => `${share(x[n])} ${height(column.values[n])}`;
      for (const value of known.length ? new Set([low, high]) : [])
        add(panel, "text", {class: "y", x: -5, y: `${100 * height(value)}%`}, column.symbols?.[value].slice(0, 14) ?? +value.toPrecision(4));
      const line = known.map((n, k) => (known[k - 1] === n - 1 && sequence?.[n] === sequence?.[n - 1] ? "L" : "M") + at(n)).join("");
      add(marks, "path", {class: "line", stroke: "#8a93a0", "stroke-width": 0.7, d: line});
      colours.forEach((stroke, s) => add(marks, "path", {
        class: "points", stroke, "stroke-width": seen.length > MOST_LISTED ? 2.5 : 5.5,
        d: known.filter(n => state[n] === s).map(n => `M${at(n)}h1e-5`).join(""),
      }));
    });
    const lowest = panels.at(-1), room = TICK_PIXELS / lowest.clientWidth;
    let free = room / 2.5;
    for (const n of seen) {
      if (share(x[n]) < free || share(x[n]) > 1 - room / 3) continue;
      add(lowest, "text", {x: `${100 * share(x[n])}%`, y: "100%", dy: 12}, when[n].slice(0, 23));
      free = share(x[n]) + room;
    }
  }

  tabulate(seen) {
    const {columns, state, names, colours, title} = this.rows, table = add(this.list, "table"), head = add(table, "tr");
    for (const name of [title, "state", ...columns.map(column => column.name)]) add(head, "th", {}, name);
    for (const n of seen) {
      const line = add(table, "tr");
      add(line, "td", {}, this.place(n));
      const cell = add(line, "td");
      add(cell, "i", {class: "swatch", style: `background:${colours[state[n]]}`});
      cell.append(names[state[n]]);
      for (const {values, symbols} of columns) add(line, "td", {}, symbols?.[values[n]] ?? values[n] ?? "");
    }
  }
}

for (const root of document.querySelectorAll(".timeline")) unpacked(root.dataset.packed).then(rows => new Timeline(root, rows));
