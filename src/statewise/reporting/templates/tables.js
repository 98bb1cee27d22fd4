// A wide table scrolls under its row labels. A number that is partly under them is hidden, or -1.4 would read as 1.4.
document.addEventListener("scroll", event => {
  if (!event.target.matches?.(".scroll, .rows")) return;
  const text = document.createRange();
  for (const cell of event.target.querySelectorAll("td:not(:first-child)")) {
    text.selectNodeContents(cell);
    const isCut = text.getBoundingClientRect().left < cell.parentNode.cells[0].getBoundingClientRect().right;
    cell.classList.toggle("covered", isCut && /^[-−+]?\d/.test(cell.textContent));
  }
}, true);
