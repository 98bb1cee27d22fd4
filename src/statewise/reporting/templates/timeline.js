// Zooms and pans each timeline. It draws into a copy of the chart, so that the original stays whole for print.
// The rows come from zooming.py. A row's "index" is its position among them, and a "place" is a value of their x.
const FEWEST_ROWS_IN_VIEW = 6;
const MOST_ROWS_LISTED = 200;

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
    const input = root.querySelector("input");
    input.addEventListener("keydown", event => {
      if (event.key === "Enter") this.goTo(input.value.trim());
    });
    root.querySelector(".go").addEventListener("click", () => this.goTo(input.value.trim()));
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
      if (!event.ctrlKey) return;  // the page scrolls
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
        const low = countBelow(this.rows.row, first), high = countBelow(this.rows.row, last);
        const middle = countBelow(this.rows.row, (first + last) / 2);
        const named = this.rows.when.indexOf(cell.textContent, this.rows.when[middle] === cell.textContent ? middle : low);
        this.stage.closest("details")?.setAttribute("open", "");
        this.showRows(low, high, low <= named && named <= high ? named : low);
        this.stage.focus({preventScroll: true});
        this.stage.scrollIntoView({block: "start"});
        this.list.querySelector(".marked")?.scrollIntoView({block: "nearest"});
      });
    }
  }

  // How far across the panels the pointer is, from 0 to 1.
  pointerShare(event) {
    const visible = [...this.stage.querySelectorAll(".panel")].find(panel => panel.clientWidth);
    const {left} = visible.parentNode.getBoundingClientRect();
    return (event.clientX - left - parseFloat(getComputedStyle(visible).marginLeft)) / visible.clientWidth;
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

  // Shows the rows that the text names. Otherwise the view stays, and the status says what to type.
  goTo(text) {
    if (!text) {
      this.show(...this.ends);
      return;
    }
    const {x, row} = this.rows;
    const found = findRows(this.rows, text, Math.min(countBelow(x, (this.low + this.high) / 2), x.length - 1));
    if (!found) {
      const ends = `“${this.rowInWords(0)}” to “${this.rowInWords(x.length - 1)}”`;
      const warning = this.rows.is_sample ? " The page holds only some of them." : "";
      this.status.textContent = `“${text}” was not found. The rows run from ${ends}.${warning} Write it in that form.`;
      return;
    }
    this.showRows(found.first, found.last, found.isBetween ? undefined : found.first);
    if (found.isBetween) {
      const lack = row[found.last] - row[found.first] > 1 ? "The page holds no row" : "No row is";
      const neighbours = `${this.rowInWords(found.first)} and ${this.rowInWords(found.last)}`;
      this.status.textContent = `${lack} at “${text}”, which lies between ${neighbours}.`;
    }
  }

  // Shows the rows between these indices, with a margin, and points out the row `marked`.
  showRows(first, last, marked) {
    this.marked = marked;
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
    new Drawing(this, seen).draw();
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

  // Lists the rows in a table below the chart.
  tabulate(seen) {
    const {columns, state, names, colours, title, noun} = this.rows;
    const table = add(this.list, "table");
    const head = add(table, "tr");
    for (const name of [title, noun, ...columns.map(column => column.name)]) add(head, "th", {}, name);
    for (const n of seen) {
      const line = add(table, "tr", n === this.marked ? {class: "marked"} : {});
      add(line, "td", {}, this.rowInWords(n));
      const cell = add(line, "td");
      add(cell, "i", {class: "swatch", style: `background:${colours[state[n]]}`});
      cell.append(names[state[n]]);
      for (const {values, symbols} of columns) add(line, "td", {}, symbols?.[values[n]] ?? values[n] ?? "");
    }
    const marked = table.querySelector(".marked");
    if (marked) this.list.scrollTop = marked.offsetTop - 3 * marked.offsetHeight;
  }
}

for (const root of document.querySelectorAll(".timeline")) {
  unpacked(root.dataset.packed).then(rows => new Timeline(root, rows));
}
