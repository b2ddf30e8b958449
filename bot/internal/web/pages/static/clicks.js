// Lets one click approve, unless it may be a repeat of a click on something else.
// The approval's form asks for a tick first. This waives that, and asks for it
// again if a button is clicked where the pointer has rested since its last click.

const reach = 24; // pixels that a hand or a finger strays
const shelf = "last click";
const sure = document.querySelector("[data-sure]");

const lastClick = () => JSON.parse(sessionStorage.getItem(shelf));
const note = (event) => sessionStorage.setItem(shelf, JSON.stringify([event.clientX, event.clientY]));
const forget = () => sessionStorage.removeItem(shelf);
const isAt = (event, place) => place !== null && Math.hypot(event.clientX - place[0], event.clientY - place[1]) <= reach;

// A click on another site is taken to be where the pointer is first seen here.
let unseen = sure !== null && "linked" in sure.dataset;
let clicked = null;

function ask(wanted) {
  sure.hidden = sure.querySelector("input").disabled = !wanted;
}

addEventListener("pointermove", (event) => {
  if (unseen) note(event);
  else if (!isAt(event, lastClick())) forget();
  unseen = false;
});

// A finger has scrolled the page.
addEventListener("pointercancel", () => {
  unseen = false;
  forget();
});

addEventListener(
  "click",
  (event) => {
    if (event.detail === 0) return; // a key, and no page loads with a button in focus
    const target = event.target.closest("button") ?? event.target;
    const repeated = target !== clicked && (unseen || event.detail > 1 || isAt(event, lastClick()));
    if (repeated && target.matches("[value=approve], [value=narrow]")) ask(true);
    [clicked, unseen] = [target, false];
    note(event);
  },
  { capture: true },
);

if (sure) {
  lastClick(); // where storage is forbidden this throws, and the tick stays
  ask(false);
}
