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

// A request for changes that is empty or too long stays in its field. A maxlength would cut a pasted one in silence.
const request = decision.querySelector("[data-most]");
request?.form.querySelector("[value=changes]").addEventListener("click", (event) => {
  const [bytes, most] = [new TextEncoder().encode(request.value.trim()).length, Number(request.dataset.most)];
  if (bytes > 0 && bytes <= most) return;
  event.preventDefault();
  const tooLong = `This text has ${bytes.toLocaleString("en")} bytes, and a request can have ${most.toLocaleString("en")}. Shorten it.`;
  request.setCustomValidity(bytes ? tooLong : "Say what should change.");
  request.reportValidity();
});
// The complaint must not hold up the other buttons of a group's form.
for (const type of ["input", "blur"]) request?.addEventListener(type, () => request.setCustomValidity(""));
