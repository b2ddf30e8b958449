// Opens the lines that a diff leaves out, in place. Without this their links lead to a page of their own.

async function fetchTable(link, gap) {
  const address = new URL(link.href);
  address.searchParams.set("within", gap.dataset.gap);
  const unreachable = { message: "The bot doesn't answer. Try again in a moment." };
  const answer = await fetch(address, { headers: { Accept: "application/json" } })
    .then((reply) => reply.json())
    .catch(() => unreachable);
  if (!answer.table) throw new Error(answer.message ?? unreachable.message);
  return new DOMParser().parseFromString(answer.table, "text/html").querySelector("table");
}

function replace(gap, opened, direction, byKey) {
  const table = gap.closest("table");
  const rows = [...opened.rows];
  const header = gap.querySelector(".header");
  const hadFocus = gap.contains(document.activeElement);
  // A hunk's header stays for as long as the hunk starts where it says.
  if (header && rows.at(-1).dataset.gap) rows.at(-1).lastElementChild.append(header);

  // The new rows start where the gap's row was, even if longer numbers make the lines above it wrap.
  const top = gap.getBoundingClientRect().top;
  table.dataset.digits = Math.max(table.dataset.digits, opened.dataset.digits);
  gap.replaceWith(...rows);
  scrollBy(0, rows[0].getBoundingClientRect().top - top);

  if (!hadFocus) return;
  const rest = rows.find((row) => row.dataset.gap);
  const next = rest?.querySelector(`[data-open=${direction}]`) ?? rest?.querySelector("[data-open=all]");
  if (next && direction !== "all") return next.focus({ preventScroll: !byKey });
  rows[0].tabIndex = -1;
  rows[0].focus({ preventScroll: true });
}

addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-open]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const gap = link.closest("tr");
  if (gap.ariaBusy) return;
  gap.ariaBusy = "true";
  gap.querySelector("[role=alert]")?.remove();
  try {
    replace(gap, await fetchTable(link, gap), link.dataset.open, event.detail === 0);
  } catch ({ message }) {
    gap.lastElementChild.append(Object.assign(document.createElement("p"), { role: "alert", textContent: message }));
  }
  gap.ariaBusy = null;
});
