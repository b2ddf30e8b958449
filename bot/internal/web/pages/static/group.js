// Keeps, from page to page of a reading, which of its other gates are ticked, and counts them on the buttons.

const boxes = [...document.querySelectorAll("#group [name=with]")];
const shelf = (box) => `ticked ${box.value} with ${document.getElementById("decide").dataset.pull}`;

function count() {
  const gates = 1 + boxes.filter((box) => box.checked).length;
  for (const label of document.querySelectorAll("[data-gates]")) label.textContent = gates === 1 ? "this gate alone" : `${gates} gates`;
}

function recall() {
  for (const box of boxes) {
    box.checked = JSON.parse(sessionStorage.getItem(shelf(box))) ?? box.defaultChecked;
    if (box.checked) sessionStorage.setItem(shelf(box), true); // only a reading's first page comes with ticks
  }
  count();
}

for (const box of boxes) {
  box.addEventListener("change", () => {
    count();
    sessionStorage.setItem(shelf(box), box.checked);
  });
}
// Enter presses the form's first button, which sends nothing. In the reason it denies, as on a single gate's page.
document.querySelector("#group [formmethod=dialog]").addEventListener("click", (event) => {
  if (!document.activeElement.matches("#approve [name=reason]")) return;
  event.preventDefault();
  document.querySelector("#approve [value=deny]").click();
});
recall();
addEventListener("pageshow", ({ persisted }) => persisted && recall()); // by Back or Forward
