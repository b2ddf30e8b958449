// Keeps the ticks of a pull request's files from page to page, and shows the one
// approve button that fits them. A tick is kept under a key for the file's
// content, so it lasts through a push only if that left the file alone.

const { pull, done } = document.getElementById("decide").dataset;
const shelf = `ticks ${pull}`;
if (done === "approve" || done === "narrow") sessionStorage.removeItem(shelf);

const form = document.getElementById("approve");
const listing = form?.elements.listing;

if (listing) {
  const counted = Number(listing.dataset.counted);
  const keys = listing.dataset.keys.split(" ");
  let ticked; // places in the listing
  form.querySelector("[data-held]")?.remove();
  const whole = form.querySelector("[value=approve]");
  const part = form.querySelector("[value=narrow]");
  const boxes = [...document.querySelectorAll("input[name=file], input[data-range]")].map((box) => {
    const places = (box.dataset.range ?? box.value).split(" ").flatMap((range) => {
      const [first, last = first] = range.split("-").map(Number);
      return Array.from({ length: last - first + 1 }, (_, i) => first + i);
    });
    return { box, places };
  });

  // The files that are counted or have findings come first in the listing.
  const extent = () => (ticked.size === 0 ? "none" : [...ticked].filter((i) => i < counted).length < counted ? "some" : "all");

  const show = () => {
    for (const { box, places } of boxes) {
      const on = places.filter((place) => ticked.has(place)).length;
      box.hidden = false;
      box.checked = on === places.length;
      box.indeterminate = on > 0 && !box.checked;
    }
    const now = extent();
    if (whole) whole.hidden = now === "some";
    part.hidden = now !== "some";
    part.classList.add("primary");
    part.querySelector("[data-ticked]").textContent = `${ticked.size.toLocaleString("en")} ticked file${ticked.size === 1 ? "" : "s"}`;
    for (const hint of form.querySelectorAll("[data-when]")) hint.hidden = hint.dataset.when !== now;
  };

  const recall = () => {
    const kept = new Set(JSON.parse(sessionStorage.getItem(shelf)));
    ticked = new Set(keys.flatMap((key, place) => (kept.has(key) ? [place] : [])));
    form.querySelector("[data-dropped]").hidden = ticked.size === kept.size;
    show();
  };
  const keep = () => sessionStorage.setItem(shelf, JSON.stringify([...ticked].map((place) => keys[place])));

  for (const { box, places } of boxes) {
    box.addEventListener("keypress", (event) => {
      if (event.key === "Enter") event.preventDefault(); // or it would submit the form
    });
    box.addEventListener("change", () => {
      for (const place of places) box.checked ? ticked.add(place) : ticked.delete(place);
      show();
      keep();
    });
  }
  form.querySelector("[data-untick]").addEventListener("click", () => {
    ticked.clear();
    show();
    keep();
  });
  form.addEventListener("formdata", ({ formData }) => {
    formData.delete("file");
    if (extent() !== "some") return;
    for (const first of ticked) {
      if (ticked.has(first - 1)) continue;
      let last = first;
      while (ticked.has(last + 1)) last++;
      formData.append("file", `${first}-${last}`);
    }
  });
  recall();
  keep();
  // Back and Forward can bring a page back as it was left, without running this again.
  addEventListener("pageshow", ({ persisted }) => persisted && recall());
}
