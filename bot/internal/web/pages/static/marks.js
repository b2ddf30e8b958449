// Marks files as read without loading the page again. The marks are in the bot's
// store, so the page changes only once the bot has taken them.

const form = document.getElementById("marks");
const trouble = document.getElementById("unmarked");
const files = new Map([...document.querySelectorAll("[data-mark]")].map((file) => [file.dataset.mark, file]));
const marksOf = (button) => button.value.split(" ").slice(1);

async function send(word, value) {
  const body = new URLSearchParams({ csrf: form.elements.csrf.value, [word]: value });
  const reply = await fetch(form.action, { method: "POST", body, headers: { Accept: "application/json" } }).catch(() => null);
  const answer = await reply?.json().catch(() => null);
  if (!reply?.ok || !answer) throw new Error(answer?.message ?? "The bot doesn't answer. Try again in a moment.");
  return answer;
}

function show(marks, read, count) {
  for (const file of marks.map((mark) => files.get(mark))) {
    file.classList.toggle("read", read);
    const diff = file.querySelector("details:not([data-stays])");
    if (diff) diff.open = !read;
  }
  for (const button of document.querySelectorAll("button.mark")) {
    const word = marksOf(button).every((mark) => files.get(mark).classList.contains("read")) ? "unread" : "read";
    if (word === button.name) continue;
    button.ariaLabel = button.ariaLabel.replace(`${button.name}:`, `${word}:`);
    button.name = button.lastElementChild.textContent = word;
  }
  document.querySelector("[data-marked]").textContent = count.toLocaleString("en");
  document.querySelector(".progress").hidden = false;
}

async function press(button, word) {
  try {
    const { marked } = await send(word, button.value);
    const top = button.getBoundingClientRect().top;
    show(marksOf(button), word === "read", marked);
    scrollBy(0, button.getBoundingClientRect().top - top); // the button stays where it was, though diffs have closed
    trouble.hidden = true;
  } catch (error) {
    trouble.textContent = `Not marked. ${error.message}`;
    trouble.hidden = false;
  }
}

let last = Promise.resolve(); // one at a time, so that the count is the latest
document.getElementById("files").addEventListener("click", (event) => {
  const button = event.target.closest("button.mark");
  if (!button) return;
  event.preventDefault();
  const word = button.name;
  last = last.then(() => press(button, word));
});
