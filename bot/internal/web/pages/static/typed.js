// Keeps what is typed on a pull request's gates until its form is accepted.

const decision = document.getElementById("decide");
const shelf = (action) => `typed ${action} ${decision.dataset.pull}`;
sessionStorage.removeItem(shelf(decision.dataset.done));

for (const field of decision.querySelectorAll("[data-for]")) {
  const recall = () => (field.value = sessionStorage.getItem(shelf(field.dataset.for)) ?? field.defaultValue);
  recall();
  addEventListener("pageshow", ({ persisted }) => persisted && recall()); // by Back or Forward
  field.addEventListener("input", () => sessionStorage.setItem(shelf(field.dataset.for), field.value));
}
