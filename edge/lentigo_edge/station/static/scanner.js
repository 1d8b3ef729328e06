// A barcode scanner is a keyboard that types faster than any person, and ends with Enter or Tab.
// On any page a scan starts a capture for that patient. Left alone, its Enter would press the
// button that has the focus, and could save a photo to the patient before.
const LONGEST_GAP_MS = 60;
const SHORTEST_SCAN = 3;
let typed = "";
let lastAt = -Infinity;
let leaving = false;

addEventListener("keydown", (event) => {
  if (event.key.length > 1 && event.key !== "Enter" && event.key !== "Tab") return;
  const quick = event.timeStamp - lastAt < LONGEST_GAP_MS && !event.repeat;
  lastAt = event.timeStamp;
  if (!quick) [typed, leaving] = ["", false];
  if (leaving) return event.preventDefault();
  if (event.key.length === 1) {
    if (event.key === " " && typed && event.target.id !== "patient") event.preventDefault();
    typed += event.key;
  } else if (typed.length >= SHORTEST_SCAN) {
    event.preventDefault();
    const form = document.getElementById("scan");
    // In the id's own field, what the nurse sees is what counts.
    form.elements.patient.value = event.target.id === "patient" ? event.target.value : typed;
    form.submit();
    leaving = true;
  } else {
    typed = "";
  }
}, { capture: true });
