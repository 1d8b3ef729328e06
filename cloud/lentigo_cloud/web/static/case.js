// The picture's zoom, and the shortcuts for a follow-up's due date.
const STEP = 1.5;
const MOST = 8;
const viewport = document.getElementById("viewport");
let zoom = 1;

// The point at x, y of the viewport stays where it is.
function zoomTo(wanted, x = viewport.clientWidth / 2, y = viewport.clientHeight / 2) {
  const { scrollLeft, scrollTop } = viewport;
  const before = zoom;
  zoom = Math.min(Math.max(wanted, 1), MOST);
  viewport.style.setProperty("--zoom", zoom);
  viewport.classList.toggle("zoomed", zoom > 1);
  viewport.scrollTo((scrollLeft + x) * (zoom / before) - x, (scrollTop + y) * (zoom / before) - y);
  document.getElementById("zoom").value = `${Math.round(100 * zoom)}%`;
}

function zoomAt(event, wanted) {
  const { left, top } = viewport.getBoundingClientRect();
  event.preventDefault();
  zoomTo(wanted, event.clientX - left, event.clientY - top);
}

if (viewport) {
  document.getElementById("zoom-in").onclick = () => zoomTo(zoom * STEP);
  document.getElementById("zoom-out").onclick = () => zoomTo(zoom / STEP);
  viewport.ondblclick = (event) => zoomAt(event, zoom > 1 ? 1 : 3);
  // A pinch on a touchpad arrives as the wheel with Ctrl held.
  viewport.onwheel = (event) => {
    if (event.ctrlKey) zoomAt(event, zoom * Math.exp(-event.deltaY / 200));
  };
  viewport.onkeydown = (event) => {
    const wanted = { "+": zoom * STEP, "=": zoom * STEP, "-": zoom / STEP, 0: 1 }[event.key];
    if (wanted && !event.ctrlKey && !event.metaKey) zoomTo(wanted);
  };
  viewport.onpointermove = (event) => {
    if (event.pointerType === "mouse" && event.buttons === 1) {
      viewport.scrollBy(-event.movementX, -event.movementY);
    }
  };
}

for (const button of document.querySelectorAll("[data-months]")) {
  button.onclick = () => {
    const today = new Date();
    const month = today.getMonth() + Number(button.dataset.months);
    const lastDay = new Date(today.getFullYear(), month + 1, 0).getDate();
    const day = Math.min(today.getDate(), lastDay);
    button.form.due_on.valueAsNumber = Date.UTC(today.getFullYear(), month, day);
  };
}
