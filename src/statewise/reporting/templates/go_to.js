// Reads what was typed into "Go to". It finds rows or refuses, and never drops a part that it cannot read.
const MONTHS = "january february march april may june july august september october november december".split(" ");
const CLOCK = /(?:^|,? (?:at )?|(?<=\d)t)(\d\d?)(?::(\d\d)(?::(\d\d)(?:\.(\d{1,3})\d*)?)?)? ?([ap]m)?$/;
const DATES = [
  /^(?<year>\d{4})(?:[-\/.](?<month>\d\d?)(?:[-\/.](?<day>\d\d?))?)?$/,
  /^(?:(?<day>\d\d?)(?:st|nd|rd|th)?[ -])?(?<month>[a-z]{3,})(?:,?[ -](?<year>\d{4}))?$/,
  /^(?<month>[a-z]{3,}) (?<day>\d\d?)(?:st|nd|rd|th)?(?:,? (?<year>\d{4}))?$/,
];

function tidied(text) {
  return text.toLowerCase().replace(/\s+/g, " ").replaceAll("−", "-").trim();
}

// The text without the first of these words that it begins with.
function without(words, text) {
  const word = words.find(word => text.startsWith(tidied(word) + " "));
  return word ? text.slice(tidied(word).length + 1) : text;
}

// The year, month and day, as far as the text gives them, or null. A missing year is `usualYear`.
function dateFields(text, usualYear) {
  const found = DATES.map(form => form.exec(text)).find(Boolean);
  if (!found) return null;
  const {year = usualYear, month, day} = found.groups;
  const monthNumber = /^[a-z]/.test(month ?? "") ? 1 + MONTHS.findIndex(name => name.startsWith(month)) : month;
  return [year, monthNumber, day].filter(field => field !== undefined).map(Number);
}

// The fields from the year down to the last one given, or null. `usual` lends a missing year or date.
function momentFields(text, usual) {
  const date = dateFields(text, usual[0]);
  if (date) return date;
  const clock = CLOCK.exec(text);
  if (!clock) return null;
  const [, hour, minute, second, fraction, half] = clock;
  const before = text.slice(0, clock.index);
  if (!before && !minute && !half) return null;
  const day = before ? dateFields(before, usual[0]) : usual.slice(0, 3);
  if (day?.length !== 3 || (half && hour > 12)) return null;
  const hourOfDay = half ? hour % 12 + (half === "pm" ? 12 : 0) : hour;
  return [...day, hourOfDay, minute, second, fraction?.padEnd(3, "0")].filter(field => field !== undefined).map(Number);
}

// The fields as text in which time runs in the order of the alphabet, or null if no calendar has them.
function sortable(fields) {
  const [year, month = 1, day = 1, hour = 0, minute = 0, second = 0] = fields;
  const date = new Date(Date.UTC(year, month - 1, day));
  if (date.getUTCMonth() !== month - 1 || hour > 23 || minute > 59 || second > 59) return null;
  const marks = ["", "-", "-", " ", ":", ":", "."], digits = [4, 2, 2, 2, 2, 2, 3];
  return fields.map((field, n) => marks[n] + String(field).padStart(digits[n], "0")).join("");
}

// The number in a text such as "row 1,200", or NaN. Only one of `words` may stand before it.
function numberIn(text, words) {
  const digits = without(words, text);
  return /^[-+]?(\d+|\d{1,3}(,\d{3})+|(?=\.\d))(\.\d+)?(e[-+]?\d+)?$/.test(digits) ? Number(digits.replaceAll(",", "")) : NaN;
}

// A function that is below 0 for a row before the typed time, 0 within it and above 0 after it. Or null.
// `near` is the index of a row in view, which lends its year or date.
function comparison(rows, text, near) {
  if (!rows.is_dated) {
    const wanted = numberIn(text, rows.time_words);
    return Number.isNaN(wanted) ? null : n => numberIn(tidied(rows.when[n]), rows.time_words) - wanted;
  }
  const fields = momentFields(without(rows.time_words, text), rows.when[near].split(/\D/));
  const wanted = fields && sortable(fields);
  if (!wanted) return null;
  return n => {
    const own = (rows.when[n] + "0000-01-01 00:00:00.000".slice(rows.when[n].length)).slice(0, wanted.length);
    return Number(own > wanted) - Number(own < wanted);
  };
}

// The name of the sequence that the text begins with, if any, and the rest of the text.
function splitOffSequence(rows, typed) {
  const names = [...new Set(rows.sequence)].sort((a, b) => b.length - a.length);
  const exact = names.find(name => name === typed.trim());
  if (exact !== undefined) return [exact, ""];
  const text = tidied(typed);
  const isTime = !Number.isNaN(numberIn(text, [])) && text.includes(",");  // "1,200" is not row 200 of sequence 1
  for (const rest of isTime ? [] : [text, without(rows.sequence_words, text)]) {
    const fitting = names.filter(name => rest.startsWith(tidied(name)) && /^($|[,;: ])/.test(rest.slice(tidied(name).length)));
    const name = fitting.find(name => typed.includes(name)) ?? fitting[0];
    if (name !== undefined) return [name, rest.slice(tidied(name).length).replace(/^[,;: ]+(at )?/, "")];
  }
  return [undefined, text];
}

// The `first` and `last` index of one sequence or time, or null. If no row is there, they are its neighbours.
function findOne(rows, typed, near, usualSequence) {
  const {when, sequence} = rows;
  const [name = usualSequence, time] = splitOffSequence(rows, typed);
  const candidates = [...when.keys()].filter(n => name === undefined || sequence[n] === name);
  if (!time) return name === undefined ? null : {first: candidates[0], last: candidates.at(-1)};
  const compare = comparison(rows, time, name === undefined || sequence[near] === name ? near : candidates[0]);
  const matches = n => compare ? compare(n) === 0 : tidied(when[n]) === without(rows.time_words, time);
  const continues = n => n + 1 < when.length && sequence?.[n + 1] === sequence?.[n];
  const first = candidates.find(matches);
  if (first !== undefined) {
    let last = first;
    while (continues(last) && matches(last + 1)) last++;
    return {first, last};
  }
  const before = candidates.find(n => compare && continues(n) && compare(n) < 0 && compare(n + 1) > 0);
  return before === undefined ? null : {first: before, last: before + 1, isBetween: true};
}

// As findOne, also of "A to B", and of a text that was copied with its brackets or its full stop.
function findRows(rows, typed, near) {
  const text = typed.replace(/^\(|\)?\.?$/g, "");
  const whole = findOne(rows, typed, near) ?? findOne(rows, text, near);
  const ends = text.split(" to ");
  if (whole || ends.length !== 2) return whole;
  const from = findOne(rows, ends[0], near);
  const to = from && findOne(rows, ends[1], from.first, rows.sequence?.[from.first]);
  return to && to.last >= from.first ? {first: from.first, last: to.last} : null;
}
