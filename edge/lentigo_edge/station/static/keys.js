// The on-screen keys, for a station with neither keyboard nor scanner.
const field = document.getElementById("patient");

for (const key of document.querySelectorAll(".keys button")) {
  key.addEventListener("click", () => {
    field.value = key.value ? field.value + key.value : field.value.slice(0, -1);
    field.focus();
  });
}
