// Draws the part of a timeline that is in view, for timeline.js.
const MOST_POINTS_DRAWN = 3000;
const MOST_BORDERS = 60;
const PIXELS_PER_LETTER = 7.7;  // as in style.css

// Appends a new element to the parent, and returns it.
function add(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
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

function shortened(text, most) {
  return text.length > most ? text.slice(0, most - 1) + "…" : text;
}

// The value with four digits, or with more if it takes more to tell it from one that is `span` away.
function rounded(value, span) {
  const more = span ? Math.ceil(Math.log10(Math.abs(value) / span)) + 2 : 0;
  return String(Number(value.toPrecision(Math.min(12, Math.max(4, more)))));
}

// One view of a timeline. `seen` has the indices of the rows in it.
class Drawing {
  constructor({live, rows, low, high, marked}, seen) {
    Object.assign(this, {live, rows, low, high, marked, seen});
  }

  // The first panel is the strip of states, and each later one has a column.
  draw() {
    const {colours, columns} = this.rows;
    const panels = [...this.live.querySelectorAll(".panel")];
    const bands = this.bands();
    const paths = colours.map(() => "");
    for (const {left, right, state} of bands) paths[state] += `M${left} 0V1H${right}V0z`;
    panels.forEach((panel, position) => {
      panel.replaceChildren();
      const marks = add(panel, "svg", {viewBox: "0 0 1 1", preserveAspectRatio: "none"});
      const column = columns[position - 1];
      paths.forEach((d, state) => add(marks, "path", {d, fill: colours[state], "fill-opacity": column ? 0.16 : 1}));
      if (column) this.drawColumn(panel, marks, column);
      this.drawRules(marks);
    });
    this.widenGutter();
    this.nameBands(panels[0], bands);
    this.drawTimes(panels.at(-1));
  }

  // How far across the panels a place is, from 0 to 1.
  placeShare(place) {
    return (place - this.low) / (this.high - this.low);
  }

  // Each episode in view, with its ends as shares. The rows just outside count, as their bands reach into the view.
  bands() {
    const {x, state, sequence} = this.rows;
    if (!this.seen.length) return [];
    const edge = n => Math.min(1, Math.max(0, this.placeShare(this.edgeBefore(n))));
    const last = Math.min(this.seen.at(-1) + 1, x.length - 1);
    const bands = [];
    let start = Math.max(0, this.seen[0] - 1);
    for (let n = start; n <= last; n++) {
      if (n < last && state[n + 1] === state[n] && sequence?.[n + 1] === sequence?.[n]) continue;
      bands.push({left: edge(start), right: edge(n + 1), state: state[n]});
      start = n + 1;
    }
    return bands;
  }

  nameBands(strip, bands) {
    const letters = strip.clientWidth / PIXELS_PER_LETTER;
    for (const {left, right, state} of bands) {
      const name = shortened(this.rows.names[state], 16);
      if (1.1 * name.length + 0.6 > (right - left) * letters) continue;
      add(strip, "text", {class: "name", x: `${50 * (left + right)}%`, y: "50%"}, name);
    }
  }

  // Draws a dashed line where each sequence begins, if they are few, and a whole line at the marked row.
  drawRules(marks) {
    const {x, sequence} = this.rows;
    const firsts = this.seen.filter(n => sequence && n > 0 && sequence[n] !== sequence[n - 1]);
    const rules = places => places.map(place => `M${this.placeShare(place)} 0V1`).join("");
    if (firsts.length && firsts.length <= MOST_BORDERS) {
      const d = rules(firsts.map(n => this.edgeBefore(n)));
      add(marks, "path", {class: "line border", stroke: "currentColor", "stroke-dasharray": "3 3", d});
    }
    if (this.seen.includes(this.marked)) {
      add(marks, "path", {class: "line", stroke: "currentColor", "stroke-opacity": 0.5, d: rules([x[this.marked]])});
    }
  }

  // Makes room for the longest label, which would else lose its sign. It never narrows, so that a drag is steady.
  widenGutter() {
    const lengths = [...this.live.querySelectorAll(".y")].map(label => label.textContent.length);
    this.live.style.setProperty("--gutter", Math.max(this.live.style.getPropertyValue("--gutter"), ...lengths));
  }

  // The place at which a row's band begins, which is halfway from the row before.
  edgeBefore(n) {
    const {x, step} = this.rows;
    if (n === 0) return x[0] - step / 2;
    if (n === x.length) return x[n - 1] + step / 2;
    return (x[n - 1] + x[n]) / 2;
  }

  // Draws the column's line and points into `marks`, and labels its lowest and highest value on the panel.
  drawColumn(panel, marks, column) {
    const {x, state, colours, sequence} = this.rows;
    const seen = this.seen;
    const drawn = thinned(seen.filter(n => column.values[n] !== null), column.values);
    const values = drawn.map(n => column.values[n]);
    const low = Math.min(...values), high = Math.max(...values);
    const height = value => high > low ? 0.92 - 0.84 * (value - low) / (high - low) : 0.5;
    const point = n => `${this.placeShare(x[n])} ${height(column.values[n])}`;
    if (drawn.length) {
      for (const value of new Set([low, high])) {
        const label = column.symbols ? shortened(column.symbols[value], 14) : rounded(value, high - low);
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

  // Writes times under the panel, as many as have room, each after its sequence's name if there are several.
  drawTimes(panel) {
    const {x, when, sequence} = this.rows;
    const letters = panel.clientWidth / PIXELS_PER_LETTER;
    let firstFree = -1 / letters;
    for (const n of this.seen) {
      const text = (sequence ? shortened(sequence[n], 12) + ", " : "") + shortened(when[n], 23);
      const share = this.placeShare(x[n]);
      const half = text.length / letters / 2;
      if (share - half < firstFree || share + half > 1 + 2 / letters) continue;
      add(panel, "text", {x: `${100 * share}%`, y: "100%", dy: 12}, text);
      firstFree = share + half + 4 / letters;
    }
  }
}
